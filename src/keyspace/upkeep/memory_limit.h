#pragma once

#include <functional>
#include <optional>

#include "base/spilling_space.h"
#include "config/settings.h"
#include "keyspace/upkeep/evictor.h"

namespace sardine {

// Keeps the process's resident memory within maxmemory.
//
//   0 ........ data, models, code ........ line | reserve | buffers' share | margin | maxmemory
//
// Writes are admitted up to the line. The reserve is for writes such as EXPIRE, which grow the data a little and must
// still work when other writes are refused. Buffers have a share of their own, so that they never cause eviction. The
// margin covers memory that is allocated before it can be measured.
//
// The arena holds all stored data, and counts it exactly. The rest of the process (code, models, training) is measured
// from the OS. Measurements become more frequent as memory nears the line.
class MemoryLimit {
 public:
  MemoryLimit(const Settings& settings, std::function<size_t()> measure_resident_bytes, DatabaseContext& context,
              std::deque<Database>& databases, Random& random)
      : settings_(settings),
        measure_resident_bytes_(std::move(measure_resident_bytes)),
        context_(context),
        evictor_(context, databases, random) {
    apply_settings();
  }

  // Takes up the current maxmemory, maxmemory-clients and eviction policy.
  void apply_settings();

  // Returns whether there is room for a command that may add this much. Call it before the command runs. It evicts keys
  // if that is needed and allowed, and may move blocks.
  bool admits(size_t bytes) {
    unmeasured_bytes_ += bytes + kBytesPerCommand;
    const bool is_easy = unmeasured_bytes_ < measure_after_bytes_ && has_room(bytes + arena().gap_bytes());
    if (is_easy) note_room();
    return is_easy || make_room(bytes);
  }
  // Frees deleted data and evicts keys until `bytes` more fit, and returns whether the command may run. It may move
  // blocks. For a command that has already run once and asked for more room, `spared` lists its keys in sorted order
  // and `spared_bytes` is the memory that they take. Those keys are not evicted.
  bool make_room(size_t bytes, Words spared = {}, size_t spared_bytes = 0);

  // These return whether this many more bytes fit below the line, or within the reserve. They neither evict nor move
  // anything, so a running command may call them.
  bool has_room(size_t bytes = 0) const { return used_bytes() + bytes <= line(); }
  bool has_reserve(size_t bytes);
  // Returns whether this much would fit, if need be by evicting keys.
  bool can_make_room(size_t bytes) const { return has_room(bytes) || evictor_.may_evict(); }
  // Returns whether so little memory is in use that this much may be spent on speed.
  bool has_plenty(size_t bytes) const { return !context_.keeps_expired && used_bytes() + bytes <= line() / 2; }
  // Reports that a command took this much from the heap, which brings the next measurement of the process nearer.
  void note_heap_use(size_t bytes) { unmeasured_bytes_ += bytes; }

  // Evicts keys to make up for memory that a command has taken past the line. Call it between commands.
  void settle_overrun() {
    if (evictor_.may_evict() && !is_lenient_ && !has_room()) make_room(0);
  }

  // Says whether a replay of the log or of a primary's stream may go on. Its writes cannot be refused, and no key may
  // be evicted for them. So it waits while housekeeping can free memory. kFull means that memory has passed maxmemory
  // and nothing more can be freed.
  enum class Pace : uint8_t { kGo, kWait, kFull };
  // Returns whether a replay may go on now. It may move blocks.
  Pace pace_replay();
  // Returns whether a replay may go on with a command that may add this much. If it has already waited for this
  // command's room, it does not wait for that again.
  Pace pace_replay_of(size_t bytes);
  bool is_replay_waiting() const { return replay_waiting_since_ms_.has_value(); }
  void end_replay_wait() {
    replay_waiting_since_ms_.reset();
    next_replay_bytes_ = 0;
  }
  // Reports that loading has ended. Until the next write, keys are evicted only if they do not fit in all of maxmemory.
  void note_loaded();

  // Evicts a few keys if the limit is passed, and returns whether it freed anything. Housekeeping calls it.
  bool step();
  // Measures the memory that the process takes outside the arena. Call it about ten times a second.
  void measure();

  // Returns the memory in use, apart from the buffers.
  size_t used_bytes() const { return arena().used_bytes() + outside_arena_bytes_; }
  size_t limit_bytes() const { return maxmemory_; }
  size_t peak_bytes() const { return peak_bytes_; }
  // Returns the budget that the buffers share.
  BufferBudget& buffer_budget() { return buffer_budget_; }

 private:
  // A command is assumed to take this much from the general heap, whatever its size.
  static constexpr size_t kBytesPerCommand = 256;

  Arena& arena() const { return context_.storage.arena; }
  // Returns the line, lowered by the memory that is set aside for a running snapshot and for training.
  size_t line() const { return line_ - std::min(line_, arena().freeze_reserve_bytes() + training_reserve_bytes_); }
  // Records that a command fits below the line, which renews the reserve and ends the special cases after a load or a
  // change of settings.
  void note_room() {
    reserve_start_.reset();
    is_lenient_ = is_fresh_from_load_ = false;
  }
  // Returns what is unused of the reserve and the buffers' share, which the codec may borrow while it learns.
  size_t lendable_bytes() const;
  // Asks the OS for the process's size, and updates `outside_arena_bytes_` and `training_reserve_bytes_`.
  void read_resident_bytes();
  // Frees some deleted data, or evicts one key if there is none. Returns false if it could do neither.
  bool free_something(Words spared = {});
  // Does a trim, which returns unused memory to the OS, and measures the process again.
  void give_memory_back();

  const Settings& settings_;
  std::function<size_t()> measure_resident_bytes_;
  DatabaseContext& context_;
  Evictor evictor_;
  BufferBudget buffer_budget_;

  size_t maxmemory_ = 0;
  size_t line_ = 0;
  size_t reserve_bytes_ = 0;
  // This is the arena size from which use of the reserve is counted. It is set when the reserve is first drawn on.
  std::optional<size_t> reserve_start_;
  // This is set after a load or a change of settings, when memory may be far past the line. A command then frees only a
  // little more than it needs, and housekeeping does the rest.
  bool is_lenient_ = false;
  bool is_fresh_from_load_ = false;  // No write has come since loading ended. See note_loaded().

  size_t outside_arena_bytes_ = 0;
  size_t outside_bytes_before_learning_ = 0;
  size_t training_reserve_bytes_ = 0;  // This is set aside for memory that training has yet to take.
  size_t outside_bytes_at_last_trim_ = 0;
  size_t peak_bytes_ = 0;
  // The first estimates what has been allocated since the process was measured. When it reaches the second, the process
  // is measured again.
  size_t unmeasured_bytes_ = 0;
  size_t measure_after_bytes_ = 0;
  size_t arena_bytes_at_last_refusal_ = SIZE_MAX;

  // After a wait, a replay does not wait again until the memory in use passes this. It is 0 while the usual bound
  // applies.
  size_t replay_waits_above_ = 0;
  // This is the room that the next replayed command needs, or 0 if it is not waited for.
  size_t next_replay_bytes_ = 0;
  bool has_waited_for_next_replay_ = false;  // The replay has already waited for that room.
  uint64_t allocated_at_last_pacing_ = 0;    // This is Arena::allocated_bytes() as of the last pace_replay().
  std::optional<int64_t> replay_waiting_since_ms_;
};

}  // namespace sardine
