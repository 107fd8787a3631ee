#pragma once

#include "gateway/backend.h"
#include "gateway/front_desk.h"
#include "gateway/task.h"

namespace sardine::gateway {

// Holds one of a client's requests until its reply is written.
struct Request {
  // A request is answered at once, or through its operations, or by a job.
  bool is_job() const { return !is_answered && operation_count == 0; }

  const CommandPlan* plan;  // It is null if the gateway does not know the command.
  Words words;
  Backend* backend;
  bool resp3 = false;
  // If this is true, the reply is in `reply`, whatever the operations hold.
  bool is_answered = false;
  // These are true if INFO has counted the call, and its error if it has one.
  bool is_call_counted = false;
  bool is_error_counted = false;
  Merge merge = Merge::kNone;
  ReplyRange reply;
  // These two give the request's range among the agenda's operations.
  size_t first_operation = 0;
  size_t operation_count = 0;
  std::unique_ptr<Task> transaction;  // Only an EXEC has one.
};

// Holds the requests that one client has in progress, in order.
class Agenda {
 public:
  // Requests may be added only while no lane or job is working on any. A reference is good until the next is added.
  Request& add(const CommandPlan* plan, Words words, Backend& backend, bool resp3);
  // Adds an operation to the last request.
  Operation& add_operation(const CommandPlan& plan, Words words);
  // Keeps the words of an operation that a request such as MSET is split into.
  Words keep(std::array<Bytes, 3> words) { return made_words_.emplace_back(words); }
  Replies& replies() { return replies_; }

  // Returns the requests whose replies have not been written.
  std::span<Request> pending() { return std::span(requests_).subspan(written_); }
  std::span<Operation> operations_of(const Request& request) {
    return std::span(operations_).subspan(request.first_operation, request.operation_count);
  }
  // Answers a request with this reply.
  void answer(Request& request, ReplyRange reply);
  // If an operation has met an outage of the backend, this refuses those that have not run. They could overtake a write
  // that may still arrive, and each would wait for the backend again.
  void refuse_rest_after_outage(std::span<const Operation> tried);

  // Writes the replies that are due to the session, and counts the requests as having taken `us`. The agenda is emptied
  // once all are written.
  void write_replies(Session& session, FrontDesk& front_desk, int64_t us);

 private:
  // Returns the request's reply, unless that has to be merged from several that are not errors.
  std::optional<Bytes> single_reply(const Request& request);
  void write_merged(const Request& request, resp::Writer& out);

  std::vector<Request> requests_;
  size_t written_ = 0;
  std::vector<Operation> operations_;
  std::deque<std::array<Bytes, 3>> made_words_;
  Replies replies_;
};

}  // namespace sardine::gateway
