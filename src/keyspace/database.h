#pragma once

#include <memory>

#include "keyspace/database_context.h"
#include "keyspace/watches.h"
#include "store/table/prefetched_keys.h"
#include "store/table/table.h"
#include "types/any.h"

namespace sardine {

inline constexpr const char* kWrongType = "WRONGTYPE Operation against a key holding the wrong kind of value";
[[noreturn]] void throw_wrong_type();

template <class T>
class Edit;

// Holds the keys of one numbered database. An expired key or field is removed or hidden when its key is looked up, so
// commands never see one. While the running command has a Refusal pending, every key seems absent, and edits are
// dropped.
class Database {
 public:
  Database(DatabaseContext& context, size_t index);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  size_t index() const { return index_; }
  // Returns a number that tells this database's keys from the others', and moves with them in a swap.
  size_t contents_id() const { return contents_id_; }

  // Returns how many keys there are. It counts those that have expired and are not yet removed.
  size_t size() const { return table_.size() - (context_->slots ? context_->slots->dropped_key_count() : 0); }

  // Returns the key's value for reading, and counts a use and a hit or miss. The value is absent if the key is. It
  // raises WRONGTYPE if the key holds another type.
  template <class T>
  T find(Bytes key) {
    const HashedKey hashed = hash(key);
    const Table::Lookup lookup = find_live(hashed);
    count_read(key, lookup.found);
    if (lookup.found) note_use(hashed);
    T value = checked<T>(lookup, key);
    if (stamps_uses() && value) stamp_read(hashed, lookup);
    return value;
  }

  // Opens a key for writing, whether it exists or not. It raises WRONGTYPE if it holds another type. The caller must
  // include keyspace/edit.h, and must never hold two edits of one key.
  template <class T>
  Edit<T> edit(Bytes key);

  // Calls `visit(key)` for each, having prefetched it.
  template <class Visitor>
  void for_each_key(std::span<const Bytes> keys, Prefetch::Purpose purpose, Visitor visit) {
    for_each_prefetched(table_, keys, 1, purpose, &context_->locality, [&](size_t index) { visit(keys[index]); });
  }

  // Describes a key for commands that look at it without using it.
  struct Inspection {
    Any value;
    Deadline deadline;
    size_t entry_bytes;  // This is the memory that the key takes in its page.
    uint8_t stamp;
  };
  // Looks a key up and counts a hit or miss, but leaves the key as idle as it was.
  Inspection inspect(Bytes key);
  // Returns how long ago the key was last used, or nothing if that time is not known to within 20%. The key must exist.
  std::optional<int64_t> idle_seconds(Bytes key) const;
  // These set a key's idle time and its frequency of use. Each has an effect only where that figure is tracked.
  void set_idle_seconds(Bytes key, int64_t seconds);
  void set_frequency(Bytes key, unsigned count);
  // Neither of these counts as a read or a use. peek() returns the key's value, of whatever type.
  void remove_if_expired(Bytes key) { find_live(hash(key)); }
  Any peek(Bytes key) { return checked<Any>(find_live(hash(key)), key); }

  // A callback of this type must not change the database.
  using KeyVisitor = FunctionRef<void(Bytes key, const Any& value)>;
  // Visits about `count` keys from `cursor` on, and returns the next cursor, which is 0 at the end. It skips expired
  // keys.
  uint64_t scan(uint64_t cursor, size_t count, KeyVisitor visit);
  // Returns a random key that has not expired, or nothing if it finds none. It may remove expired keys on the way.
  std::optional<std::string> random_key(Random& random);

  // Removes the key, and reports it as evicted. `lookup` must be the table's current lookup of that key.
  void evict(const HashedKey& key, const Table::Lookup& lookup);

  // Adds a key that is being loaded, without events or effects, and takes ownership of its value. If the key already
  // exists, it frees the value and returns false.
  bool insert_loaded(Bytes key, Bytes cell, Deadline deadline);
  // Returns how many hashes have a field with a deadline.
  size_t field_deadline_count() const { return field_deadlines_.size(); }
  bool has_field_deadlines() const { return field_deadlines_.size() > 0; }

  // Removes all the keys at once. Housekeeping frees their memory later, in slices.
  void flush();
  // Exchanges keys with another database. Watches and blocked clients stay with their database's number.
  void swap_contents(Database& other);

  // Removes one page's keys that are in these slots. It takes and returns a cursor as Table::scan() does.
  uint64_t remove_in_slots(uint64_t cursor, const SlotSet& slots);
  // Removes all the keys that are in these slots, however long that takes.
  void remove_all_in_slots(const SlotSet& slots);
  // Returns whether the key is in a slot that has been dropped.
  bool is_dropped(Bytes key) const {
    return context_->is_dropping_slots() && context_->slots->dropped().contains(slot_of(key));
  }

  // Removes about a page of expired keys, and some expired fields of one hash. Returns false if there was nothing to
  // do.
  bool expire_some();
  Table& table() { return table_; }
  Watches& watches() { return watches_; }

 private:
  friend class KeyEdit;

  HashedKey hash(Bytes key) const { return context_->storage.hash(key); }

