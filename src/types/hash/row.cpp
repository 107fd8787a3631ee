// This file reads and writes a row's fields. The operations on a row as a whole are in row_upkeep.cpp.
#include <algorithm>

#include "types/hash/row_fields.h"

namespace sardine {
namespace {

// Once a row is this large, values that are not tiny get blocks of their own, so that no write moves very much.
constexpr size_t kLargeRowBytes = 4096;
constexpr size_t kMaxCellInLargeRow = 40;

}  // namespace

size_t Row::size() const {
  size_t count = 0;
  fields().for_each([&](const row::Field&) { ++count; });
  return count;
}

Row::Search Row::search(const Fields& fields, Bytes name) const {
  Codec::Matcher matches(codec(), name);
  const auto is_wanted = [&](const row::Field& field) {
    if (!field.is_extra()) return fields.column_of(field).name() == name;
    if (!holds_object(field.name_cell)) return matches(storage_->payload(field.name_cell));
    Scratch text;
    return string(field.name_cell).size() == name.size() && string(field.name_cell).read(text) == name;
  };
  Search result;
  const auto finds_before = [&](row::Position& at, size_t end) {
    for (; at.offset < end; ++result.count) {
      if (const row::Field field = fields.read(at); is_wanted(field)) {
        result.field = field;
        resume_ = at;
        return true;
      }
    }
    return false;
  };
  row::Position start = fields.first;
  const row::Position resume = resume_.offset == 0 ? start : resume_;
  result.end = resume;
  if (!finds_before(result.end, fields.payload.size())) finds_before(start, resume.offset);
  return result;
}

Bytes Row::name_of(const Fields& fields, const row::Field& field, Buffer& scratch) const {
  return field.is_extra() ? String::read_cell(*storage_, field.name_cell, scratch) : fields.column_of(field).name();
}

Bytes Row::value_of(const Fields& fields, const row::Field& field, Buffer& scratch) const {
  if (field.has_general_value()) return String::read_cell(*storage_, field.value, scratch);
  if (field.header == row::kRepeat) {
    row::Position at{field.start.previous};
    return value_of(fields, fields.read(at), scratch);
  }
  return fields.column_of(field).decode(field.header, field.value, scratch);
}

std::optional<Bytes> Row::get(Bytes name, Buffer& scratch) const {
  const Fields all = fields();
  const auto field = search(all, name).field;
  return field ? std::optional(value_of(all, *field, scratch)) : std::nullopt;
}

bool Row::visit_value(Bytes name, StoredTextVisitor visit) const {
  const Fields all = fields();
  const auto field = search(all, name).field;
  if (!field) return false;
  Scratch value;
  const auto decode = [&] { return value_of(all, *field, value); };
  visit(FieldValue(decode, storage_, field->has_general_value() ? field->value : Bytes()));
  return true;
}

std::optional<size_t> Row::value_size(Bytes name) const {
  const Fields all = fields();
  const auto field = search(all, name).field;
  if (!field) return std::nullopt;
  Scratch text;
  return field->has_general_value() ? string(field->value).size() : value_of(all, *field, text).size();
}

std::optional<Deadline> Row::deadline(Bytes name) const {
  const auto field = search(fields(), name).field;
  return field ? std::optional(field->deadline) : std::nullopt;
}

void Row::visit_field(const Fields& fields, const row::Field& field, FieldVisitor visit) const {
  Scratch name;
  Scratch value;
  const auto decode = [&] { return value_of(fields, field, value); };
  visit(name_of(fields, field, name), FieldValue(decode, storage_, field.has_general_value() ? field.value : Bytes()),
        field.deadline);
}

void Row::for_each(FieldVisitor visit) const {
  const Fields all = fields();
  all.for_each([&](const row::Field& field) { visit_field(all, field, visit); });
}

void Row::visit_random(Random& random, FieldVisitor visit) const {
  const Fields all = fields();
  row::Position at = all.first;
  for (size_t skip = random.below(size()); skip > 0; --skip) all.read(at);
  visit_field(all, all.read(at), visit);
}

void Row::append_start(Buffer& out, ModelId model, uint8_t flags) {
  out.append_byte(lead::kHash + (model == kNoModel ? 0 : row::kHasModel) + (flags & row::kHasDeadlines));
  if (model != kNoModel) out.append_varint(model);
}

void Row::count_column(const Column& column, size_t text_size, size_t payload_size, int change) const {
  codec().totals().logical_bytes += change * static_cast<int64_t>(column.name().size() + text_size);
  codec().totals().stored_bytes += change * static_cast<int64_t>(1 + payload_size);
}

bool Row::append_in_column(Buffer& out, const Column& column, Bytes value) const {
  const size_t start = out.size();
  if (!column.encode(value, codec().compresses() ? UseTokens::kYes : UseTokens::kNo, out)) return false;
  ByteReader coded(out.view().substr(start));
  const uint8_t header = coded.byte();
  count_column(column, value.size(), column.take_payload(header, coded).size(), +1);
  return true;
}

void Row::append_general_cell(Buffer& out, Bytes cell, size_t row_size) const {
  Cell moved;
  if (row_size > kLargeRowBytes && cell.size() > kMaxCellInLargeRow) {
    moved.assign_reference(lead::kBlock, storage_->arena.allocate(cell));
    cell = moved.view();
  }
  row::append_cell(out, cell);
}

// If the field after `field` is stored as a repeat of its value, gives that field its own copy and returns true. This
// must be done before `field` is changed or removed. After a true result, `fields` is no longer valid.
bool Row::expand_repeat_after(const Fields& fields, const row::Field& field) {
  row::Position at = field.start;
  fields.read(at);
  if (!field.is_coded_by_column() || !fields.has_more(at)) return false;
  const row::Field next = fields.read(at);
  if (next.header != row::kRepeat) return false;
  Scratch text;
  Scratch coded;
  const Column& column = fields.column_of(next);
  append_body(coded, &column, {column.name(), value_of(fields, next, text), next.deadline}, fields.payload.size());
  release_value(fields, next);
  splice(next.body, next.end - next.body, coded.view(), kNoDeadline);
  forget_position();
  return true;
}

void Row::append_body(Buffer& out, const Column* column, const NewField& field, size_t row_size) const {
  row::append_deadline(out, field.deadline);
  if (column != nullptr) {
    if (field.value && append_in_column(out, *column, *field.value)) {
      discard_cells(field);
      return;
    }
    if (!field.name_cell.empty()) string(field.name_cell).discard();
    out.append_byte(row::kGeneralValue);
  } else {
    String name = string(field.name_cell);
    if (!name) name.assign(field.name);
    row::append_extra_name(out, name.cell());
  }
  String value = string(field.value_cell);
  if (!value) value.assign(*field.value);
  append_general_cell(out, value.cell(), row_size);
}

// Appends a field with any jump that it needs. `at` is the end of the row, and is moved past the new field. `last` is
// the previous field's value if that can be repeated, or else empty, and is updated for the next call.
void Row::append_field(Buffer& out, const RowModel* model, row::Place& at, const NewField& field,
                       LastValue& last) const {
  const size_t start = out.size();
  const auto column = model == nullptr ? std::nullopt : model->find(field.name, at.expected);
  if (column && *column != at.expected) out.append_byte(row::jump_to(*column));
  const size_t header_at = out.size() + (field.deadline == kNoDeadline ? 0 : 1 + row::kDeadlineBytes);
  if (column && !last.empty() && field.value == last.view()) {
    row::append_deadline(out, field.deadline);
    out.append_byte(row::kRepeat);
    count_column((*model)[*column], last.view().size(), 0, +1);
    discard_cells(field);
  } else {
    append_body(out, column ? &(*model)[*column] : nullptr, field, at.offset);
  }
  const bool repeatable = byte_at(out.view(), header_at) < row::kExtra && field.value->size() <= LastValue::kCapacity;
  last.assign(repeatable ? *field.value : Bytes());
  at = {at.offset + out.size() - start, column ? *column + 1 : at.expected};
}

void Row::discard_cells(const NewField& field) const {
  for (const Bytes cell : {field.name_cell, field.value_cell}) {
    if (!cell.empty()) string(cell).discard();
  }
}

void Row::release_value(const Fields& fields, const row::Field& field) const {
  if (field.has_general_value()) {
    string(field.value).discard();
    return;
  }
  Scratch text;
  count_column(fields.column_of(field), value_of(fields, field, text).size(), field.value.size(), -1);
}

void Row::release_field(const Fields& fields, const row::Field& field) const {
  if (field.is_extra()) string(field.name_cell).discard();
  release_value(fields, field);
}

void Row::splice(size_t offset, size_t removed, Bytes bytes, Deadline deadline) {
  storage_->splice_payload(cell_, offset, removed, bytes);
  if (deadline != kNoDeadline) {
    const auto flagged = static_cast<char>(lead::of(payload()) | row::kHasDeadlines);
    storage_->splice_payload(cell_, 0, 1, Bytes(&flagged, 1));
  }
}

Row::Outcome Row::set(Bytes name, Bytes value, Deadline deadline, size_t max_fields) {
  if (learner_ == nullptr) learner_ = &codec().row_learner(key_);
  if (!*this) {
    if (max_fields == 0) return Outcome::kFull;
    Scratch start;
    append_start(start, learner_->model(), 0);
    if (learner_->model() != kNoModel) codec().models().retain(learner_->model());
    cell_.assign(start.view());
    in_order_until_ = row::Position{{start.size()}};
  }
  const Fields all = fields();
  const auto in_order = in_order_until_;
  in_order_until_.reset();
  const bool is_next_column = in_order && in_order->offset == all.payload.size() && all.model != nullptr &&
                              in_order->expected < all.model->size() && (*all.model)[in_order->expected].name() == name;
  auto [old, end, count] = is_next_column ? Search{.end = *in_order, .count = in_order->expected} : search(all, name);
  if (!old && count >= max_fields) return Outcome::kFull;
  if (old && expand_repeat_after(all, *old)) return set(name, value, deadline, max_fields);
  if (deadline == kKeepDeadline) deadline = old ? old->deadline : kNoDeadline;

  Scratch coded;
  const int64_t stored_before = codec().totals().stored_bytes;
  size_t stored_size = 0;
  if (old) {
    const Column* column = old->is_extra() ? nullptr : &all.column_of(*old);
    append_body(coded, column, {name, value, deadline, old->name_cell}, all.payload.size());
    stored_size = size_since(stored_before, coded.size());
    release_value(all, *old);
    splice(old->body, old->end - old->body, coded.view(), deadline);
    resume_.offset = old->body + coded.size();
    last_added_.clear();
  } else {
    append_field(coded, all.model, end, {name, value, deadline}, last_added_);
    stored_size = size_since(stored_before, coded.size());
    splice(all.payload.size(), 0, coded.view(), deadline);
    forget_position();
    if (is_next_column) in_order_until_ = end;
  }

  report_write({name, value, stored_size});
  return old ? Outcome::kReplaced : Outcome::kAdded;
}

void Row::assign(std::span<const Bytes> pairs) {
  learner_ = &codec().row_learner(key_);
  const ModelId model = learner_->model();
  const RowModel* columns = model == kNoModel ? nullptr : &codec().models().get<RowModel>(model);
  if (columns != nullptr) codec().models().retain(model);
  Scratch coded;
  append_start(coded, model, 0);
  row::Place at{coded.size()};
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const int64_t stored_before = codec().totals().stored_bytes;
    const size_t start = at.offset;
    append_field(coded, columns, at, {pairs[i], pairs[i + 1], kNoDeadline}, last_added_);
    report_write({pairs[i], pairs[i + 1], size_since(stored_before, at.offset - start)});
  }
  storage_->set_payload(cell_, coded.view());
}

