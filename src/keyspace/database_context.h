#pragma once

#include "keyspace/effects.h"
#include "keyspace/frozen_clock.h"
#include "keyspace/key_listener.h"
#include "keyspace/keyspace_stats.h"
#include "keyspace/refusal.h"
#include "keyspace/slots/slot_index.h"
#include "keyspace/usage/use_tracker.h"
#include "keyspace/waiters.h"
#include "store/storage.h"
#include "store/table/key_locality.h"

namespace sardine {

// Holds what all the databases of a keyspace share.
struct DatabaseContext {
  DatabaseContext(const StorageOptions& options, Clock& clock) : storage(options), now(clock) {}

  // Every write that a client could observe is reported here. `count` is how many changes Redis would count for it.
  void note_write(size_t count = 1) {
    command_wrote = true;
    changes += count;
  }

  bool is_dropping_slots() const { return slots && slots->dropped_key_count() > 0; }

  Storage storage;
  FrozenClock now;
  KeyspaceStats stats;
  UseTracker uses;
  KeyLocality locality;
  Waiters waiters;
  Effects effects;
  Refusal refusal;
  std::unique_ptr<SlotIndex> slots;  // It is null outside a Cluster. Inside one, there is only one database.
  KeyListener* listener = nullptr;   // It is null while no client needs to hear about keys.

  // The engine clears this before a command, and logs the command if it is set afterwards.
  bool command_wrote = false;
  // This only ever rises. Save points and background work use it to tell how busy the data is.
  uint64_t changes = 0;
  size_t recent_key_count = 0;  // The keys in all databases, as of the last tenth of a second.

  // On a replica, and during a pause, nothing is evicted, and expired keys are hidden from reads but not removed.
  bool keeps_expired = false;
  // DEBUG SET-ACTIVE-EXPIRE clears this, so that keys expire only when they are looked up.
  bool expires_actively = true;
  // This is false while memory is full, because a key's first stamp takes room.
  bool reads_add_stamps = true;
  // This is false while a client with NO-TOUCH runs a command.
  bool notes_use = true;
};

}  // namespace sardine
