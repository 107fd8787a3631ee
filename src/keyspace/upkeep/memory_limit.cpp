#include "keyspace/upkeep/memory_limit.h"

#include <algorithm>
#include <utility>

namespace sardine {
namespace {

constexpr size_t kNoLimit = SIZE_MAX / 4;
constexpr size_t kBuffersGetOneIn = 32;
constexpr size_t kReserveIsOneIn = 100;
constexpr size_t kEvictsForLearningOneIn = 24;
constexpr size_t kMinReserveBytes = size_t{128} * 1024;
constexpr size_t kMinBytesBetweenMeasures = size_t{64} * 1024;
// Near the line, the heap is trimmed whenever it has grown by this much, so that unused heap causes no eviction.
constexpr size_t kBytesBetweenTrims = size_t{512} * 1024;
constexpr size_t kLenientSurplusBytes = size_t{4} * 1024;
constexpr size_t kEvictionsPerStep = 16;
// The margin covers memory that is allocated before it can be measured. It also lets a replica that has its primary's
// limit be a little larger than the primary.
constexpr size_t kMaxMarginBytes = size_t{768} * 1024;
constexpr size_t kMarginIsOneIn = 40;
constexpr int64_t kMaxReplayWaitMs = 30'000;
// A replay goes back to waiting at the usual bound once memory is this share of maxmemory below that bound.
constexpr size_t kReplaySlackIsOneIn = 16;

size_t less_or_zero(size_t from, size_t taken) { return from - std::min(from, taken); }

}  // namespace

void MemoryLimit::apply_settings() {
  evictor_.set_policy(settings_.maxmemory_policy, settings_.track_idle_time);
  measure_after_bytes_ = 0;
  is_lenient_ = true;
  const size_t maxmemory = settings_.maxmemory == 0 ? kNoLimit : static_cast<size_t>(settings_.maxmemory);
  const int64_t asked = settings_.maxmemory_clients;
  const size_t most_for_clients =
      asked < 0 ? maxmemory / 100 * static_cast<size_t>(-asked) : static_cast<size_t>(asked);
  const size_t share = std::min(maxmemory / kBuffersGetOneIn, asked == 0 ? SIZE_MAX : most_for_clients);
  if (maxmemory == maxmemory_ && share == buffer_budget_.share) return;
  maxmemory_ = maxmemory;
  buffer_budget_.share = share;
  reserve_bytes_ = std::max(maxmemory / kReserveIsOneIn, kMinReserveBytes);
  line_ = less_or_zero(maxmemory,
                       buffer_budget_.share + reserve_bytes_ + std::min(maxmemory / kMarginIsOneIn, kMaxMarginBytes));
  reserve_start_.reset();
  is_fresh_from_load_ = false;
  replay_waits_above_ = 0;
}

// Learning is brief, so it borrows what is left of the reserve and of the buffers' share.
size_t MemoryLimit::lendable_bytes() const {
  const size_t taken = std::max(arena().used_bytes() + outside_bytes_before_learning_, line_) - line_;
  return less_or_zero(buffer_budget_.share + reserve_bytes_, buffer_budget_.heap_bytes + taken);
}

// The arena's gaps do not count as used memory: they are few, and the next writes fill them.
void MemoryLimit::read_resident_bytes() {
  const size_t counted = arena().used_bytes() + arena().gap_bytes() + buffer_budget_.heap_bytes;
  const size_t measured = less_or_zero(measure_resident_bytes_(), counted);
  const Codec& codec = context_.storage.codec;
  if (!codec.is_learning()) outside_bytes_before_learning_ = measured;
  outside_bytes_before_learning_ = std::min(outside_bytes_before_learning_, measured);
  const size_t learning_bytes = measured - outside_bytes_before_learning_;
  outside_arena_bytes_ = measured - std::min(lendable_bytes(), learning_bytes);
  // Training runs on another thread, so room is kept for its peak from its start.
  training_reserve_bytes_ = less_or_zero(codec.training_bytes(), std::max(lendable_bytes(), learning_bytes));
  outside_bytes_at_last_trim_ = std::min(outside_bytes_at_last_trim_, outside_arena_bytes_);
}

void MemoryLimit::measure() {
  read_resident_bytes();
  if (!has_room() && outside_arena_bytes_ > outside_bytes_at_last_trim_ + kBytesBetweenTrims) give_memory_back();
  peak_bytes_ = std::max(peak_bytes_, used_bytes() + buffer_budget_.heap_bytes);
  const size_t headroom = less_or_zero(line(), used_bytes());
  unmeasured_bytes_ = 0;
  measure_after_bytes_ = std::max(kMinBytesBetweenMeasures, headroom / 16);
  context_.reads_add_stamps = used_bytes() <= line() + reserve_bytes_;
  // A cache gives up a few keys for a better model, which then fits many more.
  const size_t evictable = evictor_.may_evict() ? line_ / kEvictsForLearningOneIn : 0;
  context_.storage.codec.set_headroom(headroom, line_, lendable_bytes() + evictable);
}

void MemoryLimit::give_memory_back() {
  arena().trim();
  read_resident_bytes();
  outside_bytes_at_last_trim_ = outside_arena_bytes_;
}

bool MemoryLimit::make_room(size_t bytes, Words spared, size_t spared_bytes) {
  if (unmeasured_bytes_ >= measure_after_bytes_) measure();
  is_fresh_from_load_ = false;
  const size_t used_before = used_bytes();
  const auto has_freed_its_share = [&] {
    return is_lenient_ && spared.empty() && used_bytes() + bytes + kLenientSurplusBytes < used_before;
  };

  // Garbage can always go, but keys are not evicted for a command that would be refused in the end.
  const bool could_ever_fit = outside_arena_bytes_ + spared_bytes + bytes <= line();
  while (!has_room(bytes) && context_.storage.disposal.step()) {
  }
  while (could_ever_fit && !has_room(bytes) && !has_freed_its_share() && free_something(spared)) {
  }
  // The freed blocks may not be of the sizes that are needed next, so their memory must go back to the OS first.
  while (arena().has_too_many_gaps() && !has_room(bytes + arena().gap_bytes())) arena().compact();
  // Memory that deletes have freed must not count against the next write. It is given back only if the arena has shrunk
  // since the last refusal.
  if (!has_room(bytes) && !has_freed_its_share()) {
    if (arena().used_bytes() < arena_bytes_at_last_refusal_) give_memory_back();
    arena_bytes_at_last_refusal_ = arena().used_bytes();
  }
  if (!has_room(bytes)) return could_ever_fit && evictor_.may_evict() && has_freed_its_share();
  note_room();
  return true;
}

bool MemoryLimit::free_something(Words spared) {
  Disposal& disposal = context_.storage.disposal;
  if (disposal.pending() == 0) return evictor_.evict_one(spared);
  disposal.step();
  return true;
}

// The reserve is counted from the size that the data had, and not from the line, so that there is a reserve even after
// the limit has been lowered.
bool MemoryLimit::has_reserve(size_t bytes) {
  if (has_room(bytes)) return true;
  if (!reserve_start_) reserve_start_ = arena().used_bytes() + less_or_zero(line(), used_bytes());
  return arena().used_bytes() + bytes <= *reserve_start_ + reserve_bytes_;
}

MemoryLimit::Pace MemoryLimit::pace_replay_of(size_t bytes) {
  next_replay_bytes_ = has_waited_for_next_replay_ || bytes <= reserve_bytes_ ? 0 : bytes;
  const Pace pace = pace_replay();
  has_waited_for_next_replay_ = false;
  return pace;
}

MemoryLimit::Pace MemoryLimit::pace_replay() {
  unmeasured_bytes_ += arena().allocated_bytes() - allocated_at_last_pacing_;
  allocated_at_last_pacing_ = arena().allocated_bytes();
  if (unmeasured_bytes_ >= measure_after_bytes_) measure();
  while (arena().has_too_many_gaps() && !has_room(next_replay_bytes_ + arena().gap_bytes())) arena().compact();

  const size_t usual_bound = line() + reserve_bytes_;
  if (used_bytes() + maxmemory_ / kReplaySlackIsOneIn < usual_bound) replay_waits_above_ = 0;
  const bool is_full = used_bytes() > maxmemory_;
  const bool has_room_for_next = used_bytes() + next_replay_bytes_ <= maxmemory_;
  if (used_bytes() <= std::max(usual_bound, replay_waits_above_) && (has_room_for_next || is_full)) {
    end_replay_wait();
    return is_full ? Pace::kFull : Pace::kGo;
  }

  if (!replay_waiting_since_ms_) replay_waiting_since_ms_ = context_.now.recent_ms();
  const bool may_free_more = context_.storage.disposal.pending() > 0 || context_.storage.codec.is_busy();
  if (may_free_more && context_.now.recent_ms() < *replay_waiting_since_ms_ + kMaxReplayWaitMs) return Pace::kWait;

  // Each wait can take a recoding pass over all the data, so waits get rarer the further memory is past the limit.
  has_waited_for_next_replay_ = next_replay_bytes_ > 0;
  end_replay_wait();
  give_memory_back();

  replay_waits_above_ = used_bytes() + reserve_bytes_ + less_or_zero(used_bytes(), maxmemory_);
  if (used_bytes() > maxmemory_) return Pace::kFull;
  replay_waits_above_ = std::min(replay_waits_above_, maxmemory_);
  return Pace::kGo;
}

void MemoryLimit::note_loaded() {
  context_.uses.loaded_ms = context_.now.recent_ms();
  end_replay_wait();
  replay_waits_above_ = 0;
  reserve_start_.reset();
  is_lenient_ = is_fresh_from_load_ = true;
}

bool MemoryLimit::step() {
  const auto is_over = [&] {
    if (!is_fresh_from_load_) return !has_room();
    return used_bytes() > maxmemory_ && !context_.storage.codec.is_busy();
  };
  if (!evictor_.may_evict() || !is_over()) return false;
  // What was evicted may have freed heap as well.
  if (unmeasured_bytes_ >= measure_after_bytes_) measure();
  const uint64_t end = arena().freeing_work() + Disposal::kStepWork;
  size_t evicted = 0;
  while (evicted < kEvictionsPerStep && arena().freeing_work() < end && is_over() && free_something()) ++evicted;
  unmeasured_bytes_ += evicted * kBytesPerCommand;
  return evicted > 0;
}

}  // namespace sardine
