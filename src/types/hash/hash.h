#pragma once

#include "types/hash/row.h"

namespace sardine {

class HashTable;

// This is a handle on a hash: named fields, each with a value and an optional deadline. The hash is stored as a Row
// until it has more fields than hash-max-listpack-entries, and as a HashTable from then on.
//
// An expired field is found like any other until it is removed. Before a command sees the hash, Database either removes
// such fields or hides them from the reading functions, by setting Storage::fields_hidden_before_ms.
class Hash : public Row {
 public:
  using Row::Row;
  static bool accepts(Type type) { return type == Type::kHash; }

  // Returns the number of fields that are not hidden.
  size_t size() const;
  // Returns whether the hash has a field that is not hidden.
  bool has_visible_field() const;

  // These four return nothing, or false, if the field is absent or hidden. The text that get() returns may lie in
  // `scratch`, this handle or the store, and is good until any of them changes.
  std::optional<Bytes> get(Bytes name, Buffer& scratch) const;
  bool visit_value(Bytes name, StoredTextVisitor visit) const;
  std::optional<size_t> value_size(Bytes name) const;
  std::optional<Deadline> deadline(Bytes name) const;

  void for_each(FieldVisitor visit) const;
  // Visits about `count` fields, and returns the next cursor, or 0 after the last. It gives the same guarantees as
  // Table::scan(). A row is visited whole, whatever the cursor.
  uint64_t scan(uint64_t cursor, size_t count, FieldVisitor visit) const;
  // Visits some fields in the order that is quickest, and returns the next cursor, or 0 after the last. The first
  // cursor is 0, and the hash must not change between calls.
  uint64_t visit_part(uint64_t cursor, FieldVisitor visit) const;
  // Visits one field, chosen at random. The hash must have a field that is not hidden.
  void visit_random(Random& random, FieldVisitor visit) const;

  // Sets a field, and returns whether it is new. `name` and `value` must not be views of this hash.
  bool set(Bytes name, Bytes value, Deadline deadline = kNoDeadline);
  // Sets a field's deadline, or removes it if given kNoDeadline. Does nothing if the field is absent.
  // Sets fields from alternating names and values, without deadlines. Returns how many of them are new.
  size_t set_all(std::span<const Bytes> pairs);
  void set_deadline(Bytes name, Deadline deadline);
  // Removes a field, and returns whether it was there.
  bool erase(Bytes name);

  // Returns a time that is no later than any field's deadline, or kNoDeadline if no field has one.
  Deadline earliest_deadline() const;
  // Removes a bounded number of expired fields, calling `before_removing` with the name of each. More may remain for as
  // long as earliest_deadline() is in the past.
  void expire_some(int64_t now_ms, NameVisitor before_removing);

  void discard();
  Cell duplicate() const;
  using Row::leave_key;
  using Row::outline;
  using Row::recode;
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  const HashTable& table() const;
  HashTable& edit_table() const;
  bool hides_fields() const { return storage_->fields_hidden_before_ms != 0; }
  bool is_hidden(Deadline deadline) const { return has_expired(deadline, storage_->fields_hidden_before_ms); }
  bool is_hidden(Bytes name) const { return hides_fields() && !deadline(name); }
  // Calls `visit_all` with a visitor that forwards to `visit` only the fields that are not hidden.
  template <class VisitAll>
  auto without_hidden(FieldVisitor visit, VisitAll visit_all) const;
  void become_table();
  void discard_if_empty();
};

}  // namespace sardine
