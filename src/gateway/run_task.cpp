#include "gateway/run_task.h"

#include "gateway/mixed_read.h"
#include "gateway/multi_key_command.h"
#include "gateway/packed_job.h"
#include "gateway/plain_job.h"

namespace sardine::gateway {
namespace {

using namespace std::chrono_literals;

// Returns false, having changed nothing, if the backend must run the task.
bool try_packed(const Job& job, Task& task, const Watches& watches, PackedJob::Scope scope, resp::Writer& out) {
  const size_t mark = out.mark();
  job.layout().habits = kJobHabits;
  try {
    const Step* step = task.is_transaction ? nullptr : task.steps.data();
    if (step != nullptr && step->plan != nullptr && step->plan->handling == Handling::kSeveralKeys &&
        std::ranges::all_of(step->keys, [&](Bytes key) { return job.backend.packs(key); })) {
      MultiKeyCommand(job, *step).run(out);
    } else {
      PackedJob(job, task, watches, scope).run(out);
    }
    return true;
  } catch (const NeedsBackend&) {
    out.rewind(mark);
    job.layout().habits = kJobHabits;
    return false;
  }
}

bool needs_plain_keys(const Job& job, const Task& task) {
  const std::vector<Bytes> keys = task.keys();
  const auto is_on_keys = [](const Step& step) {
    return step.plan != nullptr && (step.plan->runs_on_packed_keys() || step.plan->command->acts_only_on_keys());
  };
  return !std::ranges::all_of(task.steps, is_on_keys) ||
         !std::ranges::all_of(keys, [&](Bytes key) { return job.backend.packs(key); }) ||
         job.plain_keys().find_any(keys);
}

}  // namespace

void run_task(const Job& job, Task& task, Watches& watches, resp::Writer& out) {
  if (watches.is_spoiled) return out.null_array();
  if (!task.is_transaction && try_mixed_read(job, task.steps[0], out)) return;
  if (!watches.link && try_packed(job, task, watches, PackedJob::Scope::kPackedCommands, out)) return;
  // A Cluster's packed keys cannot become plain ones. If none of the others is plain now, they are only kept from
  // packed writes for a moment, because they have just been plain.
  const auto end = std::chrono::steady_clock::now() + 5s;
  while (!PlainJob(job, task, watches).run(out)) {
    // A watched key that was plain and has been packed since counts as changed.
    if (watches.link && watches.link->has_seen_change()) return out.null_array();
    if (watches.link || needs_plain_keys(job, task)) throw CommandError(kMixedKeysError);
    if (try_packed(job, task, watches, PackedJob::Scope::kAllCommandsOnKeys, out)) return;
    if (std::chrono::steady_clock::now() >= end) throw CommandError(kTooBusyError);
    net::rest(100ms);
  }
}

}  // namespace sardine::gateway
