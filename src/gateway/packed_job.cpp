#include "gateway/packed_job.h"

#include <fmt/core.h>

#include "engine/command_keys.h"
#include "gateway/script_library.h"
#include "gateway/text_command.h"

namespace sardine::gateway {
namespace {

using namespace std::chrono_literals;
using Kind = pack::Item::Kind;

constexpr auto kPatience = 10s;

// Returns whether the step needs more of a value that stays in the backend than its type and its deadline.
bool needs_contents(const Step& step, const pack::Access& access) {
  const CommandPlan& plan = *step.plan;
  if (plan.handling == Handling::kScript) return true;
  if (std::ranges::find(step.keys, access.key) == step.keys.end()) return false;
  if (plan.transfer != Transfer::kNone || !plan.runs_on_packed_keys()) return true;
  return access.item.kind == Kind::kLargeRow ? plan.handling == Handling::kOneHash : !plan.ignores_text(step.words);
}

}  // namespace

PackedJob::PackedJob(const Job& job, Task& task, const Watches& watches, Scope scope)
    : job_(job),
      task_(task),
      watches_(watches),
      scope_(scope),
      seed_(static_cast<uint32_t>(job.scratch_engine.keyspace().random.next())) {}

bool PackedJob::takes(const CommandPlan* plan) const {
  if (plan == nullptr) return false;
  return plan->runs_on_packed_keys() || (scope_ == Scope::kAllCommandsOnKeys && plan->command->acts_only_on_keys());
}

void PackedJob::expect_packed(const CommandPlan* plan, std::span<const Bytes> keys) const {
  if (takes(plan) && std::ranges::all_of(keys, [&](Bytes key) { return job_.backend.packs(key); })) return;
  if (job_.backend.passes_through()) throw NeedsBackend();
  throw CommandError(unsupported_error(plan->name, /*passes_through=*/false));
}

void PackedJob::expect_one_slot(std::span<const Bytes> keys) const {
  pack::Layout& layout = job_.layout();
  if (std::ranges::all_of(keys, [&](Bytes key) { return layout.slot_of(key) == layout.slot_of(keys[0]); })) return;
  if (job_.backend.passes_through() && job_.plain_keys().find_any(keys)) throw NeedsBackend();
  throw CommandError(std::string(kCrossSlotError) + ", so they cannot be packed and changed together");
}

void PackedJob::run(resp::Writer& out) {
  for (const Step& step : task_.steps) {
    expect_packed(step.plan, step.keys);
    sources_.push_back(job_.scripts.source_of(job_, step));
    // The backend may have been given the script by a client of its own.
    const bool lacks_source = step.plan->handling == Handling::kScript && !sources_.back();
    if (lacks_source && step.keys.empty() && job_.backend.passes_through()) throw NeedsBackend();
  }
  const auto end = std::chrono::steady_clock::now() + kPatience;
  const size_t mark = out.mark();
  for (int conflicts = 0; std::chrono::steady_clock::now() < end; out.rewind(mark)) {
    std::vector<Bytes> keys = task_.keys();
    for (const Bytes key : watches_.packed_keys()) keys.push_back(key);
    make_distinct(keys);
    expect_one_slot(keys);
    if (conflicts >= kTriesWithoutLock) {
      if (const std::string error = job_.layout().lock(keys); !error.empty()) throw CommandError(error);
    }
    const Outcome outcome = try_once(keys, out);
    if (outcome == Outcome::kDone) return;
    if (outcome == Outcome::kWatchedKeyChanged ||
        (outcome == Outcome::kConflict && watches_.has_lost_token(job_.layout()))) {
      out.rewind(mark);
      return out.null_array();
    }
    if (outcome == Outcome::kConflict) ++conflicts;
    if (outcome == Outcome::kSlotMoving) net::rest(50ms);
  }
  throw CommandError(kTooBusyError);
}

PackedJob::Outcome PackedJob::try_once(std::span<const Bytes> keys, resp::Writer& out) {
  pack::KeyAccesses accesses(keys);
  job_.layout().read(accesses.pointers);
  accesses.check();
  for (pack::Access& access : accesses.all) {
    if (access.is_plain) throw NeedsBackend();
    if (watches_.shows_change(access)) return Outcome::kWatchedKeyChanged;
    watches_.guard(access);
    access.is_guarded = access.is_kept = true;
  }

  std::vector<std::string> pieces;
  if (!task_.is_transaction && keys.size() == 1 && accesses.all[0].item.kind == Kind::kLongText &&
      run_on_long_text(job_, task_.steps[0], accesses.all[0], pieces, out)) {
    pack::Access& access = accesses.all[0];
    const std::vector<Bytes> arguments(pieces.begin(), pieces.end());
    access.is_kept = pieces.empty();
    if (!pieces.empty()) access.row_commands.push_back({"hset", arguments, [](resp::Reply) {}});
    return commit(accesses.pointers);
  }

  if (!fetch_contents(accesses.pointers)) return Outcome::kConflict;
  if (!apply(accesses.pointers, out)) return Outcome::kMoreKeys;
  // One key was read at one moment, so there is nothing to check.
  const auto is_only_read = [](const pack::Access& access) { return access.is_kept && access.watch_token.empty(); };
  if (keys.size() <= 1 && std::ranges::all_of(accesses.all, is_only_read)) return Outcome::kDone;
  return commit(accesses.pointers);
}

bool PackedJob::fetch_contents(pack::Accesses accesses) {
  std::vector<pack::Access*> wanted;
  std::vector<pack::Access*> unwatched_rows;
  std::vector<std::string> versions;
  for (pack::Access* access : accesses) {
    const auto needs_it = [&](const Step& step) { return needs_contents(step, *access); };
    if (!access->item.is_in_backend() || std::ranges::none_of(task_.steps, needs_it)) continue;
    const bool is_row = access->item.kind == Kind::kLargeRow;
    // A large row becomes a plain key by a change of name, which is far cheaper than fetching it.
    if (is_row && job_.backend.passes_through() && !job_.layout().is_sharded()) throw NeedsBackend();
    if (is_row && access->watch_token.empty()) unwatched_rows.push_back(access);
    wanted.push_back(access);
    versions.push_back(access->version);
  }
  // A large row's fields change without its record, and only a token shows that.
  job_.layout().watch(unwatched_rows);
  job_.layout().read_whole(wanted);
  pack::throw_any_error(wanted);
  const auto lacks_token = [](const pack::Access* access) { return access->watch_token.empty(); };
  return std::ranges::none_of(unwatched_rows, lacks_token) &&
         std::ranges::equal(wanted, versions, {}, &pack::Access::version);
}

bool PackedJob::apply(pack::Accesses accesses, resp::Writer& out) {
  ScratchEngine& engine = job_.scratch_engine;
  // A write counts for a watcher even if it leaves the value as it was, so the engine is asked which keys were written.
  sardine::Watches& writes = engine.keyspace().databases[0].watches();
  // A script that makes up its keys from the time or from random numbers must make the same ones in the next try.
  if (missing_keys_.empty()) now_ms_ = job_.layout().now_ms();
  engine.set_clock(now_ms_);
  if (std::ranges::any_of(sources_, &std::optional<std::string>::has_value)) engine.seed_scripts(seed_);
  loaded_.clear();
  missing_keys_.clear();
  stopped_at_ = nullptr;
  guessed_commands_ = 0;
  needs_backend_ = false;
  for (pack::Access* access : accesses) {
    engine.put(access->key, access->item);
    writes.add(access->key, loaded_[access->key].was_written);
  }

  if (task_.is_transaction) out.array(task_.steps.size());
  engine.engine().set_router(this);
  for (size_t number = 0; number < task_.steps.size() && stopped_at_ == nullptr; ++number) run_step(number, out);
  engine.engine().set_router(nullptr);

  bool can_be_packed = true;
  for (pack::Access* access : accesses) {
    bool& was_written = loaded_[access->key].was_written;
    writes.remove(access->key, was_written);
    access->is_kept = !was_written;
    can_be_packed = engine.take(access->key, access->item) && can_be_packed;
  }
  const bool has_timed_out = engine.take_script_timeout();
  if (take_missing_keys() && !has_timed_out) return false;
  if (stopped_at_ != nullptr &&
      (stopped_at_->handling == Handling::kKeyspace || stopped_at_->handling == Handling::kSelect)) {
    throw CommandError(fmt::format("ERR A script cannot call {} through the gateway", uppercase(stopped_at_->name)));
  }
  if (needs_backend_) throw NeedsBackend();
  if (has_timed_out) throw CommandError("ERR The script took too long, so nothing was changed");
  if (stopped_at_ != nullptr) throw CommandError(unsupported_error(stopped_at_->name, /*passes_through=*/false));
  if (!can_be_packed) throw CommandError(kMixedKeysError);
  return true;
}

// A wrong guess may have led the script to any other keys, so those count only once all its packed keys are known.
bool PackedJob::take_missing_keys() {
  const auto is_packed = [&](Bytes key) { return job_.backend.packs(key); };
  const bool must_retry =
      std::ranges::any_of(missing_keys_, is_packed) && !(needs_backend_ && job_.layout().is_sharded());
  for (const std::string& key : missing_keys_) {
    pack::Item guessed;
    job_.scratch_engine.take(key, guessed);
    if (!must_retry || is_packed(key)) task_.add_undeclared(key);
  }
  return must_retry;
}

void PackedJob::run_step(size_t number, resp::Writer& out) {
  const Step& step = task_.steps[number];
  ScratchEngine& engine = job_.scratch_engine;
  if (!sources_[number] || step.plan->source_form.empty()) {
    for (const Bytes key : step.keys) use(*step.plan, key);
    return engine.run(*step.plan->command, step.words, out);
  }
  std::vector<Bytes> words(step.words.begin(), step.words.end());
  words[0] = step.plan->source_form;
  words[1] = *sources_[number];
  engine.run(*engine.engine().commands().find(words[0]), words, out);
}

void PackedJob::use(const CommandPlan& plan, Bytes key) {
  Loaded& loaded = loaded_.at(key);
  if (loaded.has_been_used || !job_.layout().stores_rows_as_text()) return;
  if (plan.handling != Handling::kOneHash &&
      (plan.handling == Handling::kScript || plan.text_need == TextNeed::kNone)) {
    return;
  }
  loaded.has_been_used = true;
  if (plan.handling != Handling::kOneHash) return;
  pack::Item item;
  job_.scratch_engine.take(key, item);
  job_.layout().read_as_row(item);
  job_.scratch_engine.put(key, item);
}

// A script that uses a key that it has not declared is run again with that key. On a single server it first goes on as
// if the key were absent, which shows many such keys in one try. It goes on even if the backend must run it, which will
// see only the packed keys that are known by then.
Route PackedJob::route(const Session& session, const Command& command, Words words, bool /*writes*/) {
  constexpr size_t kMostGuessedCommands = 100'000;
  constexpr Route kStop = {.verdict = Route::Verdict::kElsewhere};
  const CommandPlan& plan = job_.scratch_engine.plans().of(command);
  if (session.caller == nullptr || plan.handling == Handling::kLocal) return {};
  if (stopped_at_ != nullptr) return kStop;
  if (!missing_keys_.empty()) ++guessed_commands_;
  std::vector<Bytes> missing;
  for_each_key(command, words, [&](Bytes key, uint16_t /*flags*/) {
    if (loaded_.contains(key)) {
      use(plan, key);
    } else {
      missing.push_back(key);
    }
  });
  const bool is_packed =
      takes(&plan) && std::ranges::all_of(missing, [&](Bytes key) { return job_.backend.packs(key); });
  needs_backend_ = needs_backend_ || (!is_packed && job_.backend.passes_through());
  const bool can_run = is_packed || (needs_backend_ && (takes(&plan) || command.acts_only_on_keys() || plan.publishes));
  const bool may_guess = !job_.layout().is_sharded() && guessed_commands_ < kMostGuessedCommands;
  for (const Bytes key : missing) missing_keys_.emplace(key);
  if (can_run && (may_guess || (is_packed && missing_keys_.empty()))) return {};
  stopped_at_ = &plan;
  return kStop;
}

PackedJob::Outcome PackedJob::commit(std::vector<pack::Access*>& accesses) {
  // A full backend refuses a script only at its first write, and lets one that erases through.
  std::ranges::partition(accesses, [](const pack::Access* access) { return access->item.kind != Kind::kAbsent; });
  pack::join(accesses);
  job_.layout().write(accesses);
  pack::throw_any_error(accesses);
  if (std::ranges::any_of(accesses, &pack::Access::is_plain)) throw NeedsBackend();
  if (accesses[0]->is_slot_moving) return Outcome::kSlotMoving;
  return accesses[0]->has_conflict ? Outcome::kConflict : Outcome::kDone;
}

}  // namespace sardine::gateway
