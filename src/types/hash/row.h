#pragma once

#include <optional>
#include <span>

#include "base/random.h"
#include "types/hash/field.h"
#include "types/hash/row_format.h"
#include "types/string/string.h"

namespace sardine {

// This is a handle on fields that are packed into one payload, as row_format.h describes. It implements the small form
// of a Hash, and the fields of a StreamEntry. Functions that share a name with one of Hash's are described in hash.h.
class Row : public Value {
 public:
  using Value::Value;

 protected:
  size_t size() const;
  std::optional<Bytes> get(Bytes name, Buffer& scratch) const;
  bool visit_value(Bytes name, StoredTextVisitor visit) const;
  std::optional<size_t> value_size(Bytes name) const;
  std::optional<Deadline> deadline(Bytes name) const;
  void for_each(FieldVisitor visit) const;
  void visit_random(Random& random, FieldVisitor visit) const;

  // Sets a field. Returns kFull, and changes nothing, if the field is new and the row already has `max_fields`.
  SetOutcome set(Bytes name, Bytes value, Deadline deadline, size_t max_fields);
  // Makes the row compact if it can be. Edits leave it as compact as it was, but many edits are quicker after loosen().
  void compact();
  void loosen();
  // Fills an absent row from alternating names and values. It does not check for repeated names.
  void assign(std::span<const Bytes> pairs);
  void set_deadline(Bytes name, Deadline deadline);
  bool erase(Bytes name);

  Deadline earliest_deadline() const;
  // Removes all the expired fields, calling `before_removing` with the name of each.
  void expire(int64_t now_ms, NameVisitor before_removing);

  void discard();
  Cell duplicate() const;
  bool recode();
  void leave_key(Bytes old_key);
  void outline(Buffer& out) const;
  size_t memory_bytes() const;

 private:
  using Fields = row::Fields;
  // Holds the result of a search. If no field was found, `end` is the row's end.
  struct Search {
    std::optional<row::Field> field;
    row::Position end;
  };

  // Describes a field to be written. A field that comes from another row may bring its cells, which the write either
  // reuses or frees.
  struct NewField {
    Bytes name;
    // This is absent if the value is too long for a column. `value_cell` holds the value then.
    std::optional<Bytes> value;
    Deadline deadline;
    Bytes name_cell{};
    Bytes value_cell{};
    bool may_repeat_sibling = true;
  };

  // Clears the position that this handle remembers, since an edit has made it invalid.
  void forget_position() { resume_ = {}; }
  // Returns a reader of the row. The reference is good until the row changes.
  const Fields& fields() const {
    const Bytes row = payload();
    if (!fields_ || fields_->payload.data() != row.data()) fields_.emplace(row, codec().models());
    return *fields_;
  }
  void set_payload(Bytes row) {
    storage_->set_payload(cell_, row);
    fields_.reset();
    forget_position();
  }
  Search search(const Fields& fields, Bytes name) const;
  String string(Bytes cell) const { return {*storage_, cell, key_, Role::kElement}; }
  Bytes name_of(const Fields& fields, const row::Field& field, Buffer& scratch) const;
  Bytes value_of(const Fields& fields, const row::Field& field, Buffer& scratch) const {
    return value_of(fields, field, repeatable_key(), scratch);
  }
  Bytes value_of(const Fields& fields, const row::Field& field, Bytes key, Buffer& scratch) const;
  // Returns the value of the column's sibling, or nothing if there is none or it is very long.
  Bytes sibling_of(const Fields& fields, size_t column, Bytes key, Buffer& scratch) const;
  void visit_field(const Fields& fields, const row::Field& field, FieldVisitor visit) const;

  // Returns the stored size of a field that has just been coded into `coded_size` bytes, including any blocks that it
  // got. `stored_bytes` is the codec's total of stored bytes from before the coding.
  size_t size_since(int64_t stored_bytes, size_t coded_size) const;
  // Appends the value in the column's coding. Returns false if the column cannot code it.
  bool append_in_column(Buffer& out, ModelId model, const Column& column, Bytes value, Bytes sibling) const;
  // Appends a value's String cell with its size. If the row is over 4 KB, a long cell first moves to a block.
  void append_general_cell(Buffer& out, Bytes cell, size_t row_size) const;
  // Appends all of a field of this row except its jump. Without a column, the field is written as an extra. `out` may
  // hold the row.
  void append_body(Buffer& out, const Fields& row, std::optional<size_t> column, const NewField& field) const;
  // Appends a field with any jump that it needs, and moves `at`, which is the row's end, past it.
  void append_field(Buffer& out, const Fields& row, row::Position& at, const NewField& field) const;
  // Gives a field that is present a new value.
  void replace(const Fields& fields, const row::Field& old, const NewField& field);
  // Replaces the header and payload of a field whose header is in the row's bits.
  void replace_in_bits(const Fields& fields, const row::Field& old, Bytes body);
  void discard_cells(const NewField& field) const;
  // These add a value that one of the model's columns has coded to the codec's totals, or take it off. The second needs
  // no text, and so serves for copies too.
  void count_column(ModelId model, const Column& column, size_t text_size, size_t payload_size) const;
  void count_payload(ModelId model, size_t payload_size, int change) const;
  // These two free what a value or a whole field owns, and take it out of the codec's totals. Its bytes stay in the
  // row.
  void release_value(const Fields& fields, const row::Field& field) const;
  void release_field(const Fields& fields, const row::Field& field) const;
  // Codes the values that may repeat this column's again without it. The row must be loose. Positions in it change.
  void detach_from(size_t sibling);
  // Removes a field of a loose row, given how many come before it.
  void remove(size_t index);
  // Replaces `removed` bytes of the payload at `offset`. Any `deadline` but kNoDeadline also sets row::kHasDeadlines.
  void splice(size_t offset, size_t removed, Bytes bytes, Deadline deadline);
  // Reports written fields to the learner, which may sample them for training. `sizes` are their stored sizes.
  void report_write(std::span<const Bytes> pairs, std::span<const uint32_t> sizes) const;

  // Recodes the names and values that are stored as String cells.
  void recode_cells();
  // Returns whether the row may be recoded with `model`. While memory is short, a row that already has a model may
  // neither lose it nor grow by more than a sixteenth.
  bool may_take(ModelId model) const;
  // Codes all the fields again. `old_key` is the repeatable key that they were coded with.
  void recode_with(ModelId model, Bytes old_key);
  // These return the stored size of the row or of one field, as training counts it. That includes blocks, and leaves
  // out deadlines and any field that is too long for a column.
  size_t sampled_size() const;
  std::optional<size_t> sampled_size(const row::Field& field) const;
  // Appends the row's names and values to `item`, in the form in which a RowModel is trained on them.
  void describe(Buffer& item) const;

  mutable std::optional<Fields> fields_;
  // Clients mostly ask for fields in the order that they wrote them, so a search starts where the last one ended.
  mutable row::Position resume_;
  // This trains the row model for the key's kind. It is null until set() or assign() looks it up.
  Learner* learner_ = nullptr;
};

}  // namespace sardine
