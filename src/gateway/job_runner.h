#pragma once

#include "gateway/agenda.h"
#include "gateway/client_state.h"

namespace sardine::gateway {

// Runs the request at the front of a client's agenda, when that is a job or has been diverted by a lane. It must be
// used on a fiber.
class JobRunner {
 public:
  JobRunner(Shared& shared, ClientState& client, Agenda& agenda);
  JobRunner(const JobRunner&) = delete;
  JobRunner& operator=(const JobRunner&) = delete;
  ~JobRunner();

  // Answers the request, or its diverted operations.
  void run();

 private:
  // Calls `write`, and returns the reply that it wrote, or the error that it threw.
  ReplyRange reply_from(FunctionRef<void(resp::Writer& out)> write);
  void run_diverted();
  // Runs operations that have met a lock or a moving slot again, and waits for those this time.
  void wait_and_retry(std::span<Operation> operations);
  void run_request(resp::Writer& out);
  // Runs a command that is not for run_task(), and returns false if it is for that.
  bool run_aside(const CommandPlan& plan, Words words, resp::Writer& out);
  void run_transaction(Task& transaction, resp::Writer& out);
  void run_foreign(resp::Writer& out);
  void run_step(Step step, resp::Writer& out);
  // Calls run_task() once it is the task's turn.
  void run_in_turn(Task& task, Watches& watches, resp::Writer& out);
  void select(resp::Writer& out);
  // Records the namespaces' settings again after the backend has been flushed.
  void restore_namespaces(KeyspaceAction flush);

  Shared& shared_;
  ClientState& client_;
  Agenda& agenda_;
  Request& request_;
  std::unique_ptr<Worker> worker_;
  Job job_;
};

}  // namespace sardine::gateway
