#include "engine/database.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace sardine {
namespace {

// With this many dead draws in a row, most keys are dead, and removing a page of them at a time is quicker.
constexpr int kDrawsBeforeExpiring = 16;

class FlushedTable final : public Disposable {
 public:
  FlushedTable(Storage& storage, std::unique_ptr<Table> table) : storage_(&storage), table_(std::move(table)) {}
  FlushedTable(const FlushedTable&) = delete;
  FlushedTable& operator=(const FlushedTable&) = delete;
  ~FlushedTable() override {
    while (shed()) {
    }
  }

  bool shed() override {
    return table_->shed([&](Bytes value) { Any(*storage_, value, {}).discard(); });
  }

 private:
  Storage* storage_;
  std::unique_ptr<Table> table_;
};

}  // namespace

void throw_wrong_type() { throw CommandError("WRONGTYPE Operation against a key holding the wrong kind of value"); }

Database::Database(DatabaseContext& context, size_t index)
    : context_(&context), index_(index), table_(std::make_unique<Table>(context.storage)) {}

Database::~Database() { const FlushedTable freed_now(context_->storage, std::move(table_)); }

Database::Inspection Database::inspect(Bytes key) {
  const HashedKey hashed = hash(key);
  const Table::Lookup lookup = find_live(hashed);
  ++(lookup.found ? context_->stats.keyspace_hits : context_->stats.keyspace_misses);
  return {.value = checked<Any>(lookup, key),
          .deadline = lookup.deadline,
          .entry_bytes = lookup.found ? table_->footprint(lookup) : 0,
          .idle_seconds = std::max<int64_t>(0, context_->now.recent_ms() / 1000 - last_used(hashed))};
}

uint64_t Database::scan(uint64_t cursor, KeyVisitor visit) {
  return table_->scan(cursor, [&](const Table::Item& item) {
    if (!has_died(item.deadline)) visit(item.key, Any(context_->storage, item.value, item.key));
  });
}

std::optional<std::string> Database::random_key(Random& random) {
  std::optional<std::string> key;
  for (int draws = 1; !key && table_->size() > 0; ++draws) {
    table_->visit_random(random, [&](const Table::Item& item) {
      if (!has_died(item.deadline)) key = item.key;
    });
    if (draws >= kDrawsBeforeExpiring) expire_some();
  }
  return key;
}

void Database::flush() {
  watches_.touch_if([&](Bytes key) { return contains(key); });
  context_->stats.changes += table_->size();
  auto flushed = std::exchange(table_, std::make_unique<Table>(context_->storage));
  context_->storage.disposal.add(std::make_unique<FlushedTable>(context_->storage, std::move(flushed)));
}

void Database::swap_contents(Database& other) {
  if (this == &other) return;
  for (Database* side : {this, &other}) {
    context_->waiters.signal_all(side->index_);
    side->watches_.touch_if([&](Bytes key) {
      return std::ranges::any_of(std::array{this, &other}, [&](const Database* holder) {
        const Table::Lookup lookup = holder->table_->find(hash(key));
        return lookup.found && (holder == side || !has_died(lookup.deadline));
      });
    });
  }
  ++context_->stats.changes;
  table_.swap(other.table_);
}

bool Database::expire_some() {
  return table_->deadline_count() > 0 &&
         table_->expire_some(context_->now.unix_ms(), [&](const Table::Item& item) { bury(item.key, item.value); });
}

void Database::bury(Bytes key, Bytes value) {
  Any(context_->storage, value, key).discard();
  ++context_->stats.expired_keys;
  watches_.touch(key);
}

}  // namespace sardine
