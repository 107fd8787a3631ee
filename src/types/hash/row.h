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

  enum class Outcome : uint8_t { kReplaced, kAdded, kFull };
  // Sets a field. Returns kFull, and changes nothing, if the field is new and the row already has `max_fields`.
  Outcome set(Bytes name, Bytes value, Deadline deadline, size_t max_fields);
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
  size_t memory_bytes() const;

 private:
  class Fields;
  // This holds a copy of a short value's text. Cell serves here only as a small buffer.
  using LastValue = Cell;
  // Holds the result of a search. If no field was found, `end` is the row's end and `count` is its number of fields.
  struct Search {
    std::optional<row::Field> field;
    row::Position end;
    size_t count = 0;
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
  };

  // Clears the positions that this handle remembers, since an edit has made them invalid.
  void forget_position() {
    resume_ = {};
    in_order_until_.reset();
  }
  Fields fields() const;
  Search search(const Fields& fields, Bytes name) const;
  String string(Bytes cell) const { return {*storage_, cell, key_}; }
  Bytes name_of(const Fields& fields, const row::Field& field, Buffer& scratch) const;
  Bytes value_of(const Fields& fields, const row::Field& field, Buffer& scratch) const;
  void visit_field(const Fields& fields, const row::Field& field, FieldVisitor visit) const;

  // Returns the stored size of a field that has just been coded into `coded_size` bytes, including any blocks that it
  // got. `stored_bytes` is the codec's total of stored bytes from before the coding.
  size_t size_since(int64_t stored_bytes, size_t coded_size) const;
  // Appends what precedes a row's fields: the lead with its flags, and the model's id if there is a model.
  static void append_start(Buffer& out, ModelId model, uint8_t flags);
  // Appends the value in the column's coding. Returns false if the column cannot code it.
  bool append_in_column(Buffer& out, const Column& column, Bytes value) const;
  // Appends a value's String cell with its size. If the row is over 4 KB, a long cell first moves to a block.
  void append_general_cell(Buffer& out, Bytes cell, size_t row_size) const;
  // Appends all of a field except its jump. If `column` is null, the field is written as an extra (see row_format.h).
  void append_body(Buffer& out, const Column* column, const NewField& field, size_t row_size) const;
  // Appends a field with any jump that it needs, and moves `at` past it. `last` is the previous field's value if this
  // field may refer to it with row::kRepeat, or else empty. It is updated for the next call.
  void append_field(Buffer& out, const RowModel* model, row::Place& at, const NewField& field, LastValue& last) const;
  void discard_cells(const NewField& field) const;
  // Adds a value that a column has coded to the codec's byte totals if `change` is 1, or subtracts it if it is -1.
  void count_column(const Column& column, size_t text_size, size_t payload_size, int change) const;
  // These two free what a value or a whole field owns, and take it out of the codec's totals. Its bytes stay in the
  // row.
  void release_value(const Fields& fields, const row::Field& field) const;
  void release_field(const Fields& fields, const row::Field& field) const;
  // If the next field refers to this field's value with row::kRepeat, gives it its own copy and returns true. `fields`
  // is then no longer valid.
  bool expand_repeat_after(const Fields& fields, const row::Field& field);
  // Removes the field that begins at `start`.
  void remove(const row::Position& start);
  // Replaces `removed` bytes of the payload at `offset`. Any `deadline` but kNoDeadline also sets row::kHasDeadlines.
  void splice(size_t offset, size_t removed, Bytes bytes, Deadline deadline);
  // Reports a written field to the learner, which may sample it for training.
  void report_write(const SampledField& field) const;

  // Recodes the names and values that are stored as String cells.
  void recode_cells();
  // Returns whether the row may be recoded with `model`. While memory is short, a row that already has a model may
  // neither lose it nor grow by more than a sixteenth.
  bool may_take(ModelId model) const;
  void recode_with(ModelId model);
  // These return the stored size of the row or of one field, as training counts it. That includes blocks, and leaves
  // out deadlines and any field that is too long for a column.
  size_t sampled_size() const;
  size_t sampled_size(const row::Field& field) const;
  // Appends the row's names and values to `item`, in the form in which a RowModel is trained on them.
  void describe(Buffer& item) const;

  // Clients mostly ask for fields in the order that they wrote them, so a search starts where the last one ended.
  mutable row::Position resume_;
  // This is the last field's value, if this handle has just added that field and the value can be repeated. If the next
  // field has the same value, it is stored as a repeat: the byte row::kRepeat instead of the value.
  LastValue last_added_;
  // This is the row's end, for as long as this handle has just created the row and it holds exactly the model's first
  // columns, in order. A field for the next column can then be added without a search.
  std::optional<row::Position> in_order_until_;
  // This trains the row model for the key's kind. It is null until set() or assign() looks it up.
  Learner* learner_ = nullptr;
};

}  // namespace sardine
