#include "gateway/planner.h"

#include <fmt/core.h>

#include "engine/command_keys.h"
#include "gateway/shortcuts.h"

namespace sardine::gateway {
namespace {

using enum Handling;

// Returns whether the last of the command's pairs lacks its value. A long HSET is run in pieces on a large row, and
// must not fail after the first piece.
bool has_incomplete_pair(const CommandPlan& plan, Words words) {
  switch (plan.pairs) {
    case Pairs::kKeysAndValues: return words.size() % 2 == 0;
    case Pairs::kFieldsAndValues: return words.size() % 2 == 1;
    case Pairs::kNone: break;
  }
  return false;
}

// A backend closes the connection of a request that is over its limit, which may be as low as this. A job's connection
// carries nobody else's requests.
bool has_long_word(Words words) {
  constexpr size_t kLowestLimit = size_t{1} << 20;
  return std::ranges::any_of(words, [](Bytes word) { return word.size() >= kLowestLimit; });
}

}  // namespace

void Planner::add_error(Bytes error) {
  Request& request = agenda_.add(nullptr, {}, shared_.databases.first(), /*resp3=*/false);
  agenda_.answer(request, agenda_.replies().add_error(error));
}

bool Planner::add(Words words) {
  Session& session = client_.session;
  // In RESP2 a subscription limits what the client may send.
  const bool is_limited = !session.reply.resp3() && !client_.subscriptions.empty();
  session.kind = is_limited ? ClientKind::kSubscriber : ClientKind::kNormal;
  const CommandTable& commands = shared_.front_desk.engine().commands();
  const Command* command = commands.resolve(words);
  const CommandPlan* plan = command == nullptr ? nullptr : &shared_.scratch_engine.plans().of(*command);
  Backend& backend = shared_.databases.at(session.database);
  Request& request = agenda_.add(plan, words, backend, session.reply.resp3());
  if (command == nullptr && backend.passes_through() && commands.find(words[0]) == nullptr &&
      !shared_.front_desk.clients().needs_auth(session) && !is_limited) {
    return false;
  }
  KeyCensus census;
  if (const std::string refusal = refusal_of(request, command, census); !refusal.empty()) {
    refuse(request, refusal);
    return true;
  }
  if (!client_.transaction || command->has(kNotQueued)) return add_admitted(request, census);
  queue(request);
  return true;
}

std::string Planner::refusal_of(const Request& request, const Command* command, KeyCensus& census) {
  Engine& engine = shared_.front_desk.engine();
  const bool passes_through = request.backend->passes_through();
  if (command == nullptr && engine.commands().find(request.words[0]) == nullptr) {
    return unsupported_error(request.words[0], passes_through);
  }
  // A command without a handler lacks its subcommand, and is told so below.
  if (command != nullptr && command->run != nullptr && !request.plan->is_served(passes_through)) {
    return unsupported_error(command->name, passes_through);
  }
  if (const Bytes refusal = engine.admit(client_.session, command, request.words); !refusal.empty()) {
    return std::string(refusal);
  }
  if (passes_through) census = count_keys(*request.backend, *request.plan, request.words);
  return std::string(census.refusal);
}

void Planner::refuse(Request& request, Bytes error) {
  request.is_call_counted = true;
  if (request.plan != nullptr && request.plan->handling == kExec) {
    client_.transaction.reset();
    client_.watches.clear();
    const Bytes reason = error.substr(error.starts_with("ERR ") ? 4 : 0);
    return answer(request, fmt::format("-EXECABORT Transaction discarded because of: {}\r\n", reason));
  }
  if (client_.transaction) client_.transaction->is_doomed = true;
  agenda_.answer(request, agenda_.replies().add_error(error));
}

void Planner::queue(Request& request) {
  const CommandPlan& plan = *request.plan;
  if (plan.command->has(kNoMulti) || plan.handling == kSelect || plan.handling == kSubscription ||
      plan.name == "hello") {
    return refuse(request, "ERR Command not allowed inside a transaction");
  }
  client_.transaction->add_copy(Step::of(plan, request.words));
  answer(request, "+QUEUED\r\n");
}

bool Planner::add_admitted(Request& request, const KeyCensus& census) {
  const CommandPlan& plan = *request.plan;
  if (plan.runs_on_packed_keys() || plan.handling == kPlain) return add_on_keys(request, census);
  switch (plan.handling) {
    case kReset:
      client_.transaction.reset();
      client_.watches.clear();
      client_.subscriptions.clear();
      client_.session.kind = ClientKind::kNormal;
      return add_local(request);
    case kLocal: return add_local(request);
    case kExec: return add_exec(request);
    case kMulti:
      answer(request, client_.transaction ? "-ERR MULTI calls can not be nested\r\n" : "+OK\r\n");
      if (!client_.transaction) client_.transaction = std::make_unique<Task>();
      client_.transaction->is_transaction = true;
      return true;
    case kDiscard:
      answer(request, client_.transaction ? "+OK\r\n" : "-ERR DISCARD without MULTI\r\n");
      if (client_.transaction) client_.watches.clear();
      client_.transaction.reset();
      return true;
    case kWatch:
      if (client_.transaction) answer(request, "-ERR WATCH inside MULTI is not allowed\r\n");
      return request.is_answered;
    default: return false;
  }
}

bool Planner::add_local(Request& request) {
  request.is_call_counted = request.is_error_counted = true;
  agenda_.answer(request, agenda_.replies().add(request.resp3, [&](resp::Writer& out) {
    shared_.front_desk.run(client_.session, request.words, out);
  }));
  // Each protocol has lanes of its own, and two lanes keep no order between them.
  return !client_.session.closing && client_.session.reply.resp3() == request.resp3;
}

bool Planner::add_exec(Request& request) {
  request.transaction = std::move(client_.transaction);
  if (!request.transaction) {
    answer(request, "-ERR EXEC without MULTI\r\n");
  } else if (request.transaction->is_doomed) {
    client_.watches.clear();
    answer(request, "-EXECABORT Transaction discarded because of previous errors.\r\n");
  } else if (client_.watches.empty() && suits_lane(*request.backend, *request.transaction)) {
    request.merge = Merge::kArray;
    for (const Step& step : request.transaction->steps) {
      Operation& operation = add_packed_operation(*request.backend, *step.plan, step.words);
      operation.writes = operation.is_atomic = true;
    }
  }
  return !request.is_job();
}

bool Planner::suits_lane(Backend& backend, const Task& transaction) const {
  pack::Layout& layout = backend.layout();
  const auto suits = [&](const Step& step) {
    if (step.plan == nullptr || step.keys.size() != 1 || has_incomplete_pair(*step.plan, step.words)) return false;
    const Handling handling = step.plan->handling;
    const bool is_one_operation = handling == kOneKey || handling == kOneHash || step.plan->merge == Merge::kSum;
    return is_one_operation && backend.packs(step.keys[0]) &&
           layout.slot_of(step.keys[0]) == layout.slot_of(transaction.steps[0].keys[0]);
  };
  return !transaction.steps.empty() && !layout.stores_rows_as_text() && std::ranges::all_of(transaction.steps, suits);
}

bool Planner::add_on_keys(Request& request, const KeyCensus& census) {
  const CommandPlan& plan = *request.plan;
  Backend& backend = *request.backend;
  if (has_incomplete_pair(plan, request.words)) {
    agenda_.answer(request, agenda_.replies().add_error(wrong_arity_message(plan.name)));
    return true;
  }
  const bool is_all_plain = backend.passes_through() && census.packed == 0;
  // A Cluster cannot run a command on keys in several slots, but these have a meaning for each key alone.
  const bool may_split = plan.handling == kEachKey && (census.plain == 0 || backend.client().is_cluster());
  if (may_split && !(is_all_plain && census.shares_slot)) {
    add_for_each_key(request);
  } else if ((is_all_plain || plan.handling == kOneKey) && has_long_word(request.words)) {
    return false;
  } else if (is_all_plain) {
    // A script that declares no keys may still use packed ones, which a job finds out.
    if (may_block(*plan.command, request.words) || (plan.handling == kScript && census.plain == 0)) return false;
    if (plan.handling == kScript && plan.source_form.empty()) shared_.scripts.note(request.words[1]);
    add_plain_operation(plan, request.words, census.plain_slot.value_or(0));
  } else if (plan.handling == kOneKey || plan.handling == kOneHash) {
    add_packed_operation(backend, plan, request.words);
  }
  return !request.is_job();
}

Operation& Planner::add_packed_operation(Backend& backend, const CommandPlan& plan, Words words) {
  Operation& operation = agenda_.add_operation(plan, words);
  operation.slot = backend.layout().slot_of(words[1]);
  operation.is_for_hashes = plan.handling == kOneHash;
  choose_shortcut(operation);
  return operation;
}

void Planner::add_plain_operation(const CommandPlan& plan, Words words, Slot slot) {
  Operation& operation = agenda_.add_operation(plan, words);
  operation.slot = slot;
  operation.is_plain = true;
}

void Planner::add_for_each_key(Request& request) {
  const CommandPlan& per_key = *request.plan->per_key;
  const Words words = request.words;
  Backend& backend = *request.backend;
  const bool has_values = request.plan->pairs == Pairs::kKeysAndValues;
  const size_t words_per_key = has_values ? 2 : 1;
  const bool is_atomic = !backend.client().is_cluster() && words.size() > 1 + words_per_key;
  request.merge = request.plan->merge;
  for (size_t at = 1; at < words.size(); at += words_per_key) {
    const Words made =
        agenda_.keep({per_key.name, words[at], has_values ? words[at + 1] : Bytes()}).first(1 + words_per_key);
    if (backend.packs(words[at])) {
      add_packed_operation(backend, per_key, made).is_atomic = is_atomic;
    } else {
      add_plain_operation(per_key, made, backend.plain_slot(words[at]));
    }
  }
}

}  // namespace sardine::gateway
