#pragma once

#include "store/table/table.h"
#include "types/hash/field.h"
#include "types/string/string.h"

namespace sardine {

// Holds the large form of a Hash. It is a Table, like a database's, that maps names to String cells. A
// value may repeat its name.
class HashTable {
 public:
  static constexpr Type kType = Type::kHash;

  explicit HashTable(Storage& storage) : table_(storage) {}

  const Table& table() const { return table_; }
  Table::Lookup find(Bytes name) const { return table_.find(storage().hash(name)); }
  // Calls `visit` with the field that an item of table() holds.
  void visit_item(const Table::Item& item, FieldVisitor visit) const {
    visit_named_cell(storage(), item.key, item.value, item.deadline, visit);
  }

  // These four behave like the Hash functions with the same names. `key` is the hash's key.
  bool set(Bytes name, Bytes value, Deadline deadline, Bytes key);
  void set_deadline(Bytes name, Deadline deadline);
  bool erase(Bytes name);
  void expire_some(int64_t now_ms, NameVisitor before_removing);

  // Returns the number of expired fields. The count is cached until the table changes or another field expires.
  size_t count_expired(int64_t now_ms);

  // object.h describes these four functions.
  HashTable clone() const;
  size_t memory_bytes(Sizing sizing) const { return table_.memory_bytes(sizing) + value_bytes(sizing); }
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

 private:
  Storage& storage() const { return table_.storage(); }
  // `key` and `name` are needed only to read or write the text.
  String string(Bytes cell, Bytes key = {}, Bytes name = {}) const { return {storage(), cell, key, name}; }
  // Returns the memory that the fields' values take outside their cells.
  size_t value_bytes(Sizing sizing) const;

  Table table_;
  // These hold count_expired()'s cached result, and the time and the table's version at which it was counted.
  Table::ExpiredCount expired_;
  int64_t expired_counted_at_ms_ = 0;
  uint64_t expired_counted_version_ = 0;
};

}  // namespace sardine
