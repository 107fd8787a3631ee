// This file reads and writes a row's fields. The operations on a row as a whole are in row_upkeep.cpp.
#include "types/hash/row.h"

#include <algorithm>

namespace sardine {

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
  const auto finds_before = [&](row::Position& at, size_t index) {
    while (at.index < index && fields.has_more(at)) {
      if (const row::Field field = fields.read(at); is_wanted(field)) {
        result.field = field;
        resume_ = at;
        return true;
      }
    }
    return false;
  };
  row::Position start = fields.first;
  result.end = resume_.index == 0 ? start : resume_;
  if (const size_t resumed_at = result.end.index; !finds_before(result.end, SIZE_MAX)) finds_before(start, resumed_at);
  return result;
}

Bytes Row::name_of(const Fields& fields, const row::Field& field, Buffer& scratch) const {
  return field.is_extra() ? String::read_cell(*storage_, field.name_cell, scratch) : fields.column_of(field).name();
}

Bytes Row::value_of(const Fields& fields, const row::Field& field, Bytes key, Buffer& scratch) const {
  if (field.has_general_value()) return String::read_cell(*storage_, field.value, scratch);
  const Column& column = fields.column_of(field);
  if (column.is_enum(field.header) || !fields.model->member(field.column).sibling) {
    return column.decode(field.header, field.value, {key}, scratch);
  }
  Scratch sibling;
  return column.decode(field.header, field.value, {key, sibling_of(fields, field.column, key, sibling)}, scratch);
}

Bytes Row::sibling_of(const Fields& fields, size_t column, Bytes key, Buffer& scratch) const {
  const std::optional<uint8_t> sibling = fields.model->member(column).sibling;
  const std::optional<row::Field> field = sibling ? fields.find_column(*sibling) : std::nullopt;
  if (!field || (field->has_general_value() && holds_object(field->value))) return {};
  return value_of(fields, *field, key, scratch);
}

std::optional<Bytes> Row::get(Bytes name, Buffer& scratch) const {
  const Fields& all = fields();
  const auto field = search(all, name).field;
  return field ? std::optional(value_of(all, *field, scratch)) : std::nullopt;
}

bool Row::visit_value(Bytes name, StoredTextVisitor visit) const {
  const Fields& all = fields();
  const auto field = search(all, name).field;
  if (!field) return false;
  Scratch value;
  const auto decode = [&] { return value_of(all, *field, value); };
  visit(FieldValue(decode, storage_, field->has_general_value() ? field->value : Bytes()));
  return true;
}

std::optional<size_t> Row::value_size(Bytes name) const {
  const Fields& all = fields();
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
  const Fields& all = fields();
  all.for_each([&](const row::Field& field) { visit_field(all, field, visit); });
}

void Row::visit_random(Random& random, FieldVisitor visit) const {
  const Fields& all = fields();
  row::Position at = all.first;
  for (size_t skip = random.below(size()); skip > 0; --skip) all.read(at);
  visit_field(all, all.read(at), visit);
}

void Row::count_column(ModelId model, const Column& column, size_t text_size, size_t payload_size) const {
  codec().count_text(model, column.name().size() + text_size, 1 + payload_size, +1);
}

void Row::count_payload(ModelId model, size_t payload_size, int change) const {
  codec().count_text(model, codec().models().share_of_text(model, 1 + payload_size), 1 + payload_size, change);
}

bool Row::append_in_column(Buffer& out, ModelId model, const Column& column, Bytes value, Bytes sibling) const {
  const size_t start = out.size();
  if (!column.encode(value, {repeatable_key(), sibling}, codec().compresses() ? UseTokens::kYes : UseTokens::kNo, out))
    return false;
  ByteReader coded(out.view().substr(start));
  const uint8_t header = coded.byte();
  count_column(model, column, value.size(), column.take_payload(header, coded).size());
  return true;
}

void Row::append_general_cell(Buffer& out, Bytes cell, size_t row_size) const {
  row::append_cell(out, cell_for_row(*storage_, cell, row_size).view());
}

