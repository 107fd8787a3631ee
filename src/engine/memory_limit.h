#pragma once

#include <optional>

#include "base/spilling_space.h"
#include "engine/evictor.h"
#include "engine/host.h"

namespace sardine {

// Keeps the process's resident memory within maxmemory.
//
//   0 ........ data, models, code ........ line | reserve | buffers' share | margin | maxmemory
//
// Writes are admitted up to the line. The reserve is for those that grow the data a little and must not be refused with
// the rest, such as EXPIRE. Buffers have a share of their own, so that they never cause eviction.
//
// The arena holds all stored data, and counts it exactly. The rest of the process (code, models, training) is measured
// from the OS, the more often the nearer the line is.
class MemoryLimit {
 public:
  MemoryLimit(const Settings& settings, Host& host, DatabaseContext& context, std::deque<Database>& databases,
              Random& random)
      : settings_(settings), host_(host), context_(context), evictor_(context, databases, random) {
    apply_settings();
  }

  void apply_settings();

  // For a command that may add this much, before it runs. Evicts if it must and may, and returns whether there is room.
  // Blocks may move.
  bool admits(size_t bytes) {
    unmeasured_bytes_ += bytes + kBytesPerCommand;
    const bool is_easy = unmeasured_bytes_ < measure_after_bytes_ && has_room(bytes + arena().hole_bytes());
    if (is_easy) note_room();
    return is_easy || make_room(bytes);
  }
  // The same for a command that has been tried. `spared` names its keys, in order, and they take `spared_bytes`.
  bool make_room(size_t bytes, Words spared = {}, size_t spared_bytes = 0);

  // These neither evict nor move anything, so a running command may ask.
  bool has_room(size_t bytes = 0) const { return used_bytes() + bytes <= line(); }
  bool has_reserve(size_t bytes);
  // Whether so little is in use that this much may be spent on speed.
  bool has_plenty(size_t bytes) const { return !context_.keeps_dead && used_bytes() + bytes <= line() / 2; }
  // Has the rest of the process measured again soon, after a command that took this much from the heap.
  void note_heap_use(size_t bytes) { unmeasured_bytes_ += bytes; }

  // Call between commands. Evicts for what a command has taken past the line.
  void settle_overrun() {
    if (evictor_.may_evict() && !is_lenient_ && !has_room()) make_room(0);
  }

  // A log or a primary's stream can be neither refused nor evicted from, so it waits while housekeeping can free
  // memory. It is full if it has passed maxmemory and nothing more can be freed.
  enum class Pace : uint8_t { kGo, kWait, kFull };
  Pace pace_replay();
  // The same before a command that may add this much. It waits once at most for that.
  Pace pace_replay_of(size_t bytes);
  bool is_replay_waiting() const { return replay_waiting_since_ms_.has_value(); }
  void end_replay_wait() {
    replay_waiting_since_ms_.reset();
    next_replay_bytes_ = 0;
  }
  // Until the next write, keys that have just been loaded are evicted only if they do not fit in all of maxmemory.
  void note_loaded();

  // Housekeeping: evicts a little if the limit is passed, and returns whether it did.
  bool step();
  // Call about ten times a second.
  void measure();

  // All but the buffers.
  size_t used_bytes() const { return arena().used_bytes() + outside_arena_bytes_; }
  size_t peak_bytes() const { return peak_bytes_; }
  BufferBudget& clients() { return clients_; }

 private:
  // What a command may take on the general heap, whatever its size.
  static constexpr size_t kBytesPerCommand = 256;

  Arena& arena() const { return context_.storage.arena; }
  size_t line() const { return line_ - std::min(line_, arena().freeze_reserve_bytes() + training_reserve_bytes_); }
  void note_room() {
    reserve_start_.reset();
    is_lenient_ = is_fresh_from_load_ = false;
  }
  size_t lendable_bytes() const;
  void read_resident_bytes();
  bool free_something(Words spared = {});
  void give_memory_back();

  const Settings& settings_;
  Host& host_;
  DatabaseContext& context_;
  Evictor evictor_;
  BufferBudget clients_;

  size_t maxmemory_ = 0;
  size_t line_ = 0;
  size_t reserve_bytes_ = 0;
  // What the arena held when the reserve was first drawn on.
  std::optional<size_t> reserve_start_;
  // Memory may be far past the line through no fault of the next command, which then frees only a little more than it
  // needs. Housekeeping does the rest.
  bool is_lenient_ = false;
  bool is_fresh_from_load_ = false;

  size_t outside_arena_bytes_ = 0;
  size_t outside_bytes_before_learning_ = 0;
  size_t training_reserve_bytes_ = 0;
  size_t outside_bytes_at_last_trim_ = 0;
  size_t peak_bytes_ = 0;
  size_t unmeasured_bytes_ = 0;
  size_t measure_after_bytes_ = 0;
  size_t arena_bytes_at_last_refusal_ = SIZE_MAX;

  size_t replay_waits_above_ = 0;
  size_t next_replay_bytes_ = 0;
  bool has_waited_for_next_replay_ = false;
  uint64_t allocated_at_last_pacing_ = 0;
  std::optional<int64_t> replay_waiting_since_ms_;
};

}  // namespace sardine
