#include "engine/housekeeper.h"

#include <bitset>
#include <utility>

namespace sardine {
namespace {

constexpr int64_t kTickUs = 90'000;
// A burst of deletes is left to finish before its holes are filled, unless it lasts longer than this.
constexpr size_t kMaxTicksShrinking = 10;
constexpr uint64_t kLullInputBytes = 4096;
constexpr uint64_t kRoundsBeforeTrim = 3;
constexpr uint64_t kRoundsBetweenTrims = 50;

}  // namespace

bool Housekeeper::run_slice() {
  context_.now.advance();
  context_.now.unix_us();
  const int64_t start_us = clock_.steady_us();
  const int64_t cpu_at_start_us = clock_.thread_cpu_us();
  const bool more = std::exchange(is_trim_due_, false) ? trim() : take_turns(start_us);
  has_work_ = more;
  last_slice_us_ = start_us;
  int64_t& longest_us = context_.stats.longest_housekeeping_slice_us;
  longest_us = std::max(longest_us, clock_.thread_cpu_us() - cpu_at_start_us);
  return more;
}

// It cannot be cut short, so it has a slice to itself. It ends a round, so there is no more to do.
bool Housekeeper::trim() {
  context_.storage.arena.trim();
  return false;
}

bool Housekeeper::take_turns(int64_t start_us) {
  if (start_us >= next_tick_us_) {
    next_tick_us_ = start_us + kTickUs;
    tick();
  }
  if (do_chores(start_us + kSliceUs)) return true;
  finish_round();
  return is_trim_due_;
}

void Housekeeper::tick() {
  memory_.measure();
  const size_t arena_bytes = context_.storage.arena.used_bytes();
  ticks_shrinking_ = arena_bytes < std::exchange(arena_bytes_at_last_tick_, arena_bytes) ? ticks_shrinking_ + 1 : 0;
  context_.storage.codec.tick();
  context_.uses.frequency.tick(context_.now.recent_ms());
  context_.recent_key_count = 0;
  for (Database& database : databases_) context_.recent_key_count += database.table().size();
}

// The chores take turns, and each drops out when it has no more to do. The clock is read after each step, and the next
// slice starts with the chore whose turn it was.
bool Housekeeper::do_chores(int64_t end_us) {
  const auto expiry = [&] { return !loading_ && expire(); };
  const auto freeing = [&] { return context_.storage.disposal.step(); };
  const auto eviction = [&] { return !loading_ && memory_.step(); };
  const auto snapshot = [&] { return step_snapshot_ && step_snapshot_(); };
  const auto recoding = [&] { return recoder_.step(memory_.is_replay_waiting()); };
  // A sweep frees stamps for reuse, and a snapshot may still have to read them.
  const auto aging = [&] { return !step_snapshot_ && age_stamps(); };
  const auto compaction = [&] { return compact(); };
  const std::array<FunctionRef<bool()>, 8> chores = {freeing,  compaction, expiry, eviction,
                                                     snapshot, recoding,   aging,  run_errand_};
  constexpr size_t kFreeing = 0;
  constexpr size_t kCompaction = 1;

  std::bitset<chores.size()> is_done;
  while (!is_done.all()) {
    const size_t chore = next_chore_++ % chores.size();
    if (is_done[chore]) continue;
    is_done[chore] = !chores[chore]();
    if (is_done[chore]) continue;
    if (clock_.steady_us() >= end_us) return true;
    // Any chore may leave garbage or holes.
    is_done[kFreeing] = is_done[kCompaction] = false;
  }
  return false;
}

bool Housekeeper::age_stamps() {
  if (aging_database_ >= databases_.size()) {
    if (!context_.uses.wants_sweep()) return false;
    context_.uses.begin_sweep();
    aging_database_ = 0;
  }
  constexpr int kPagesPerStep = 16;
  const auto aged = context_.uses.renaming();
  for (int page = 0; page < kPagesPerStep && aging_database_ < databases_.size(); ++page) {
    aging_cursor_ = databases_[aging_database_].table().age_stamps(aging_cursor_, aged);
    if (aging_cursor_ == 0) ++aging_database_;
  }
  if (aging_database_ == databases_.size()) context_.uses.end_sweep();
  return true;
}

bool Housekeeper::expire() {
  for (size_t tried = 0; tried < databases_.size(); ++tried) {
    expiring_database_ = (expiring_database_ + 1) % databases_.size();
    if (databases_[expiring_database_].expire_some()) return true;
  }
  return false;
}

// Once writes pause, every hole goes. Blocks that are about to be freed are not worth moving.
bool Housekeeper::compact() {
  Arena& arena = context_.storage.arena;
  const bool settled = !loading_ && context_.stats.changes == changes_at_last_round_ &&
                       context_.storage.disposal.pending() == 0 && !recoder_.is_walking();
  const bool may_wait =
      ticks_shrinking_ > 0 && ticks_shrinking_ <= kMaxTicksShrinking && memory_.has_room(arena.hole_bytes());
  const bool pressing = arena.has_too_many_holes() && !may_wait;
  if (!pressing && !(settled && arena.hole_bytes() > 0)) return false;
  arena.compact();
  calm_rounds_ = 0;
  return true;
}

// Trimming comes a little into a lull, when clients' idle buffers have been freed too, and now and then regardless.
void Housekeeper::finish_round() {
  changes_at_last_round_ = context_.stats.changes;
  const uint64_t input_bytes = context_.stats.total_net_input_bytes;
  const bool much_input = input_bytes - std::exchange(input_bytes_at_last_round_, input_bytes) > kLullInputBytes;
  calm_rounds_ = much_input || loading_ || context_.storage.codec.is_busy() ? 0 : calm_rounds_ + 1;
  is_trim_due_ = ++rounds_ % kRoundsBetweenTrims == 0 || calm_rounds_ == kRoundsBeforeTrim;
}

}  // namespace sardine
