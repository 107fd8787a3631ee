#include "gateway/job_runner.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "gateway/backend_commands.h"
#include "gateway/gateway_info.h"
#include "gateway/keyspace_commands.h"
#include "gateway/run_task.h"

namespace sardine::gateway {
namespace {

using enum Handling;

// Each job that is running takes a connection to the backend.
constexpr size_t kMostJobsForPrimary = 32;

std::string error_reply(const std::exception& error) {
  const Bytes message = error.what();
  const bool has_code = std::ranges::all_of(message.substr(0, message.find(' ')), is_upper);
  return has_code ? std::string(message) : "ERR " + std::string(message);
}

// Returns whether a transaction's command touches no key, so that it makes no difference when it runs.
bool is_aside(const Step& step) {
  if (step.plan == nullptr) return false;
  const Handling handling = step.plan->handling;
  return handling == kLocal || handling == kInfo || handling == kUnwatch || handling == kScriptLibrary ||
         handling == kEveryPrimary;
}

bool is_on_keyspace(const Step& step) { return step.plan != nullptr && step.plan->handling == kKeyspace; }

}  // namespace

JobRunner::JobRunner(Shared& shared, ClientState& client, Agenda& agenda)
    : shared_(shared),
      client_(client),
      agenda_(agenda),
      request_(agenda.pending()[0]),
      worker_(request_.backend->borrow_worker()),
      job_{*request_.backend, *worker_, shared.scratch_engine, shared.scripts, client.is_abandoned} {
  job_.layout().habits = kJobHabits;
}

JobRunner::~JobRunner() { job_.backend.give_back(std::move(worker_)); }

void JobRunner::run() {
  if (!request_.is_job()) return run_diverted();
  agenda_.answer(request_, reply_from([&](resp::Writer& out) { run_request(out); }));
}

ReplyRange JobRunner::reply_from(FunctionRef<void(resp::Writer& out)> write) {
  try {
    return agenda_.replies().add(request_.resp3, write);
  } catch (const std::exception& error) {
    return agenda_.replies().add_error(error_reply(error));
  }
}

void JobRunner::run_diverted() {
  const std::span<Operation> operations = agenda_.operations_of(request_);
  const auto needs_job = [](const Operation& operation) {
    return !operation.is_answered && operation.diversion == Diversion::kNeedsJob;
  };
  if (operations[0].is_atomic) {
    if (std::ranges::none_of(operations, needs_job)) wait_and_retry(operations);
    if (std::ranges::any_of(operations, needs_job)) {
      agenda_.answer(request_, reply_from([&](resp::Writer& out) { run_request(out); }));
    }
  }
  for (Operation& operation : operations) {
    // A later operation may be on the same key as this one, which is left for the lanes.
    if (!operation.is_answered && operation.diversion == Diversion::kNone) break;
    if (!operation.is_answered && operation.diversion == Diversion::kMustWait) wait_and_retry({&operation, 1});
    if (!needs_job(operation)) continue;
    operation.reply = reply_from([&](resp::Writer& out) { run_step(Step::of(*operation.plan, operation.words), out); });
    operation.is_answered = true;
    operation.has_failed = false;
  }
  agenda_.refuse_rest_after_outage(operations);
}

void JobRunner::wait_and_retry(std::span<Operation> operations) {
  for (Operation& operation : operations) operation.diversion = Diversion::kNone;
  job_.layout().habits = kJobHabits;
  worker_->executor.add(operations);
  worker_->executor.run();
}

void JobRunner::run_request(resp::Writer& out) {
  if (request_.plan == nullptr) return run_foreign(out);
  const CommandPlan& plan = *request_.plan;
  switch (plan.handling) {
    case kSelect: return select(out);
    case kExec: return run_transaction(*request_.transaction, out);
    case kWatch: client_.watches.add(job_, request_.words.subspan(1), request_.resp3); return out.ok();
    case kUnwatch: client_.watches.release(); return out.ok();
    case kWait: return wait_for_replicas(job_, request_.words, out);
    case kSubscription: return client_.subscriptions.run(job_.backend, *plan.command, request_.words);
    default:
      if (!run_aside(plan, request_.words, out)) run_step(Step::of(plan, request_.words), out);
  }
}

bool JobRunner::run_aside(const CommandPlan& plan, Words words, resp::Writer& out) {
  switch (plan.handling) {
    case kLocal: shared_.front_desk.run(client_.session, words, out); break;
    case kUnwatch: out.ok(); break;
    case kInfo: reply_info(job_, shared_.front_desk, words, out); break;
    case kScriptLibrary: shared_.scripts.run(job_, plan, words, out); break;
    case kEveryPrimary: run_on_every_primary(job_, words, out); break;
    case kKeyspace:
      KeyspaceCommands(job_).run(plan, words, out);
      restore_namespaces(plan.keyspace_action);
      break;
    default: return false;
  }
  return true;
}

void JobRunner::restore_namespaces(KeyspaceAction flush) {
  if (!job_.backend.passes_through()) return;
  for (const auto& [number, backend] : shared_.databases.all()) {
    const bool is_own = backend.get() == &job_.backend;
    if (flush == KeyspaceAction::kFlushAll || (flush == KeyspaceAction::kFlush && is_own)) backend->restore_namespace();
  }
}

// The commands that touch no key are run after the others, and their replies are put in their places.
void JobRunner::run_transaction(Task& transaction, resp::Writer& out) {
  const absl::Cleanup stop_watching = [&] { client_.watches.clear(); };
  const auto on_keys = std::ranges::count_if(transaction.steps, std::not_fn(is_aside));
  const bool has_keyspace_command = std::ranges::any_of(transaction.steps, is_on_keyspace);
  if (has_keyspace_command && on_keys > 1) {
    throw CommandError(
        "EXECABORT Transaction discarded because a command on all keys, such as KEYS, must be alone in it");
  }
  if (!has_keyspace_command && on_keys == std::ssize(transaction.steps)) {
    return run_in_turn(transaction, client_.watches, out);
  }

  const auto is_for_task = [](const Step& step) { return !is_aside(step) && !is_on_keyspace(step); };
  for (const Step& step : transaction.steps) {
    // A later command may name the script by its SHA-1.
    if (step.plan != nullptr && step.plan->name == "script|load") shared_.scripts.note(step.words[2]);
  }
  Task task;
  task.is_transaction = true;
  std::ranges::copy_if(transaction.steps, std::back_inserter(task.steps), is_for_task);
  resp::Writer result;
  result.use_resp3(out.resp3());
  run_in_turn(task, client_.watches, result);
  const resp::Reply reply(result.buffer().view());
  if (reply.is_error() || reply.is_null()) return out.buffer().append(reply.raw());

  const std::vector<resp::Reply> replies = reply.elements();
  size_t taken = 0;
  out.array(transaction.steps.size());
  for (const Step& step : transaction.steps) {
    const size_t mark = out.mark();
    try {
      if (is_for_task(step)) {
        out.buffer().append(replies.at(taken++).raw());
      } else {
        run_aside(*step.plan, step.words, out);
      }
    } catch (const std::exception& error) {
      out.rewind(mark);
      out.error(error_reply(error));
    }
  }
}

void JobRunner::run_foreign(resp::Writer& out) {
  // If the command is refused, so is the transaction that it was for.
  const bool was_doomed = client_.transaction && client_.transaction->is_doomed;
  if (client_.transaction) client_.transaction->is_doomed = true;
  Step step = describe_foreign_command(job_, request_.words);
  if (!client_.transaction) return run_step(std::move(step), out);
  client_.transaction->is_doomed = was_doomed;
  client_.transaction->add_copy(std::move(step));
  out.status("QUEUED");
}

void JobRunner::run_step(Step step, resp::Writer& out) {
  Task task;
  task.steps.push_back(std::move(step));
  Watches none;
  run_in_turn(task, none, out);
}

// Jobs on one packed key would only undo each other's tries, so they take turns.
void JobRunner::run_in_turn(Task& task, Watches& watches, resp::Writer& out) {
  if (task.may_block()) return run_task(job_, task, watches, out);
  Backend& backend = job_.backend;
  const std::vector<Bytes> keys = task.keys();
  const auto packed = std::ranges::find_if(keys, [&](Bytes key) { return backend.packs(key); });
  Slot slot = keys.empty() ? 0 : backend.plain_slot(keys[0]);
  std::optional<Turnstiles::Place> turn_for_key;
  if (packed != keys.end()) {
    slot = job_.layout().backend_slot(job_.layout().slot_of(*packed));
    turn_for_key.emplace(shared_.turnstiles, fmt::format("key {} {}", backend.client().database(), *packed), 1);
  }
  const Turnstiles::Place turn(shared_.turnstiles, "node " + backend.client().owner_of(slot)->endpoint().text(),
                               kMostJobsForPrimary);
  run_task(job_, task, watches, out);
}

void JobRunner::select(resp::Writer& out) {
  const Bytes number = request_.words[1];
  // An application that was given a database's number keeps it, whichever address it is pointed at.
  if (job_.backend.passes_through() && !shared_.databases.has_others() && number == job_.backend.client().database()) {
    return out.ok();
  }
  const int64_t index = parse_integer(number).value_or(-1);
  if (index >= 0 && index < std::ssize(shared_.front_desk.keyspace().databases)) {
    if (!client_.watches.empty() && std::cmp_not_equal(index, client_.session.database)) {
      throw CommandError("ERR The gateway cannot change the database while keys are watched");
    }
    shared_.databases.open(static_cast<size_t>(index));
  }
  request_.is_call_counted = request_.is_error_counted = true;
  shared_.front_desk.run(client_.session, request_.words, out);
}

}  // namespace sardine::gateway
