#pragma once

#include <memory>

#include "engine/effects.h"
#include "engine/key_listener.h"
#include "engine/moment.h"
#include "engine/stats.h"
#include "engine/use_tracker.h"
#include "engine/waiters.h"
#include "engine/watches.h"
#include "store/table.h"
#include "types/any.h"

namespace sardine {

// What the databases of one engine share.
struct DatabaseContext {
  DatabaseContext(const StorageOptions& options, Clock& clock) : storage(options), now(clock) {}

  Storage storage;
  Moment now;
  Stats stats;
  UseTracker uses;
  size_t recent_key_count = 0;  // In all databases.
  Waiters waiters;
  Effects effects;
  KeyListener* listener = nullptr;  // None while nobody follows keys.

  // On a replica, and during a pause, nothing is evicted, and what has died is only hidden from reads.
  bool keeps_dead = false;
  // False while memory is spent, since a key's first stamp takes room.
  bool reads_add_stamps = true;
  // The running command's first key, if it was hashed for prefetching.
  const HashedKey* hashed_ahead = nullptr;
  // False while a client with NO-TOUCH runs a command.
  bool notes_use = true;
};

[[noreturn]] void throw_wrong_type();

template <class T>
class Edit;

// One numbered keyspace. A dead key or field is removed or hidden when its key is looked up, so commands never see one.
class Database {
 public:
  Database(DatabaseContext& context, size_t index);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  size_t index() const { return index_; }

  // For reading. The result is absent if the key is; another type throws WRONGTYPE.
  template <class T>
  T find(Bytes key) {
    const HashedKey hashed = hash(key);
    const Table::Lookup lookup = find_live(hashed);
    count_read(key, lookup.found);
    if (lookup.found) note_use(hashed);
    T value = checked<T>(lookup, key);
    if (stamps_uses() && lookup.found) stamp_read(hashed, lookup);
    return value;
  }

  // For writing, whether the key is there or not. Include engine/edit.h. Never hold two edits of one key.
  template <class T>
  Edit<T> edit(Bytes key);

  // For commands that look at a key without using it: it stays as idle as it was.
  struct Inspection {
    Any value;
    Deadline deadline;
    size_t entry_bytes;
    uint8_t stamp;
  };
  Inspection inspect(Bytes key);
  // For a key that is there. Returns nothing if the time is not known to within a fifth.
  std::optional<int64_t> idle_seconds(Bytes key) const;
  // These have an effect only where that is tracked.
  void set_idle_seconds(Bytes key, int64_t seconds);
  void set_frequency(Bytes key, unsigned count);
  // Neither of these counts as a read.
  void remove_if_dead(Bytes key) { find_live(hash(key)); }
  Any peek(Bytes key) { return checked<Any>(find_live(hash(key)), key); }

  // These skip dead keys. The visitor must not change the database.
  using KeyVisitor = FunctionRef<void(Bytes key, const Any& value)>;
  uint64_t scan(uint64_t cursor, size_t count, KeyVisitor visit);
  std::optional<std::string> random_key(Random& random);

  void evict(const HashedKey& key, const Table::Lookup& lookup);

  // For loading, which nobody observes. Takes over the value, and frees it and returns false if the key is taken.
  bool insert_loaded(Bytes key, Bytes cell, Deadline deadline);
  // How many hashes have any.
  size_t field_deadline_count() const { return field_deadlines_.size(); }
  bool has_field_deadlines() const { return field_deadlines_.size() > 0; }

  // The keys vanish at once, and their memory is freed in time slices.
  void flush();
  void swap_contents(Database& other);

  // Housekeeping, a page at a time. expire_some() returns false if there was nothing to do.
  bool expire_some();
  Table& table() { return table_; }
  Watches& watches() { return watches_; }

 private:
  friend class KeyEdit;

  HashedKey hash(Bytes key) const {
    const HashedKey* ahead = context_->hashed_ahead;
    const bool known = ahead != nullptr && ahead->text.data() == key.data() && ahead->text.size() == key.size();
    return known ? *ahead : context_->storage.hash(key);
  }

