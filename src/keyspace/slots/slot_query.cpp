#include "keyspace/slots/slot_query.h"

namespace sardine {
namespace {

constexpr size_t kNamesPerStep = 64;
constexpr size_t kLeastBudgetBytes = size_t{256} * 1024;

}  // namespace

// The budget grows with the data, so that moving every slot takes about the same number of walks at any size.
size_t SlotQuery::budget_bytes() const {
  size_t bytes = std::max(keyspace_.storage.arena.used_bytes() / 16, keyspace_.databases[0].size() / 2);
  if (const int64_t limit = keyspace_.settings.maxmemory; limit > 0)
    bytes = std::min(bytes, static_cast<size_t>(limit) / 64);
  return std::max(bytes, kLeastBudgetBytes);
}

bool SlotQuery::step() {
  if (has_enough()) return false;
  SlotIndex& index = *keyspace_.slots;
  const Table& table = keyspace_.databases[0].table();
  SlotNames::List& list = index.open_names(slot_, budget_bytes());
  position_ = list.id == list_id_ ? std::max(position_, list.front) : list.front;
  list_id_ = list.id;
  if (position_ == list.end()) {
    index.names().walk_page(table, slot_);
    return true;
  }
  for (size_t read = 0; read < kNamesPerStep && position_ < list.end() && !has_enough(); ++read) {
    const bool is_first = position_ == list.front;
    ByteReader names(list.from(position_));
    const Bytes key = names.sized();
    position_ = list.end() - names.remaining().size();
    if (table.find(keyspace_.storage.hash(key)).found) {
      keys_.emplace(key);
    } else if (is_first) {
      list.front = position_;
    }
  }
  index.names().trim(list);
  return !has_enough();
}

}  // namespace sardine
