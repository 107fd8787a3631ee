#pragma once

#include "types/hash/row.h"

namespace sardine {

class HashTable;

// Fields with values, and each with an optional deadline. It is a Row until it has more fields than
// hash-max-listpack-entries, and from then on a HashTable.
//
// Dead fields are found like any other until they are expired. Before a command sees the hash, Database either does
// that or hides them from the reading functions, with Storage::fields_hidden_before_ms.
class Hash : public Row {
 public:
  using Row::Row;
  static bool accepts(Type type) { return type == Type::kHash; }

  size_t size() const;
  // Whether any field is not hidden.
  bool shows_a_field() const;

  // These give nothing for an absent field. The text may lie in `scratch`, this handle or the store.
  std::optional<Bytes> get(Bytes name, Buffer& scratch) const;
  bool visit_value(Bytes name, StoredTextVisitor visit) const;
  std::optional<size_t> value_size(Bytes name) const;
  std::optional<Deadline> deadline(Bytes name) const;

  void for_each(FieldVisitor visit) const;
  // As Table::scan. A row is visited whole, whatever the cursor.
  uint64_t scan(uint64_t cursor, size_t count, FieldVisitor visit) const;
  // The same, in the order that is quickest, for a hash that does not change between calls.
  uint64_t visit_part(uint64_t cursor, FieldVisitor visit) const;
  // The hash must be present.
  void visit_random(Random& random, FieldVisitor visit) const;

  // Returns whether the field is new. `name` and `value` must not be views of this hash.
  bool set(Bytes name, Bytes value, Deadline deadline = kNoDeadline);
  void set_deadline(Bytes name, Deadline deadline);
  bool erase(Bytes name);

  // No later than any field's, or kNoDeadline if none has one.
  Deadline earliest_deadline() const;
  // Removes a bounded number of dead fields, naming each first. More remain while earliest_deadline() has passed.
  void expire_some(int64_t now_ms, NameVisitor before_removing);

  void discard();
  Cell duplicate() const;
  using Row::recode;
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  const HashTable& table() const;
  HashTable& edit_table() const;
  bool hides_fields() const { return storage_->fields_hidden_before_ms != 0; }
  bool is_hidden(Deadline deadline) const { return is_dead(deadline, storage_->fields_hidden_before_ms); }
  bool is_hidden(Bytes name) const { return hides_fields() && !deadline(name); }
  // Has `visit_all` call a visitor that passes on only the fields that are not hidden.
  template <class VisitAll>
  auto without_hidden(FieldVisitor visit, VisitAll visit_all) const;
  void become_table();
  void discard_if_empty();
};

}  // namespace sardine