void Row::append_body(Buffer& out, const Fields& row, std::optional<size_t> column, const NewField& field) const {
  // Appending may move the row, so the sibling's value is copied first.
  Scratch sibling;
  if (column && field.may_repeat_sibling && row.model->member(*column).sibling) {
    Scratch decoded;
    sibling.append(sibling_of(row, *column, repeatable_key(), decoded).substr(0, grammar::Repeat::kMaxSourceBytes + 1));
  }
  row::append_deadline(out, field.deadline);
  if (column) {
    if (field.value && append_in_column(out, row.model_id, (*row.model)[*column], *field.value, sibling.view())) {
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
  append_general_cell(out, value.cell(), row.payload.size());
}

void Row::append_field(Buffer& out, const Fields& row, row::Position& at, const NewField& field) const {
  const size_t start = out.size();
  const auto column = row.model == nullptr ? std::nullopt : row.model->find(field.name, at.expected);
  append_body(out, row, column, field);
  if (const auto jump = static_cast<char>(row::jump_to(column.value_or(0))); column && *column != at.expected) {
    out.splice(start, 0, {&jump, 1});
  }
  at = {at.offset + out.size() - start, column ? *column + 1 : at.expected, at.index + 1};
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
  count_payload(fields.model_id, field.value.size(), -1);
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
  fields_.reset();
}

void Row::compact() {
  if (!*this || (lead::of(payload()) & row::kIsCompact) != 0) return;
  Scratch smaller;
  if (!fields().write_compact(smaller) || smaller.size() >= payload().size()) return;
  set_payload(smaller.view());
}

void Row::loosen() {
  if (!*this || (lead::of(payload()) & row::kIsCompact) == 0) return;
  Scratch loose;
  fields().write_loose(loose);
  set_payload(loose.view());
}

SetOutcome Row::set(Bytes name, Bytes value, Deadline deadline, size_t max_fields) {
  if (learner_ == nullptr) learner_ = &codec().row_learner(key_);
  if (!*this) {
    if (max_fields == 0) return SetOutcome::kFull;
    Scratch start;
    row::append_start(start, learner_->model(), false);
    if (learner_->model() != kNoModel) codec().models().retain(learner_->model());
    set_payload(start.view());
  }
  const Fields& all = fields();
  auto [old, end] = search(all, name);
  if (!old && end.index >= max_fields) return SetOutcome::kFull;
  if (deadline == kKeepDeadline) deadline = old ? old->deadline : kNoDeadline;
  const bool is_a_sibling = old && !old->is_extra() && all.model->member(old->column).is_a_sibling;
  if (all.is_compact() && (!old || is_a_sibling || deadline != kNoDeadline)) {
    loosen();
    const SetOutcome outcome = set(name, value, deadline, max_fields);
    compact();
    return outcome;
  }

  const int64_t stored_before = codec().totals().stored_bytes;
  Scratch coded;
  if (!old) {
    append_field(coded, all, end, {name, value, deadline});
    splice(all.payload.size(), 0, coded.view(), deadline);
    forget_position();
  } else if (is_a_sibling && value_of(all, *old, coded) != value) {
    detach_from(old->column);
    const Fields& detached = fields();
    replace(detached, *search(detached, name).field,
            {name, value, deadline});  // NOLINT(bugprone-unchecked-optional-access)
  } else {
    replace(all, *old, {name, value, deadline, old->name_cell});
  }
  if (!old)
    report_write(std::array{name, value}, std::array{static_cast<uint32_t>(size_since(stored_before, coded.size()))});
  return old ? SetOutcome::kReplaced : SetOutcome::kAdded;
}

void Row::replace(const Fields& fields, const row::Field& old, const NewField& field) {
  const int64_t stored_before = codec().totals().stored_bytes;
  Scratch coded;
  append_body(coded, fields, old.is_extra() ? std::nullopt : std::optional(old.column), field);
  const auto stored_size = static_cast<uint32_t>(size_since(stored_before, coded.size()));
  release_value(fields, old);
  if (fields.has_header_in_bits(old.column)) {
    replace_in_bits(fields, old, coded.view());
  } else {
    splice(old.body, old.end - old.body, coded.view(), field.deadline);
    resume_.offset = old.body + coded.size();
  }
  if (field.may_repeat_sibling) report_write(std::array{field.name, *field.value}, std::array{stored_size});
}

void Row::replace_in_bits(const Fields& fields, const row::Field& old, Bytes body) {
  Scratch row;
  if (fields.write_header_bits(old.column, byte_at(body, 0), row)) {
    row.append(fields.payload.substr(fields.first.offset, old.body - fields.first.offset));
    row.append(body.substr(1));
    row.append(fields.payload.substr(old.end));
    return set_payload(row.view());
  }
  loosen();
  const row::Field moved = this->fields().at_index(old.start.index);
  splice(moved.body, moved.end - moved.body, body, kNoDeadline);
}

void Row::detach_from(size_t sibling) {
  for (row::Position at = fields().first; fields().has_more(at);) {
    const Fields all = fields();
    const row::Field field = all.read(at);
    if (field.has_general_value() || all.model->member(field.column).sibling != sibling) continue;
    Scratch text;
    replace(all, field, {.value = value_of(all, field, text), .deadline = field.deadline, .may_repeat_sibling = false});
    at.offset = resume_.offset;
  }
  forget_position();
}

void Row::assign(std::span<const Bytes> pairs) {
  learner_ = &codec().row_learner(key_);
  const ModelId model = learner_->model();
  if (model != kNoModel) codec().models().retain(model);
  Scratch coded;
  row::append_start(coded, model, false);
  Fields row(coded.view(), codec().models());
  row::Position at = row.first;
  Scratch sizes;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const int64_t stored_before = codec().totals().stored_bytes;
    append_field(coded, row, at, {pairs[i], pairs[i + 1], kNoDeadline});
    new (sizes.extend(sizeof(uint32_t))) uint32_t(size_since(stored_before, coded.size() - row.payload.size()));
    row.payload = coded.view();
  }
  Scratch smaller;
  set_payload(row.write_compact(smaller) && smaller.size() < coded.size() ? smaller.view() : coded.view());
  report_write(pairs, {reinterpret_cast<const uint32_t*>(sizes.data()), pairs.size() / 2});
}

// Returns the stored size of a field that has just been coded. `stored_bytes` is the codec's total from before the
// coding. A long value's bytes are in a block, so only the change in that total shows them.
size_t Row::size_since(int64_t stored_bytes, size_t coded_size) const {
  return std::max(coded_size, static_cast<size_t>(codec().totals().stored_bytes - stored_bytes));
}

void Row::report_write(std::span<const Bytes> pairs, std::span<const uint32_t> sizes) const {
  const auto for_each_sampled = [&](auto visit) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      const SampledField field = {pairs[2 * i], pairs[2 * i + 1], sizes[i]};
      if (field.name.size() + field.value.size() <= Column::kMaxText) visit(field);
    }
  };
  size_t text_size = 0;
  size_t stored_size = 0;
  for_each_sampled([&](const SampledField& field) {
    text_size += SampledField::kFramingBytes + field.name.size() + field.value.size();
    stored_size += field.general_size;
  });
  if (text_size == 0) return;
  const Example start = {repeatable_key(), {}};
  learner_->wrote(start.item_size() + text_size, stored_size, [&](Buffer& item) {
    start.to_item(item);
    for_each_sampled([&](SampledField field) {
      // With a model, the size may be a column's and not the general codec's.
      if (learner_->model() != kNoModel) field.general_size = 0;
      field.append_to(item);
    });
    return item.view();
  });
  codec().note_stored_row(key_, stored_size);
}

void Row::set_deadline(Bytes name, Deadline deadline) {
  if (deadline == kNoDeadline && fields().is_compact()) return;
  loosen();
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
  if (!field) return false;
  loosen();
  remove(field->start.index);
  compact();
  return true;
}

void Row::remove(size_t index) {
  forget_position();
  if (const row::Field field = fields().at_index(index);
      !field.is_extra() && fields().model->member(field.column).is_a_sibling) {
    detach_from(field.column);
  }
  const Fields all = fields();
  row::Position after = all.at_index(index).start;
  const row::Field field = all.read(after);
  if (index == 0 && !all.has_more(after)) return discard();
  const row::Position start = field.start;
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
