#pragma once

#include "store/table.h"
#include "types/hash/field.h"
#include "types/string.h"

namespace sardine {

// The large form of a Hash: a Table like a database's, from names to Strings' cells.
class HashTable {
 public:
  static constexpr Type kType = Type::kHash;

  explicit HashTable(Storage& storage) : table_(storage) {}

  const Table& table() const { return table_; }
  Table::Lookup find(Bytes name) const { return table_.find(storage().hash(name)); }
  void visit_item(const Table::Item& item, FieldVisitor visit) const;

  // As in Hash.
  bool set(Bytes name, Bytes value, Deadline deadline, Bytes key);
  void set_deadline(Bytes name, Deadline deadline);
  bool erase(Bytes name);
  void expire_some(int64_t now_ms, NameVisitor before_removing);

  // The count is remembered until the table changes or another field dies.
  size_t count_dead(int64_t now_ms);

  HashTable clone() const;
  size_t memory_bytes(Sizing sizing) const { return table_.memory_bytes(sizing) + value_bytes(sizing); }
  uint64_t recode(uint64_t cursor, Bytes key);
  bool free_some();

 private:
  Storage& storage() const { return table_.storage(); }
  String string(Bytes cell, Bytes key = {}) const { return {storage(), cell, key}; }
  size_t value_bytes(Sizing sizing) const;

  Table table_;
  Table::DeadCount dead_;
  int64_t dead_counted_at_ms_ = 0;
  uint64_t dead_counted_version_ = 0;
};

}  // namespace sardine
