#pragma once

#include <utility>

#include "keyspace/database.h"

namespace sardine {

// Implements the part of Edit that does not depend on the value's type.
class KeyEdit {
 public:
  KeyEdit(const KeyEdit&) = delete;
  KeyEdit& operator=(const KeyEdit&) = delete;

  Bytes key() const { return key_.text; }
  Deadline deadline() const { return deadline_; }
  // Returns whether the key is sure to take no more memory with this deadline.
  bool has_room_for(Deadline deadline) const {
    return lookup_.found && database_.table().is_current(lookup_) && Table::has_room_for(lookup_, deadline);
  }
  void set_deadline(Deadline deadline) {
    deadline_ = deadline;
    written_back_ = false;
  }
  // Raises the event "new" now, for a key that is about to be made afresh, whether it exists or not.
  void announce_new() {
    existed_ = true;
    if (!is_dropped_) database_.notify(event::kNew, key_.text);
  }

 protected:
  KeyEdit(Database& database, Bytes key)
      : database_(database),
        key_(database.hash(key)),
        lookup_(database.find_to_change(key_)),
        deadline_(lookup_.deadline),
        existed_(lookup_.found) {
    if (existed_) database.note_use(key_);
  }
  ~KeyEdit() = default;

  template <class T>
  T open() {
    T value = database_.checked<T>(lookup_, key_.text);
    is_dropped_ = database_.context_->refusal.is_pending();
    return value;
  }

  // Stores the cell and the deadline, or erases the key if the cell is empty. It does nothing if `written_back_` is
  // set.
  void write_back(Bytes cell) {
    if (written_back_) return;
    written_back_ = true;
    Table& table = database_.table();
    if (!table.is_current(lookup_)) lookup_ = table.find(key_);
    if (cell.empty()) {
      deadline_ = kNoDeadline;
      if (lookup_.found) {
        if (database_.forgets_uses()) database_.forget_use(key_);
        table.erase(key_, lookup_);
        database_.count_removed(key_.text);
      }
    } else if (cell != lookup_.value() || deadline_ != lookup_.deadline) {
      if (!lookup_.found) {
        database_.note_creation(key_);
        database_.count_added(key_.text);
      }
      table.put(key_, lookup_, cell, deadline_);
    }
    database_.track_fields(key_, cell);
    if (database_.stamps_uses() && !cell.empty() && !stamped_) {
      stamped_ = true;
      database_.stamp_use(key_, table.find(key_));
    }
  }

  // Counts the write, and tells watchers, the key listener and blocked clients.
  void announce(const Value& value, const Event& event, size_t changes) {
    database_.context_->note_write(changes);
    database_.watches_.touch(key_.text);
    if (database_.context_->listener != nullptr) tell_listener(value, event);
    if (Waiters& waiters = database_.context_->waiters; !waiters.empty()) {
      waiters.signal_change(database_.index_, value ? std::optional(value.type()) : std::nullopt, key_.text);
    }
  }

  void announce_unwatched(const Event& event, size_t changes) {
    database_.context_->note_write(changes);
    if (event.event_class != EventClass::kUnpublished) database_.notify(event, key_.text);
  }

  bool is_dropped_ = false;   // The command had been refused when the edit began, so nothing is stored or announced.
  bool written_back_ = true;  // The table already has the current value and deadline.

 private:
  void tell_listener(const Value& value, const Event& event) {
    if (value && !existed_) {
      existed_ = true;
      database_.notify(event::kNew, key_.text);
    }
    database_.notify(event, key_.text);
    const bool was_emptied = !value && !event.removes_key;
    if (was_emptied) database_.notify(event::kDel, key_.text);
  }

  Database& database_;
  HashedKey key_;
  Table::Lookup lookup_;
  Deadline deadline_;
  bool existed_;          // The key existed when the edit began, or "new" has been raised for it since.
  bool stamped_ = false;  // This edit has already stamped the key.
};

// Provides the only way to write a key. It stores the value back when the edit ends, and removes the key if the value
// has become absent. Call changed() after a write that clients can observe.
template <class T>
class Edit : public KeyEdit {
 public:
  Edit(Database& database, Bytes key) : KeyEdit(database, key), value_(open<T>()) {}
  ~Edit() {
    if (!is_dropped_) {
      write_back(value_.cell());
    } else if (value_) {
      value_.discard();
    }
  }

  // Returns whether the value is present.
  explicit operator bool() const { return static_cast<bool>(value_); }
  T* operator->() { return &**this; }
  T& operator*() {
    written_back_ = false;
    return value_;
  }

  // Stores the value now, and tells watchers, blocked clients and the key listener. `event` is for keyspace
  // notifications. This also raises "new" for a key that was created, and "del" for a collection that was emptied.
  // `changes` is added to INFO's count of changes.
  void changed(const Event& event, size_t changes = 1) {
    if (is_dropped_) return;
    write_back(value_.cell());
    announce(value_, event, changes);
  }
  // Stores the value now and publishes the event, but does not tell watchers or blocked clients. Use it for changes
  // that Redis hides from them, such as those to a stream's groups.
  void changed_unwatched(const Event& event, size_t changes = 1) {
    if (is_dropped_) return;
    write_back(value_.cell());
    announce_unwatched(event, changes);
  }

 private:
  T value_;
};

template <class T>
Edit<T> Database::edit(Bytes key) {
  return {*this, key};
}

}  // namespace sardine
