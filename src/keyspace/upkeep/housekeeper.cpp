#include "keyspace/upkeep/housekeeper.h"

namespace sardine {
namespace {

constexpr int64_t kTickUs = 90'000;
// A burst of deletes is left to finish before its gaps are filled, unless it lasts longer than this.
constexpr size_t kMaxTicksShrinking = 10;
constexpr uint64_t kMaxCalmInputBytes = 4096;
constexpr uint64_t kCalmRoundsBeforeTrim = 3;
constexpr uint64_t kRoundsBetweenTrims = 50;

}  // namespace

Housekeeper::Housekeeper(DatabaseContext& context, std::deque<Database>& databases, MemoryLimit& memory, Clock& clock)
    : context_(context),
      databases_(databases),
      memory_(memory),
      clock_(clock),
      scheduler_(clock),
      recoder_(context, databases),
      compressor_(context, databases, memory, clock),
      stamp_sweeper_(context.uses, databases) {
  scheduler_.add({.name = "freeing", .step = [this] { return context_.storage.disposal.step(); }, .cleans_up = true});
  scheduler_.add({.name = "compaction", .step = [this] { return compact_some(); }, .cleans_up = true});
  scheduler_.add({"expiry", [this] { return !is_loading_ && context_.expires_actively && expire_some(); }});
  scheduler_.add({"eviction", [this] { return !is_loading_ && memory_.step(); }});
  scheduler_.add({"compression", [this] { return compressor_.step(); }});
  scheduler_.add({"recoding", [this] { return recode_some(); }});
  // A sweep frees stamps for reuse, and a running snapshot may still have to read them.
  scheduler_.add({"stamps", [this] { return !context_.storage.arena.is_frozen() && stamp_sweeper_.step(); }});
}

bool Housekeeper::run_slice() {
  context_.now.advance();
  context_.now.unix_us();
  last_slice_us_ = clock_.steady_us();
  const int64_t cpu_at_start_us = clock_.thread_cpu_us();
  if (is_trim_due_) {
    // Trimming cannot be cut short, so it has a slice to itself.
    context_.storage.arena.trim();
    is_trim_due_ = false;
    has_work_ = false;
  } else {
    has_work_ = run_tasks(last_slice_us_);
  }
  int64_t& longest_us = context_.stats.longest_housekeeping_slice_us;
  longest_us = std::max(longest_us, clock_.thread_cpu_us() - cpu_at_start_us);
  return has_work_;
}

bool Housekeeper::run_tasks(int64_t start_us) {
  if (start_us >= next_tick_us_) {
    next_tick_us_ = start_us + kTickUs;
    tick();
  }
  if (scheduler_.run_until(start_us + kSliceUs)) return true;
  finish_round();
  return is_trim_due_;
}

void Housekeeper::tick() {
  memory_.measure();
  const size_t arena_bytes = context_.storage.arena.used_bytes();
  ticks_shrinking_ = arena_bytes < arena_bytes_at_last_tick_ ? ticks_shrinking_ + 1 : 0;
  arena_bytes_at_last_tick_ = arena_bytes;
  context_.storage.codec.tick();
  context_.uses.frequency.tick(context_.now.recent_ms());
  context_.recent_key_count = 0;
  for (Database& database : databases_) context_.recent_key_count += database.table().size();
}

bool Housekeeper::expire_some() {
  for (size_t tried = 0; tried < databases_.size(); ++tried) {
    expiring_database_ = (expiring_database_ + 1) % databases_.size();
    if (databases_[expiring_database_].expire_some()) return true;
  }
  return false;
}

// A pass would compress on this thread the strings that wait for the other. So it lets a burst of them end first.
bool Housekeeper::recode_some() {
  constexpr int64_t kMaxWaitUs = 2'000'000;
  const bool is_urgent = memory_.is_replay_waiting();
  if (compressor_.pending() == 0 || recoder_.is_in_pass()) recoding_unhindered_us_ = last_slice_us_;
  const bool waits =
      compressor_.pending() > 0 && !recoder_.is_in_pass() && last_slice_us_ < recoding_unhindered_us_ + kMaxWaitUs;
  return (is_urgent || !waits) && recoder_.step(is_urgent);
}

// Once writes pause, every gap is filled. Before that, blocks that may be about to be freed are not worth moving.
bool Housekeeper::compact_some() {
  Arena& arena = context_.storage.arena;
  const bool is_settled = !is_loading_ && context_.changes == changes_at_last_round_ &&
                          context_.storage.disposal.pending() == 0 && !recoder_.is_in_pass() &&
                          compressor_.pending() == 0;
  const bool may_wait =
      ticks_shrinking_ > 0 && ticks_shrinking_ <= kMaxTicksShrinking && memory_.has_room(arena.gap_bytes());
  const bool is_pressing = arena.has_too_many_gaps() && !may_wait;
  if (!is_pressing && !(is_settled && arena.gap_bytes() > 0)) return false;
  arena.compact();
  calm_rounds_ = 0;
  return true;
}

// The heap is trimmed soon after the server goes quiet, when clients' idle buffers have been freed too. It is also
// trimmed now and then on a server that never does.
void Housekeeper::finish_round() {
  const bool is_calm = input_bytes_in_round_ <= kMaxCalmInputBytes && !is_loading_ &&
                       !context_.storage.codec.is_busy() && compressor_.pending() == 0;
  calm_rounds_ = is_calm ? calm_rounds_ + 1 : 0;
  input_bytes_in_round_ = 0;
  changes_at_last_round_ = context_.changes;
  ++rounds_;
  is_trim_due_ = rounds_ % kRoundsBetweenTrims == 0 || calm_rounds_ == kCalmRoundsBeforeTrim;
}

}  // namespace sardine