  enum class Purpose : uint8_t { kRead, kChange };
  // Looks the key up, after removing or hiding whatever of it has expired.
  Table::Lookup find_live(const HashedKey& key, Purpose purpose = Purpose::kRead) {
    Table::Lookup lookup = table_.find(key);
    if (context_->refusal.is_pending()) [[unlikely]] {
      lookup = {};
    } else if (has_expired(lookup.deadline) || has_expired_fields(key))
      lookup = clear_expired(key, lookup, purpose);
    return lookup;
  }
  // Removes the expired key or its expired fields, and returns a new lookup. For a read, it only hides them while
  // `keeps_expired` is set, and also hides the fields that are too many to remove at once.
  Table::Lookup clear_expired(const HashedKey& key, const Table::Lookup& lookup, Purpose purpose);
  Table::Lookup find_to_change(const HashedKey& key) { return find_live(key, Purpose::kChange); }

  // Returns the value that was looked up, as a T. It raises WRONGTYPE if the key holds another type.
  template <class T>
  T checked(const Table::Lookup& lookup, Bytes key) const {
    T value(context_->storage, lookup.value(), key);
    if (lookup.found && !T::accepts(value.type())) [[unlikely]] {
      raise_wrong_type();
      value = T(context_->storage, {}, key);
    }
    context_->refusal.note_key_opened();
    return value;
  }
  void raise_wrong_type() const;

  bool has_expired(Deadline deadline) const { return deadline != kNoDeadline && deadline < context_->now.expiry_ms(); }
  void notify(const Event& event, Bytes key) const {
    if (context_->listener != nullptr) context_->listener->on_event(index_, event, key);
  }
  void count_read(Bytes key, bool found) {
    if (found) {
      ++context_->stats.keyspace_hits;
    } else if (!context_->refusal.is_pending()) {
      ++context_->stats.keyspace_misses;
      notify(event::kKeymiss, key);
    }
  }
  // Returns a hash that tells the key apart from the other members of its run, and from keys of the same name in other
  // databases.
  uint64_t identity_of(const HashedKey& key) const {
    constexpr uint64_t kOddConstant = 0x9E37'79B9'7F4A'7C15;
    return key.hash + (contents_id_ * RunPlace::kMaxMembers + key.place.member()) * kOddConstant;
  }
  void note_use(const HashedKey& key) {
    if (context_->notes_use) note_creation(key);
  }
  // Records that a key is new. Even a client with NO-TOUCH does this for the keys that it creates.
  void note_creation(const HashedKey& key) {
    context_->uses.has_been_used = true;
    if (!context_->notes_use) context_->uses.stamps_every_use = false;
    context_->uses.recent.note(identity_of(key), static_cast<uint32_t>(context_->now.recent_ms() / 1000));
  }
  // Returns whether removed keys are dropped from RecentUses. In a small database, they must not crowd out the idle
  // keys that remain.
  bool forgets_uses() const { return table_.size() < RecentUses::kCapacity; }
  void forget_use(const HashedKey& key) { context_->uses.recent.forget(identity_of(key)); }
  void set_stamp(const HashedKey& key, const Table::Lookup& lookup, uint8_t stamp);
  // Stamps a key that has been read. While memory is full, a key that has no stamp gets none.
  void stamp_read(const HashedKey& key, const Table::Lookup& lookup);
  // Returns whether the running command should stamp the keys that it uses.
  bool stamps_uses() const { return context_->uses.mode() != UseTracker::Mode::kOff && context_->notes_use; }
  void stamp_use(const HashedKey& key, const Table::Lookup& lookup);
  // Call these whenever a key is added to the table or erased from it.
  void count_added(Bytes key) {
    if (context_->slots) context_->slots->note_added(key);
  }
  void count_removed(Bytes key) {
    if (context_->slots) context_->slots->note_removed(key);
  }
  bool is_visible(const Table::Item& item) const { return !has_expired(item.deadline) && !is_dropped(item.key); }
  bool contains(Bytes key) const { return table_.find(hash(key)).found; }
  // These free the value and report the key's removal, but leave it to the caller to erase the key from the table.
  void drop(Bytes key, Bytes value, const Event& event);
  void expire_key(Bytes key, Bytes value);

  bool has_expired_fields(const HashedKey& key) const {
    return field_deadlines_.size() > 0 && has_expired(field_deadlines_.find(key).deadline);
  }
  // Removes some of a hash's expired fields, and returns whether more remain.
  bool expire_fields(const HashedKey& key);
  // Keeps `field_deadlines_` up to date. Call it whenever a key's value changes. `cell` is empty if the key is gone.
  void track_fields(const HashedKey& key, Bytes cell) {
    if (field_deadlines_.size() > 0 || (!cell.empty() && lead::of(cell) >= lead::kHash)) {
      track_field_deadline(key, cell);
    }
  }
  // Updates the key's entry in `field_deadlines_`, and returns its earliest field's deadline, or kNoDeadline.
  Deadline track_field_deadline(const HashedKey& key, Bytes cell);
  // Leaves the table empty, and hands its contents to housekeeping to be freed.
  void dispose(Table& table);

  DatabaseContext* context_;
  size_t index_;
  size_t contents_id_;
  Table table_;
  // This lists the hashes whose fields have deadlines. Each entry's deadline is that of the hash's earliest field.
  Table field_deadlines_;
  Watches watches_;
};

}  // namespace sardine
