#pragma once

#include <optional>
#include <span>

#include "base/random.h"
#include "types/hash/field.h"
#include "types/hash/row_format.h"
#include "types/string.h"

namespace sardine {

// The inline form of a Hash, which says what the operations do, and the fields of a StreamEntry.
// row_format.h has the bytes.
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
  Outcome set(Bytes name, Bytes value, Deadline deadline, size_t max_fields);
  // For an absent row: gives it these names and values, in turn, without looking for repeated names.
  void assign(std::span<const Bytes> pairs);
  void set_deadline(Bytes name, Deadline deadline);
  bool erase(Bytes name);

  Deadline earliest_deadline() const;
  void expire(int64_t now_ms, NameVisitor before_removing);

  void discard();
  Cell duplicate() const;
  bool recode();
  size_t memory_bytes() const;

 private:
  class Fields;
  using LastValue = Cell;  // Any short text.
  // Where a search ended: at the field, or else at the end, having counted them all.
  struct Search {
    std::optional<row::Field> field;
    row::Position end;
    size_t count = 0;
  };

  // A field to be written. One that comes from another row may bring cells, which are used or else freed.
  struct NewField {
    Bytes name;
    std::optional<Bytes> value;  // None if it is too long for a column, and then there is a cell.
    Deadline deadline;
    Bytes name_cell{};
    Bytes value_cell{};
  };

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

  size_t size_since(int64_t stored_bytes, size_t coded_size) const;
  static void append_start(Buffer& out, ModelId model, uint8_t flags);
  bool append_in_column(Buffer& out, const Column& column, Bytes value) const;
  void append_general_cell(Buffer& out, Bytes cell, size_t row_size) const;
  void append_body(Buffer& out, const Column* column, const NewField& field, size_t row_size) const;
  void append_field(Buffer& out, const RowModel* model, row::Place& at, const NewField& field, LastValue& last) const;
  void discard_cells(const NewField& field) const;
  void count_column(const Column& column, size_t text_size, size_t payload_size, int change) const;
  void release_value(const Fields& fields, const row::Field& field) const;
  void release_field(const Fields& fields, const row::Field& field) const;
  bool detach_follower(const Fields& fields, const row::Field& field);
  void remove(const row::Position& start);
  void splice(size_t offset, size_t removed, Bytes bytes, Deadline deadline);
  void report_write(const SampledField& field) const;

  void recode_cells();
  bool may_take(ModelId model) const;
  void recode_with(ModelId model);
  size_t sampled_size() const;
  size_t sampled_size(const row::Field& field) const;
  void describe(Buffer& item) const;

  // Clients mostly ask for fields in the order that they wrote them, so a search starts where the last one ended.
  mutable row::Position resume_;
  // The value of the last field, if this handle has just added it and the next may repeat it.
  LastValue last_added_;
  // The row's end, while it has just been made and has the model's first columns and no more. The next needs no search.
  std::optional<row::Position> in_order_until_;
  Learner* learner_ = nullptr;
};

}  // namespace sardine
