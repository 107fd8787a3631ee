#include "gateway/round.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/version.h"
#include "gateway/shortcuts.h"

namespace sardine::gateway {
namespace {

// On a Cluster each change of slot costs a pipeline a trip to the backend, for which all clients wait.
constexpr size_t kMaxSlotChanges = 32;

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

std::string unsupported(Bytes name) {
  return fmt::format(
      "ERR unknown command '{}': it is not supported by the gateway, which has the string, hash, key and "
      "expiry commands and SCAN",
      name.substr(0, 64));
}

std::string info_text(const Clients& clients) {
  return fmt::format(
      "# Server\r\nredis_version:{}\r\nsardine_gateway:{}\r\nredis_mode:standalone\r\nprocess_id:{}\r\n\r\n"
      "# Clients\r\nconnected_clients:{}\r\n\r\n# Persistence\r\nloading:0\r\n\r\n"
      "# Replication\r\nrole:master\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n",
      kRedisVersion, sardine_version(), getpid(), clients.sessions.by_id.size());
}

// Returns the error for a request that may not run, or nothing. `plan` is null if the command is unknown.
std::string refusal_of(Engine& engine, const Session& session, const Command* command, const CommandPlan* plan,
                       Words words) {
  if (plan == nullptr) return unsupported(words[0]);
  if (plan->handling == Handling::kUnsupported) return unsupported(plan->name);
  const Bytes refusal = plan->handling == Handling::kLocal ? Bytes() : engine.admit(session, command, words);
  if (refusal.empty() && has_incomplete_pair(*plan, words)) return wrong_arity_message(plan->name);
  return std::string(refusal);
}

}  // namespace

Round::Round(pack::Layout& layout, ScratchEngine& scratch_engine, bool keeps_order)
    : layout_(layout),
      scratch_engine_(scratch_engine),
      keeps_order_(keeps_order),
      executor_(layout, scratch_engine, replies_, keeps_order),
      wide_(layout, scratch_engine, replies_),
      plans_(scratch_engine.engine().commands()) {}

void Round::refuse(Session& session, Bytes error) {
  requests_.push_back({.session = &session, .reply = replies_.add_error(error)});
}

bool Round::add(Session& session, Words words) {
  if (requests_.empty() || requests_.back().session != &session) slot_changes_ = 0;
  Engine& engine = scratch_engine_.engine();
  const Command* command = engine.commands().resolve(words);
  const CommandPlan* plan = command == nullptr ? nullptr : &plans_.of(*command);
  if (const std::string refusal = refusal_of(engine, session, command, plan, words); !refusal.empty()) {
    refuse(session, refusal);
    return true;
  }

  Request& request = requests_.emplace_back(
      Request{.session = &session, .resp3 = session.reply.resp3(), .first_operation = operations_.size()});
  switch (plan->handling) {
    case Handling::kLocal:
      scratch_engine_.read_clock();
      engine.run(session, {&words, 1}, SIZE_MAX);
      request.reply = replies_.take_from(session.reply);
      return !session.closing;
    case Handling::kInfo:
      request.reply =
          replies_.add(request.resp3, [&](resp::Writer& out) { out.verbatim(info_text(scratch_engine_.clients())); });
      return true;
    case Handling::kSeveralKeys:
    case Handling::kKeyspace:
      request.wide_plan = plan;
      request.words = words;
      return false;
    case Handling::kEachKey: add_for_each_key(request, *plan, words); return has_steps_left(request);
    default:
      Operation& operation = add_operation(request, *plan, words);
      operation.is_for_hashes = plan->handling == Handling::kOneHash;
      choose_shortcut(operation);
      return has_steps_left(request);
  }
}

bool Round::has_steps_left(const Request& request) {
  const Operation& operation = operations_[request.first_operation];
  if (keeps_order_ && operation.writes() && operation.slot != written_slot_) {
    written_slot_ = operation.slot;
    ++slot_changes_;
  }
  return slot_changes_ < kMaxSlotChanges;
}

Operation& Round::add_operation(Request& request, const CommandPlan& plan, Words words) {
  ++request.operation_count;
  return operations_.emplace_back(Operation{.plan = &plan,
                                            .words = words,
                                            .slot = layout_.slot_of(words[1]),
                                            .continues_request = request.operation_count > 1,
                                            .resp3 = request.resp3});
}

void Round::add_for_each_key(Request& request, const CommandPlan& plan, Words words) {
  const CommandPlan& per_key = *plan.per_key;
  const bool has_values = plan.pairs == Pairs::kKeysAndValues;
  const size_t words_per_key = has_values ? 2 : 1;
  request.merge = plan.merge;
  for (size_t at = 1; at < words.size(); at += words_per_key) {
    const Bytes value = has_values ? words[at + 1] : Bytes();
    const auto& made = made_words_.emplace_back(std::array{per_key.name, words[at], value});
    add_operation(request, per_key, Words(made).first(1 + words_per_key)).shortcut = plan.shortcut;
  }
}

void Round::finish() {
  size_t start = 0;
  size_t count = 0;
  for (size_t i = 0; i < requests_.size(); ++i) {
    count += requests_[i].operation_count;
    if (i + 1 < requests_.size() && requests_[i + 1].session == requests_[i].session) continue;
    executor_.add(std::span(operations_).subspan(start, count));
    start += count;
    count = 0;
  }
  executor_.run();
  for (Request& request : requests_) {
    if (request.wide_plan != nullptr) request.reply = wide_.run(*request.wide_plan, request.words, request.resp3);
    write_reply(request);
  }
  requests_.clear();
  operations_.clear();
  made_words_.clear();
  replies_.clear();
}

void Round::write_reply(const Request& request) {
  resp::Writer& out = request.session->reply;
  const auto operations = std::span(operations_).subspan(request.first_operation, request.operation_count);
  if (request.merge == Merge::kNone) {
    return out.buffer().append(replies_[operations.empty() ? request.reply : operations[0].reply]);
  }
  int64_t sum = 0;
  for (const Operation& operation : operations) {
    const Bytes reply = replies_[operation.reply];
    if (reply.starts_with('-')) return out.buffer().append(reply);
    if (request.merge == Merge::kSum) sum += resp::Reply(reply).integer();
  }
  if (request.merge == Merge::kOk) {
    out.ok();
  } else if (request.merge == Merge::kSum) {
    out.integer(sum);
  } else {
    out.array(operations.size());
    for (const Operation& operation : operations) out.buffer().append(replies_[operation.reply]);
  }
}

}  // namespace sardine::gateway
