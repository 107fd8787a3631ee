#include "gateway/agenda.h"

namespace sardine::gateway {
namespace {

// One huge request should not leave a connection with all the memory that it took.
constexpr size_t kMaxKeptOperations = 2048;

}  // namespace

Request& Agenda::add(const CommandPlan* plan, Words words, Backend& backend, bool resp3) {
  return requests_.emplace_back(Request{
      .plan = plan, .words = words, .backend = &backend, .resp3 = resp3, .first_operation = operations_.size()});
}

Operation& Agenda::add_operation(const CommandPlan& plan, Words words) {
  Request& request = requests_.back();
  ++request.operation_count;
  return operations_.emplace_back(Operation{.plan = &plan,
                                            .words = words,
                                            .replies = &replies_,
                                            .writes = plan.command->has(kWrite | kMayWrite),
                                            .continues_request = request.operation_count > 1,
                                            .resp3 = request.resp3});
}

void Agenda::answer(Request& request, ReplyRange reply) {
  request.reply = reply;
  request.is_answered = true;
  for (Operation& operation : operations_of(request)) operation.is_answered = true;
}

void Agenda::refuse_rest_after_outage(std::span<const Operation> tried) {
  if (std::ranges::none_of(tried, &Operation::has_met_outage)) return;
  for (Operation& operation : operations_) {
    if (!operation.is_answered) operation.fail("TRYAGAIN Not run, since the backend failed an earlier command");
  }
}

std::optional<Bytes> Agenda::single_reply(const Request& request) {
  if (request.is_answered) return replies_[request.reply];
  if (request.merge == Merge::kNone) return operations_[request.first_operation].reply_bytes();
  for (const Operation& operation : operations_of(request)) {
    const Bytes reply = operation.reply_bytes();
    const bool has_place =
        request.merge == Merge::kArray || (request.merge == Merge::kStrings && reply.starts_with("-WRONGTYPE"));
    if (operation.has_failed || (reply.starts_with('-') && !has_place)) return reply;
  }
  return std::nullopt;
}

void Agenda::write_merged(const Request& request, resp::Writer& out) {
  const std::span<Operation> operations = operations_of(request);
  if (request.merge == Merge::kOk) return out.ok();
  if (request.merge == Merge::kSum) {
    int64_t sum = 0;
    for (const Operation& operation : operations) sum += resp::Reply(operation.reply_bytes()).integer();
    return out.integer(sum);
  }
  out.array(operations.size());
  for (const Operation& operation : operations) {
    const Bytes reply = operation.reply_bytes();
    const Bytes null = request.resp3 ? "_\r\n" : "$-1\r\n";
    out.buffer().append(request.merge == Merge::kStrings && reply.starts_with('-') ? null : reply);
  }
}

void Agenda::write_replies(Session& session, FrontDesk& front_desk, int64_t us) {
  for (const Request& request : pending()) {
    if (request.is_job() || !std::ranges::all_of(operations_of(request), &Operation::is_answered)) return;
    const std::optional<Bytes> reply = single_reply(request);
    const bool is_error = reply && reply->starts_with('-');
    if (!reply) {
      write_merged(request, session.reply);
    } else if (is_error && !request.is_error_counted) {
      front_desk.engine().reply_error(session, resp::Reply(*reply).text());
    } else {
      session.reply.buffer().append(*reply);
    }
    if (!request.is_call_counted && request.plan != nullptr)
      front_desk.count_call(*request.plan->command, us, is_error);
    ++written_;
  }
  requests_.clear();
  written_ = 0;
  operations_.clear();
  if (operations_.capacity() > kMaxKeptOperations) operations_.shrink_to_fit();
  made_words_.clear();
  replies_.clear();
}

}  // namespace sardine::gateway