// Returns the stored size of a field that has just been coded. `stored_bytes` is the codec's total from before the
// coding. A long value's bytes are in a block, so only the change in that total shows them.
size_t Row::size_since(int64_t stored_bytes, size_t coded_size) const {
  return std::max(coded_size, static_cast<size_t>(codec().totals().stored_bytes - stored_bytes));
}

// Reports a written field to the learner. Writes are sampled only while there is no model, so a sampled field's size is
// the one that the general codec gave it.
void Row::report_write(const SampledField& field) const {
  const size_t text_size = field.name.size() + field.value.size();
  if (text_size > Column::kMaxText) return;
  learner_->wrote(SampledField::kFramingBytes + text_size, field.general_size, [&](Buffer& item) {
    field.append_to(item);
    return item.view();
  });
}

void Row::set_deadline(Bytes name, Deadline deadline) {
  const auto field = search(fields(), name).field;
  if (!field) return;
  Scratch prefix;
  row::append_deadline(prefix, deadline);
  const size_t removed = field->deadline == kNoDeadline ? 0 : 1 + row::kDeadlineBytes;
  splice(field->body, removed, prefix.view(), deadline);
  resume_.offset += prefix.size() - removed;
}

bool Row::erase(Bytes name) {
  const auto field = search(fields(), name).field;
  if (field) remove(field->start);
  return field.has_value();
}

void Row::remove(const row::Position& start) {
  forget_position();
  last_added_.clear();
  const Fields all = fields();
  row::Position after = start;
  const row::Field field = all.read(after);
  if (start.offset == all.first.offset && !all.has_more(after)) {
    discard();
    return;
  }
  if (expand_repeat_after(all, field)) {
    remove(start);
    return;
  }
  release_field(all, field);

  // The next field must still be read with the column that it expected. Past the last column, only an extra or a jump
  // can follow.
  const size_t expected = after.expected;
  const bool needs_jump = expected != start.expected && expected < all.model->size() && all.has_more(after) &&
                          all.read(after).body == field.end;
  const auto jump = static_cast<char>(row::jump_to(expected));
  splice(start.offset, field.end - start.offset, Bytes(&jump, needs_jump ? 1 : 0), kNoDeadline);
}

}  // namespace sardine
