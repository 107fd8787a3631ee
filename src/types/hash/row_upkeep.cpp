// This file has the operations on a row as a whole: expiry, freeing, copying and recoding.
#include <algorithm>

#include "types/hash/row.h"

namespace sardine {

Deadline Row::earliest_deadline() const {
  const Fields all = fields();
  Deadline earliest = kNoDeadline;
  if ((all.flags & row::kHasDeadlines) == 0) return earliest;
  all.for_each([&](const row::Field& field) {
    if (field.deadline != kNoDeadline && (earliest == kNoDeadline || field.deadline < earliest)) {
      earliest = field.deadline;
    }
  });
  return earliest;
}

void Row::expire(int64_t now_ms, NameVisitor before_removing) {
  Scratch name;
  for (row::Position at = fields().first; fields().has_more(at);) {
    const Fields all = fields();
    const row::Field field = all.read(at);
    if (!has_expired(field.deadline, now_ms)) continue;
    before_removing(name_of(all, field, name));
    remove(field.start.index);
    // Removing a field may change the size of those before it.
    const Fields left = fields();
    for (at = left.first; at.index < field.start.index;) left.read(at);
  }
}

void Row::discard() {
  const Fields all = fields();
  all.for_each([&](const row::Field& field) { release_field(all, field); });
  if (all.model != nullptr) codec().models().release(all.model_id);
  set_payload({});
}

Cell Row::duplicate() const {
  const Fields all = fields();
  if (all.model != nullptr) codec().models().retain(all.model_id);
  Scratch copy;
  copy.append(all.payload);
  // A cell that refers to a block is overwritten with a reference to a copy. The two have the same size.
  const auto copy_cell = [&](Bytes cell) {
    Cell own = string(cell).duplicate();
    if (Storage::is_in_block(cell) && !Storage::is_in_block(own.view())) {
      own.assign_reference(lead::kBlock, storage_->arena.allocate(own.view()));
    }
    copy_bytes(copy.data() + (cell.data() - all.payload.data()), own.view());
  };
  all.for_each([&](const row::Field& field) {
    if (field.is_extra()) copy_cell(field.name_cell);
    if (field.has_general_value()) {
      copy_cell(field.value);
    } else {
      count_payload(all.model_id, field.value.size(), +1);
    }
  });
  Cell result;
  storage_->set_payload(result, copy.view());
  return result;
}

size_t Row::memory_bytes() const {
  size_t bytes = storage_->payload_footprint(cell());
  fields().for_each([&](const row::Field& field) {
    if (field.is_extra()) bytes += string(field.name_cell).memory_bytes();
    if (field.has_general_value()) bytes += string(field.value).memory_bytes();
  });
  return bytes;
}

bool Row::recode() {
  codec().note_stored_row(key_, payload().size());
  Learner& learner = codec().row_learner(key_);
  const Cell before = cell_;
  // Columns are packed tightly, so their text is taken to be several times their size.
  constexpr size_t kTextPerByte = 4;
  const bool is_admitted = codec().recoding_budget().admits();
  if (is_admitted) codec().recoding_budget().charge(kTextPerByte * payload().size());
  if (is_admitted && learner.is_outdated(fields().model_id) && may_take(learner.model())) {
    recode_with(learner.model(), repeatable_key());
  }
  recode_cells();
  if (is_admitted) compact();
  if (is_admitted && learner.is_surveying()) {
    learner.saw(sampled_size(), [&](Buffer& item) {
      describe(item);
      return item.view();
    });
  }
  return cell() != before.view();
}

// Returns whether the row may be recoded with `model`. A row that suits an older model may grow under the new one, and
// that is not acceptable while memory is short.
bool Row::may_take(ModelId model) const {
  if (!codec().is_short_of_memory() || fields().model_id == kNoModel) return true;
  if (model == kNoModel) return false;
  Scratch item;
  describe(item);
  constexpr size_t kGrowthDivisor = 16;  // The row may grow by a sixteenth.
  return codec().models().get<RowModel>(model).coded_size(item.view()) <=
         sampled_size() + sampled_size() / kGrowthDivisor;
}

size_t Row::sampled_size() const {
  const Fields all = fields();
  size_t size = all.is_compact() ? all.first.offset - 1 : 0;
  all.for_each([&](const row::Field& field) { size += sampled_size(field).value_or(0); });
  return size;
}

void Row::leave_key(Bytes old_key) {
  if (const Fields all = fields(); all.model != nullptr && all.model->repeats_key()) {
    recode_with(all.model_id, old_key);
    compact();
  }
}

void Row::outline(Buffer& out) const {
  const Fields all = fields();
  all.for_each([&](const row::Field& field) {
    if (field.start.index > 0) out.append(" ");
    if (field.is_extra()) {
      string(field.name_cell).outline(out);
    } else {
      out.append(all.column_of(field).name());
    }
    out.append("=");
    if (field.has_general_value()) {
      string(field.value).outline(out);
    } else {
      Scratch sibling;
      all.column_of(field).outline(field.header, field.value,
                                   {repeatable_key(), sibling_of(all, field.column, repeatable_key(), sibling)}, out);
    }
  });
}

void Row::recode_with(ModelId model, Bytes old_key) {
  const Fields all = fields();
  Scratch recoded;
  row::append_start(recoded, model, earliest_deadline() != kNoDeadline);
  Fields row(recoded.view(), codec().models());
  row::Position at = row.first;
  // A sibling's cell may be freed as it moves to a column, so all the values are read first.
  Scratch texts;
  all.for_each([&](const row::Field& field) {
    Scratch value;
    const bool is_long = field.has_general_value() && holds_object(field.value);
    texts.append_sized(is_long ? Bytes() : value_of(all, field, old_key, value));
  });
  ByteReader values(texts.view());
  all.for_each([&](const row::Field& field) {
    Scratch name;
    const Bytes value = values.sized();
    const bool is_long = field.has_general_value() && holds_object(field.value);
    append_field(recoded, row, at,
                 {.name = name_of(all, field, name),
                  .value = is_long ? std::nullopt : std::optional(value),
                  .deadline = field.deadline,
                  .name_cell = field.name_cell,
                  .value_cell = field.has_general_value() ? field.value : Bytes()});
    row.payload = recoded.view();
    if (!field.has_general_value()) release_value(all, field);
  });
  if (model != kNoModel) codec().models().retain(model);
  if (all.model != nullptr) codec().models().release(all.model_id);
  set_payload(recoded.view());
}

void Row::recode_cells() {
  Fields all = fields();
  for (row::Position at = all.first; all.has_more(at);) {
    const row::Field field = all.read(at);
    if (!field.has_general_value()) continue;
    String name = string(field.name_cell);
    String value = string(field.value);
    const bool name_changed = name && name.recode();
    if (!value.recode() && !name_changed) continue;
    Scratch coded;
    row::append_deadline(coded, field.deadline);
    if (name) {
      row::append_extra_name(coded, name.cell());
    } else if (!all.has_header_in_bits(field.column)) {
      coded.append_byte(row::kGeneralValue);
    }
    append_general_cell(coded, value.cell(), all.payload.size());
    splice(field.body, field.end - field.body, coded.view(), kNoDeadline);
    at.offset = field.body + coded.size();
    all = fields();
  }
}

std::optional<size_t> Row::sampled_size(const row::Field& field) const {
  size_t size = field.end - field.start.offset - (field.deadline == kNoDeadline ? 0 : 1 + row::kDeadlineBytes);
  if (!field.has_general_value()) return size;
  for (const Bytes cell : {field.name_cell, field.value}) {
    if (string(cell).size() > Column::kMaxText) return std::nullopt;
    if (Storage::is_in_block(cell)) size += storage_->payload(cell).size();
  }
  return size;
}

// Appends the row to `item`, in the form of an item of a RowModel's sample.
void Row::describe(Buffer& item) const {
  Example{repeatable_key(), {}}.to_item(item);
  const Fields all = fields();
  all.for_each([&](const row::Field& field) {
    const std::optional<size_t> size = sampled_size(field);
    if (!size) return;
    Scratch name;
    Scratch value;
    SampledField{name_of(all, field, name), value_of(all, field, value), field.has_general_value() ? *size : 0}
        .append_to(item);
  });
}

}  // namespace sardine
