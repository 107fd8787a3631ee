#include "types/hash/row_format.h"

namespace sardine::row {
namespace {

// A row whose header bits would take more than this stays loose.
constexpr size_t kMaxHeaderBytes = 64;

}  // namespace

void Fields::read_header_bits(const ModelRegistry& models) {
  std::array<char, kMaxHeaderBytes + sizeof(uint64_t)> padded;
  store(copy_bytes(padded.data(), payload.substr(1, kMaxHeaderBytes)), uint64_t{0});
  grammar::BitReader bits(padded.data(), 0);
  model_id = static_cast<ModelId>(bits.get_gamma() + 1);
  model = &models.get<RowModel>(model_id);
  compact_columns_ = model->size();
  headers_.fill(kInPlace);
  for (const auto& [column, code] : model->header_codes()) headers_[column] = static_cast<uint8_t>(code->read(bits));
  first = {1 + (bits.bits_since(padded.data()) + 7) / 8, next_present(0)};
}

std::optional<Field> Fields::find_column(size_t column) const {
  for (Position at = first; has_more(at);) {
    if (const Field field = read(at); field.column == column && !field.is_extra()) return field;
  }
  return std::nullopt;
}

void Fields::write_loose(Buffer& out) const {
  append_start(out, model_id, false);
  size_t expected = 0;
  for_each([&](const Field& field) {
    if (!field.is_extra()) {
      if (field.column != expected) out.append_byte(jump_to(field.column));
      if (has_header_in_bits(field.column)) out.append_byte(field.header);
      expected = field.column + 1;
    }
    out.append(payload.substr(field.body, field.end - field.body));
  });
}

bool Fields::write_header_bits(const Headers& headers, Buffer& out) const {
  out.append_byte(lead::kHash + kHasModel + kIsCompact);
  grammar::BitWriter bits = {out.room(kMaxHeaderBytes + 2 * sizeof(uint64_t))};
  const char* const limit = bits.to + kMaxHeaderBytes;
  bits.put_gamma(model_id - 1);
  for (const auto& [column, code] : model->header_codes()) {
    if (!code->bits_for(headers[column]) || bits.to >= limit) return false;
    if (!code->is_certain()) bits.put(code->codewords()[headers[column]].bits, code->codewords()[headers[column]].size);
  }
  out.commit(bits.to + (bits.pending_count > 0 ? 1 : 0));
  return bits.to < limit;
}

bool Fields::write_compact(Buffer& out) const {
  if (model == nullptr || model->header_codes().empty() || (flags & kHasDeadlines) != 0) return false;
  Headers headers;
  headers.fill(RowModel::kAbsent);
  size_t next_column = 0;
  // Moves on to the column, and returns whether the bits can say that those on the way are absent.
  const auto pass_to = [&](size_t column) {
    while (next_column < column && model->member(next_column).header_code) ++next_column;
    return next_column == column;
  };
  Scratch rest;
  for (Position at = first; has_more(at);) {
    const Field field = read(at);
    if (!pass_to(field.is_extra() ? model->size() : field.column)) return false;
    size_t start = field.body;
    if (!field.is_extra()) {
      headers[field.column] = field.header;
      start += model->member(field.column).header_code ? 1 : 0;
      ++next_column;
    }
    rest.append(payload.substr(start, field.end - start));
  }
  if (!pass_to(model->size()) || !write_header_bits(headers, out)) return false;
  out.append(rest.view());
  return true;
}

}  // namespace sardine::row
