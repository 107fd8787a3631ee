#include "types/hash/hash_table.h"

namespace sardine {

bool HashTable::set(Bytes name, Bytes value, Deadline deadline, Bytes key) {
  const HashedKey hashed = storage().hash(name);
  const Table::Lookup old = table_.find(hashed);
  String stored = string(old.value(), key, name);
  stored.assign(value);
  table_.put(hashed, old, stored.cell(), deadline == kKeepDeadline ? old.deadline : deadline);
  return !old.found;
}

void HashTable::set_deadline(Bytes name, Deadline deadline) {
  const HashedKey hashed = storage().hash(name);
  if (const Table::Lookup old = table_.find(hashed); old.found) {
    table_.put(hashed, old, Cell(old.value()).view(), deadline);
  }
}

bool HashTable::erase(Bytes name) {
  const HashedKey hashed = storage().hash(name);
  const Table::Lookup old = table_.find(hashed);
  if (!old.found) return false;
  string(old.value()).discard();
  table_.erase(hashed, old);
  return true;
}

void HashTable::expire_some(int64_t now_ms, NameVisitor before_removing) {
  table_.expire_some(now_ms, [&](const Table::Item& item) {
    before_removing(item.key);
    string(item.value).discard();
  });
}

size_t HashTable::count_expired(int64_t now_ms) {
  if (expired_counted_version_ != table_.version() || now_ms < expired_counted_at_ms_ || now_ms > expired_.good_until) {
    expired_ = table_.count_expired(now_ms);
    expired_counted_at_ms_ = now_ms;
    expired_counted_version_ = table_.version();
  }
  return expired_.count;
}

HashTable HashTable::clone() const {
  HashTable copy(storage());
  table_.for_each([&](const Table::Item& item) {
    const HashedKey name = storage().hash(item.key);
    copy.table_.put(name, copy.table_.find(name), string(item.value).duplicate().view(), item.deadline);
  });
  return copy;
}

size_t HashTable::value_bytes(Sizing sizing) const {
  constexpr size_t kSampledFields = 4096;
  size_t fields = 0;
  size_t bytes = 0;
  uint64_t cursor = 0;
  do {
    cursor = table_.scan(cursor, [&](const Table::Item& item) {
      ++fields;
      bytes += string(item.value).memory_bytes();
    });
  } while (cursor != 0 && (sizing == Sizing::kExact || fields < kSampledFields));
  return fields == 0 ? 0 : bytes * table_.size() / fields;
}

uint64_t HashTable::recode(uint64_t cursor, Bytes key) {
  const bool has_values = storage().codec.pass_has_values_of(key);
  return table_.recode(
      cursor, [&](Bytes) { return has_values; },
      [&](const Table::Item& item, Cell& better) {
        String value = string(item.value, key, item.key);
        if (!value.recode()) return false;
        better.assign(value.cell());
        return true;
      });
}

bool HashTable::free_some() {
  return table_.free_some([&](Bytes value) { string(value).discard(); });
}

}  // namespace sardine