  enum class Purpose : uint8_t { kRead, kChange };
  Table::Lookup find_live(const HashedKey& key, Purpose purpose = Purpose::kRead) {
    const Table::Lookup lookup = table_.find(key);
    return has_died(lookup.deadline) || has_dead_fields(key) ? clear_dead(key, lookup, purpose) : lookup;
  }
  Table::Lookup clear_dead(const HashedKey& key, const Table::Lookup& lookup, Purpose purpose);
  Table::Lookup find_to_change(const HashedKey& key) { return find_live(key, Purpose::kChange); }

  template <class T>
  T checked(const Table::Lookup& lookup, Bytes key) const {
    T value(context_->storage, lookup.value, key);
    if (lookup.found && !T::accepts(value.type())) throw_wrong_type();
    return value;
  }

  bool has_died(Deadline deadline) const { return deadline != kNoDeadline && deadline < context_->now.expiry_ms(); }
  void notify(Bytes event, Bytes key) const {
    if (context_->listener != nullptr) context_->listener->on_event(index_, event, key);
  }
  void count_read(Bytes key, bool found) {
    ++(found ? context_->stats.keyspace_hits : context_->stats.keyspace_misses);
    if (!found) notify("keymiss", key);
  }
  // Tells the key from its run's other members, and from its namesakes in other databases.
  uint64_t identity_of(const HashedKey& key) const {
    constexpr uint64_t kOddConstant = 0x9E37'79B9'7F4A'7C15;
    return key.hash + (contents_id_ * RunPlace::kRunSize + key.place.member()) * kOddConstant;
  }
  void note_use(const HashedKey& key) {
    if (context_->notes_use) note_creation(key);
  }
  // Even a client with NO-TOUCH makes keys that are new.
  void note_creation(const HashedKey& key) {
    context_->uses.has_been_used = true;
    if (!context_->notes_use) context_->uses.stamps_every_use = false;
    context_->uses.recent.note(identity_of(key), static_cast<uint32_t>(context_->now.recent_ms() / 1000));
  }
  // In a small database, keys that have gone must not crowd out the idle ones that remain.
  bool forgets_uses() const { return table_.size() < RecentUses::kCapacity; }
  void forget_use(const HashedKey& key) { context_->uses.recent.forget(identity_of(key)); }
  void set_stamp(const HashedKey& key, const Table::Lookup& lookup, uint8_t stamp);
  void stamp_read(const HashedKey& key, const Table::Lookup& lookup);
  bool stamps_uses() const { return context_->uses.mode() != UseTracker::Mode::kOff && context_->notes_use; }
  void stamp_use(const HashedKey& key, const Table::Lookup& lookup);
  bool contains(Bytes key) const { return table_.find(hash(key)).found; }
  // These do all but erase the key from the table.
  void drop(Bytes key, Bytes value, Bytes event);
  void bury(Bytes key, Bytes value);

  bool has_dead_fields(const HashedKey& key) const {
    return field_deadlines_.size() > 0 && has_died(field_deadlines_.find(key).deadline);
  }
  // Removes some of a hash's dead fields, and returns whether more remain.
  bool expire_fields(const HashedKey& key);
  // Call whenever a key's value changes. `cell` is empty if the key is gone.
  void track_fields(const HashedKey& key, Bytes cell) {
    if (field_deadlines_.size() > 0 || (!cell.empty() && lead::of(cell) >= lead::kHash))
      track_field_deadline(key, cell);
  }
  Deadline track_field_deadline(const HashedKey& key, Bytes cell);
  void dispose(Table& table);

  DatabaseContext* context_;
  size_t index_;
  size_t contents_id_;  // It follows the keys when databases are swapped.
  Table table_;
  // The hashes whose fields have deadlines, each under the earliest.
  Table field_deadlines_;
  Watches watches_;
};

}  // namespace sardine
