#include "pack/format_v1/payload.h"

#include <zstd.h>

#include "base/numbers.h"
#include "pack/format_v1/checked_reader.h"

namespace sardine::pack {
namespace {

using Kind = Item::Kind;

constexpr uint8_t kColumnMark = 253;
constexpr uint8_t kNameMark = 254;
constexpr uint8_t kRawMark = 255;
static_assert(RowModel::kHeaders <= kColumnMark);

// Past these limits, rewriting the whole row to change one field would be slow.
constexpr size_t kMaxRowFields = 128;
constexpr size_t kMaxRowBytes = size_t{16} * 1024;
constexpr size_t kMinZstdBytes = 256;
constexpr size_t kMaxItemBytes = size_t{4} << 30;
// A model's name and a header take five bytes, which shorter text would not win back.
constexpr size_t kMinModelledBytes = 13;

void encode_with(const StoredModel& stored, const Item& item, Buffer& out) {
  const RowModel& model = *stored.model;
  out.append_fixed(stored.name);
  size_t next = 0;
  const auto add = [&](Bytes name, Bytes value) {
    const auto column = model.find(name, next);
    if (!column) {
      out.append_byte(kNameMark);
      out.append_sized(name);
    } else if (*column != next) {
      out.append_byte(kColumnMark);
      out.append_byte(static_cast<uint8_t>(*column));
    }
    if (column) next = *column + 1;
    if (column && model[*column].encode(value, out)) return;
    out.append_byte(kRawMark);
    out.append_sized(value);
  };
  if (item.kind == Kind::kString) {
    add("", item.bytes);
  } else {
    item.for_each_field(add);
  }
}

void decode_with(ModelFinder find_model, Bytes payload, Item& item) {
  CheckedReader reader(payload);
  const RowModel& model = *find_model(load<ModelName>(reader.take(sizeof(ModelName)).data())).model;
  Scratch scratch;
  for (size_t next = 0; !reader.done();) {
    uint8_t header = reader.byte();
    const bool has_column = header != kNameMark;
    if (header == kColumnMark) next = reader.byte();
    if (has_column && next >= model.size()) throw_damaged();
    const Column* column = has_column ? &model[next] : nullptr;
    if (has_column) ++next;
    const Bytes name = has_column ? column->name() : reader.sized();
    if (header == kColumnMark || header == kNameMark) header = reader.byte();

    Bytes value;
    if (header == kRawMark) {
      value = reader.sized();
    } else {
      if (!has_column || header >= column->header_count()) throw_damaged();
      const auto size = column->payload_size(header);
      const Bytes coded = size ? reader.take(*size) : reader.sized();
      if (!column->can_decode(header, coded)) throw_damaged();
      value = column->decode(header, coded, scratch);
    }
    if (item.kind == Kind::kString) {
      item.bytes = value;
    } else {
      item.add_field(name, value);
    }
  }
}

// Appends a zstd frame of the bytes. Returns false, and appends nothing, if the frame does not fit in `limit` bytes.
bool compress(Bytes bytes, size_t limit, Buffer& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const size_t size = ZSTD_compressCCtx(context.get(), out.room(limit), limit, bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) return false;
  out.extend(size);
  return true;
}

void expand(Bytes frame, std::string& bytes) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMaxItemBytes) throw_damaged();
  bytes.resize(size);
  if (ZSTD_decompressDCtx(context.get(), bytes.data(), size, frame.data(), frame.size()) != size) throw_damaged();
}

Kind item_kind_of(Form form) {
  if (form == Form::kLargeRow) return Kind::kLargeRow;
  return form >= Form::kRow ? Kind::kRow : Kind::kString;
}

// Throws Error unless the bytes are a whole number of names and values.
void check_fields(Bytes row) {
  for (CheckedReader fields(row); !fields.done(); fields.sized()) fields.sized();
}

}  // namespace

bool is_large_row(size_t field_count, size_t bytes) { return bytes > kMaxRowBytes || field_count > kMaxRowFields; }

bool is_large_row(const Item& item) {
  return item.kind == Kind::kLargeRow ||
         (item.kind == Kind::kRow && is_large_row(item.field_count(), item.bytes.size()));
}

bool suits_a_model(const Item& item) {
  if (item.kind != Kind::kString) return item.kind == Kind::kRow && !is_large_row(item);
  return item.bytes.size() >= kMinModelledBytes && item.bytes.size() <= Column::kMaxText && !parse_integer(item.bytes);
}

Form encode_payload(const Item& item, const StoredModel* model, Buffer& out) {
  if (is_large_row(item)) return Form::kLargeRow;
  const bool is_row = item.kind == Kind::kRow;
  // An integer without a deadline is left as text, which the backend packs just as well by itself.
  if (const auto number = is_row || item.deadline == kPermanent ? std::nullopt : parse_integer(item.bytes)) {
    out.append_trimmed(zigzag(*number));
    return Form::kInteger;
  }
  if (model != nullptr) encode_with(*model, item, out);
  const size_t best = model != nullptr ? std::min(out.size(), item.bytes.size()) : item.bytes.size();
  if (Scratch frame;
      best >= kMinZstdBytes && 2 * best > item.bytes.size() && compress(item.bytes, best - best / 16, frame)) {
    out.clear();
    out.append(frame.view());
    return is_row ? Form::kZstdRow : Form::kZstdText;
  }
  if (best < item.bytes.size()) return is_row ? Form::kModelledRow : Form::kModelledText;
  out.clear();
  out.append(item.bytes);
  return is_row ? Form::kRow : Form::kText;
}

void decode_payload(const Record& record, ModelFinder find_model, Item& item) {
  item.kind = item_kind_of(record.form);
  item.deadline = record.deadline;
  switch (record.form) {
    case Form::kInteger:
      if (record.payload.size() > sizeof(uint64_t)) throw_damaged();
      item.bytes = NumberText(unzigzag(read_trimmed(record.payload))).view();
      return;
    case Form::kModelledText:
    case Form::kModelledRow: return decode_with(find_model, record.payload, item);
    case Form::kZstdText:
    case Form::kZstdRow: expand(record.payload, item.bytes); break;
    case Form::kLargeRow: return;
    default: item.bytes = record.payload;
  }
  if (item.kind == Kind::kRow) check_fields(item.bytes);
}

}  // namespace sardine::pack
