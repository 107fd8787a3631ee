#include "keyspace/database.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "types/hash/hash.h"

namespace sardine {
namespace {

// After this many expired draws in a row, most keys must have expired, and removing them a page at a time is quicker.
constexpr int kDrawsBeforeExpiring = 16;
constexpr int kMaxDrawsOnAReplica = 1000;
constexpr size_t kFieldsExpiredAtOnce = 4096;

// One hash may have a whole row of expired fields to remove, so a step takes only one hash.
constexpr size_t kOneKey = 1;

struct FlushedTable {
  bool free_some() {
    return table.free_some([&](Bytes value) { Any(table.storage(), value, {}).discard(); });
  }

  Table table;
};

}  // namespace

void throw_wrong_type() { throw CommandError(kWrongType); }

void Database::raise_wrong_type() const { context_->refusal.raise(kWrongType); }

Database::Database(DatabaseContext& context, size_t index)
    : context_(&context),
      index_(index),
      contents_id_(index),
      table_(context.storage),
      field_deadlines_(context.storage) {}

Database::Inspection Database::inspect(Bytes key) {
  const HashedKey hashed = hash(key);
  const Table::Lookup lookup = find_live(hashed);
  count_read(key, lookup.found);
  return {.value = checked<Any>(lookup, key),
          .deadline = lookup.deadline,
          .entry_bytes = lookup.found ? Table::footprint(lookup) : 0,
          .stamp = lookup.stamp};
}

std::optional<int64_t> Database::idle_seconds(Bytes key) const {
  const UseTracker& uses = context_->uses;
  const HashedKey hashed = hash(key);
  const int64_t now_ms = context_->now.recent_ms();
  const auto second = uses.recent.second_of(identity_of(hashed));
  if (second > 0U) return std::max<int64_t>(now_ms / 1000 - *second, 0);

  const uint8_t stamp = table_.find(hashed).stamp;
  const bool is_stamped = uses.mode() == UseTracker::Mode::kRecency && stamp != 0;
  std::optional<int64_t> idle_ms = is_stamped ? uses.recency.idle_ms(stamp, now_ms) : std::nullopt;
  const bool is_unused = second == 0U || (stamp == 0 && uses.stamps_every_use);
  if (!idle_ms && is_unused) idle_ms = std::max<int64_t>(now_ms - uses.loaded_ms, 0);
  return idle_ms ? std::optional(*idle_ms / 1000) : std::nullopt;
}

void Database::set_idle_seconds(Bytes key, int64_t seconds) {
  UseTracker& uses = context_->uses;
  const HashedKey hashed = hash(key);
  const int64_t now_ms = context_->now.recent_ms();
  const int64_t used_ms = now_ms - std::min(seconds, now_ms / 1000 - 1) * 1000;
  uses.recent.note(identity_of(hashed), static_cast<uint32_t>(used_ms / 1000));
  if (uses.mode() == UseTracker::Mode::kRecency) {
    set_stamp(hashed, table_.find(hashed), uses.recency.stamp_at(used_ms, now_ms));
  }
}

void Database::set_frequency(Bytes key, unsigned count) {
  const HashedKey hashed = hash(key);
  if (context_->uses.mode() == UseTracker::Mode::kFrequency) {
    set_stamp(hashed, table_.find(hashed), context_->uses.frequency.stamp_for(count));
  }
}

Table::Lookup Database::clear_expired(const HashedKey& key, const Table::Lookup& lookup, Purpose purpose) {
  // The primary may yet say that a key or a field was saved in time, so a replica must not lose it.
  const bool may_remove = purpose == Purpose::kChange || !context_->keeps_expired;
  if (has_expired(lookup.deadline)) {
    if (!may_remove) return {};
    expire_key(key.text, lookup.value());
    table_.erase(key, lookup);
    return table_.find(key);
  }

  // About a millisecond of work goes to removing expired fields, which is usually enough for all. A read hides the
  // rest.
  const uint64_t end = context_->stats.expired_subkeys + kFieldsExpiredAtOnce;
  while (may_remove && context_->stats.expired_subkeys < end) {
    if (!expire_fields(key)) return table_.find(key);
  }
  const Table::Lookup left = table_.find(key);
  const Hash fields(context_->storage, left.value(), key.text);
  context_->storage.fields_hidden_before_ms = 0;
  const size_t field_count = fields.size();
  context_->storage.fields_hidden_before_ms = context_->now.unix_ms();
  const bool has_fields_left = fields.has_visible_field();
  if (!has_fields_left && !may_remove) return {};
  if (!has_fields_left) {
    context_->stats.expired_subkeys += field_count;
    notify(event::kHexpired, key.text);
    drop(key.text, left.value(), event::kDel);
    table_.erase(key, left);
  }
  while (has_fields_left && purpose == Purpose::kChange && expire_fields(key)) {
  }
  return table_.find(key);
}

uint64_t Database::scan(uint64_t cursor, size_t count, KeyVisitor visit) {
  return table_.scan_some(cursor, count, [&](const Table::Item& item) {
    if (is_visible(item)) visit(item.key, Any(context_->storage, item.value, item.key));
  });
}

std::optional<std::string> Database::random_key(Random& random) {
  std::optional<std::string> key;
  for (int draws = 1; !key && size() > 0; ++draws) {
    table_.visit_random(random, [&](const Table::Item& item) {
      if (is_visible(item)) key = item.key;
    });
    if (context_->keeps_expired && draws > kMaxDrawsOnAReplica) break;
    if (draws >= kDrawsBeforeExpiring) expire_some();
  }
  return key;
}

bool Database::insert_loaded(Bytes key, Bytes cell, Deadline deadline) {
  const HashedKey hashed = context_->storage.hash(key);
  const Table::Lookup lookup = table_.find(hashed);
  if (lookup.found) {
    Any(context_->storage, cell, key).discard();
    return false;
  }
  table_.put(hashed, lookup, cell, deadline);
  count_added(key);
  track_fields(hashed, cell);
  return true;
}

void Database::flush() {
  watches_.touch_if([&](Bytes key) { return contains(key); });
  context_->waiters.signal_all(index_);
  if (context_->listener != nullptr) context_->listener->on_flush();
  if (table_.size() > 0) context_->note_write(table_.size());
  dispose(table_);
  dispose(field_deadlines_);
  if (context_->slots) context_->slots->clear();
}

void Database::dispose(Table& table) {
  context_->storage.disposal.add(FlushedTable{table});
  table = Table(context_->storage);
}

void Database::swap_contents(Database& other) {
  if (this == &other) return;
  for (Database* side : {this, &other}) {
    context_->waiters.signal_all(side->index_);
    side->watches_.touch_if([&](Bytes key) {
      return std::ranges::any_of(std::array{this, &other}, [&](const Database* holder) {
        const Table::Lookup lookup = holder->table_.find(hash(key));
        return lookup.found && (holder == side || !has_expired(lookup.deadline));
      });
    });
  }
  if (context_->listener != nullptr) context_->listener->on_flush();
  context_->note_write();
  context_->uses.may_have_missed_keys = true;
  std::swap(contents_id_, other.contents_id_);
  std::swap(table_, other.table_);
  std::swap(field_deadlines_, other.field_deadlines_);
}

uint64_t Database::remove_in_slots(uint64_t cursor, const SlotSet& slots) {
  std::vector<std::string> keys;
  cursor = table_.scan(cursor, [&](const Table::Item& item) {
    if (slots.contains(slot_of(item.key))) keys.emplace_back(item.key);
  });
  for (const std::string& key : keys) {
    const HashedKey hashed = hash(key);
    const Table::Lookup lookup = table_.find(hashed);
    drop(key, lookup.value(), event::kSlotLost);
    table_.erase(hashed, lookup);
  }
  context_->changes += keys.size();
  return cursor;
}

void Database::remove_all_in_slots(const SlotSet& slots) {
  uint64_t cursor = 0;
  do {
    cursor = remove_in_slots(cursor, slots);
  } while (cursor != 0);
}

bool Database::expire_some() {
  if (context_->keeps_expired || (table_.deadline_count() == 0 && field_deadlines_.size() == 0)) return false;
  const int64_t now_ms = context_->now.unix_ms();
  const bool keys_were_due =
      table_.expire_some(now_ms, [&](const Table::Item& item) { expire_key(item.key, item.value); });
  std::vector<std::string> hashes;
  const bool fields_were_due =
      field_deadlines_.expire_some(now_ms, [&](const Table::Item& item) { hashes.emplace_back(item.key); }, kOneKey);
  for (const std::string& key : hashes) expire_fields(hash(key));
  return keys_were_due || fields_were_due;
}

bool Database::expire_fields(const HashedKey& key) {
  const Table::Lookup lookup = table_.find(key);
  Hash fields(context_->storage, lookup.value(), key.text);
  size_t expired = 0;
  fields.expire_some(context_->now.unix_ms(), [&](Bytes name) {
    context_->effects.record(index_, {"HDEL", key.text, name});
    ++expired;
  });
  if (expired > 0) {
    if (fields) {
      table_.put(key, lookup, fields.cell(), lookup.deadline);
    } else {
      table_.erase(key, lookup);
      count_removed(key.text);
    }
    context_->stats.expired_subkeys += expired;
    watches_.touch(key.text);
    notify(event::kHexpired, key.text);
    if (!fields) notify(event::kDel, key.text);
  }
  return has_expired(track_field_deadline(key, fields.cell()));
}

Deadline Database::track_field_deadline(const HashedKey& key, Bytes cell) {
  const Hash value(context_->storage, cell, key.text);
  const Deadline earliest = value && value.type() == Type::kHash ? value.earliest_deadline() : kNoDeadline;
  if (earliest == kNoDeadline && field_deadlines_.size() == 0) return earliest;
  if (earliest != kNoDeadline) ++context_->effects.field_deadline_writes;
  if (const Table::Lookup tracked = field_deadlines_.find(key); earliest != tracked.deadline) {
    if (earliest == kNoDeadline) {
      field_deadlines_.erase(key, tracked);
    } else {
      field_deadlines_.put(key, tracked, {}, earliest);
    }
  }
  return earliest;
}

void Database::stamp_use(const HashedKey& key, const Table::Lookup& lookup) {
  const size_t key_count = std::max(table_.size(), context_->recent_key_count);
  set_stamp(key, lookup, context_->uses.after_use(lookup.stamp, key_count, context_->now.recent_ms()));
}

void Database::stamp_read(const HashedKey& key, const Table::Lookup& lookup) {
  if (lookup.stamp != 0 || context_->reads_add_stamps) return stamp_use(key, lookup);
  context_->uses.stamps_every_use = false;
}

void Database::set_stamp(const HashedKey& key, const Table::Lookup& lookup, uint8_t stamp) {
  if (stamp == 0) context_->uses.stamps_every_use = false;
  table_.set_stamp(key, lookup, stamp);
}

void Database::evict(const HashedKey& key, const Table::Lookup& lookup) {
  drop(key.text, lookup.value(), event::kEvicted);
  table_.erase(key, lookup);
  ++context_->stats.evicted_keys;
}

void Database::expire_key(Bytes key, Bytes value) {
  drop(key, value, event::kExpired);
  ++context_->stats.expired_keys;
}

void Database::drop(Bytes key, Bytes value, const Event& event) {
  Any(context_->storage, value, key).discard();
  count_removed(key);
  if (forgets_uses()) forget_use(hash(key));
  if (field_deadlines_.size() > 0) track_field_deadline(hash(key), {});
  watches_.touch(key);
  context_->waiters.signal_change(index_, std::nullopt, key);
  context_->effects.record(index_, {"DEL", key});
  notify(event, key);
}

}  // namespace sardine
