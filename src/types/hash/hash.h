#pragma once

#include "types/hash/numbered_row.h"
#include "types/hash/row.h"

namespace sardine {

class HashTable;

// This is a handle on a hash: named fields, each with a value and an optional deadline. The hash is stored as a Row
// until it has more fields than hash-max-listpack-entries, and as a HashTable from then on. If its names
// are numbered, it is a NumberedRow in place of a Row.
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

  // Calls `visit` with each name, having prefetched its field if the hash is large. `visit` must not change the hash.
  void for_each_name(std::span<const Bytes> names, NameVisitor visit) const;

  // Starts loading these fields, if the hash is too large to stay in the processor's cache.
  void prefetch(std::span<const Bytes> names) const;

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
  // Sets fields from alternating names and values, without deadlines. Returns how many of them are new.
  size_t set_all(std::span<const Bytes> pairs);
  // Sets a field's deadline, or removes it if given kNoDeadline. Does nothing if the field is absent.
  void set_deadline(Bytes name, Deadline deadline);
  // Returns whether set_deadline() is sure to take no more memory.
  bool has_room_for(Bytes name, Deadline deadline) const;
  // Removes a field, and returns whether it was there.
  bool erase(Bytes name);

  // Returns a time that is no later than any field's deadline, or kNoDeadline if no field has one.
  Deadline earliest_deadline() const;
  // Removes a bounded number of expired fields, calling `before_removing` with the name of each. More may remain for as
  // long as earliest_deadline() is in the past.
  void expire_some(int64_t now_ms, NameVisitor before_removing);

  void discard();
  Cell duplicate() const;
  void leave_key(Bytes old_key);
  void outline(Buffer& out) const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const;

 private:
  // An absent hash is a Row too.
  bool is_row() const { return !is_object() && !is_numbered(); }
  bool is_numbered() const { return !is_object() && NumberedRow::is_numbered(payload()); }
  // Returns a reader of the numbered row. The reference is good until the hash changes.
  const NumberedRow& numbered() const;
  // Returns a reader with which to make one change to the numbered row.
  NumberedRow edit_numbered();
  // Calls `use` with the field's cell and its deadline, unless it is absent or hidden, and returns whether it did. The
  // hash must not be a Row.
  template <class Use>
  bool use_cell(Bytes name, Use use) const;
  const HashTable& table() const;
  HashTable& edit_table() const;
  bool hides_fields() const { return storage_->fields_hidden_before_ms != 0; }
  bool is_hidden(Deadline deadline) const { return has_expired(deadline, storage_->fields_hidden_before_ms); }
  bool is_hidden(Bytes name) const { return hides_fields() && !deadline(name); }
  // Calls `visit_all` with a visitor that forwards to `visit` only the fields that are not hidden.
  template <class VisitAll>
  auto without_hidden(FieldVisitor visit, VisitAll visit_all) const;
  size_t max_row_fields() const { return static_cast<size_t>(storage_->settings().hash_max_listpack_entries); }
  // Visits the fields of a Row or a NumberedRow, hidden or not.
  void for_each_small(FieldVisitor visit) const;
  // Replaces the hash, which is absent or a Row, with a NumberedRow of these fields if they suit one. Returns whether
  // it did. If the hash `is_outgrowing` a Row, any number of fields is enough.
  bool try_numbering(std::span<const Bytes> names, NumberedRow::FieldSource fields, bool is_outgrowing);
  bool try_numbering_row(bool is_outgrowing);
  void become_row();
  void become_table();
  void discard_if_empty();

  mutable std::optional<NumberedRow> numbered_;
};

}  // namespace sardine
