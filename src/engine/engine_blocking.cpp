// This part of the engine resumes blocked clients: when a key is ready, when time runs out, or when background work has
// finished their command.
#include "engine/acl/guard.h"
#include "engine/call.h"
#include "engine/clients.h"
#include "engine/engine.h"
#include "engine/stats/profiler.h"

namespace sardine {

void Engine::serve_waiters() {
  keyspace_.waiters.serve_ready_lines(
      [&](size_t database, Type type, Bytes key) {
        const Any value = keyspace_.databases[database].peek(key);
        const bool is_available = value && value.type() == type;
        keyspace_.storage.fields_hidden_before_ms = 0;
        return is_available;
      },
      [&](Waiter& waiter, const Waiters::Request& request) { return retry(static_cast<Session&>(waiter), request); });
  profiler_.read();
}

bool Engine::retry(Session& session, const Waiters::Request& request) {
  // A closing session is skipped, because whatever it popped would be lost.
  if (session.closing) return true;
  const Command& command = *commands_.all()[request.command_id].command;
  if (clients_.pause.holds(session, &command)) return false;
  const std::vector<Bytes> words(request.words.begin(), request.words.end());
  const size_t reply_mark = session.reply.mark();
  const Turn turn(clients_, session);
  if (const auto denial = acl::find_denial(session, command, words)) {
    count_rejection(command);
    reply_error(session, clients_.deny(session, *denial));
  } else if (!execute(session, command, words, /*may_block=*/true)) {
    if (!session.later_pushes.buffer().empty()) session.link->wake();
    return true;
  }
  wake(session, reply_mark);
  return true;
}

void Engine::time_out_waiters() {
  const int64_t now_us = keyspace_.clock.steady_us();
  keyspace_.waiters.mark_due_retries(now_us);
  if (keyspace_.waiters.has_ready_lines() && !is_serving_others()) {
    keyspace_.now.advance();
    serve_waiters();
  }
  while (Waiter* waiter = keyspace_.waiters.overdue(now_us)) unblock(static_cast<Session&>(*waiter));
}

void Engine::unblock(Session& session, Bytes error) {
  const size_t reply_mark = session.reply.mark();
  if (!error.empty()) {
    reply_error(session, error);
  } else if (session.timeout_reply) {
    session.timeout_reply(session.reply);
  } else {
    session.reply.null_array();
  }
  count_ended_wait(session, !error.empty());
  wake(session, reply_mark);
}

void Engine::wake(Session& session, size_t reply_mark) {
  session.drop_reply_if_unwanted(reply_mark);
  stop_waiting(session);
  session.active_ms = keyspace_.now.recent_ms();
  session.link->wake();
}

void Engine::stop_waiting(Session& session) {
  keyspace_.waiters.remove(session);
  session.timeout_reply = nullptr;
  std::erase_if(sliced_commands_, [&](const auto& sliced_command) { return sliced_command.first == &session; });
}

void Engine::run_sliced(Call& call, std::unique_ptr<SlicedCommand> sliced_command) {
  // The first slice runs at once, so that a short command does not have to wait for housekeeping.
  const int64_t end_us = keyspace_.clock.steady_us() + Housekeeper::kSliceUs;
  while (sliced_command->step()) {
    if (!call.may_block || keyspace_.clock.steady_us() < end_us) continue;
    call.block_request = BlockRequest{};
    sliced_commands_.emplace_back(&call.session, std::move(sliced_command));
    return;
  }
  sliced_command->reply(call.reply);
}

bool Engine::step_sliced_command() {
  if (sliced_commands_.empty()) return false;
  auto& [session, sliced_command] = sliced_commands_.front();
  if (sliced_command->step()) return true;
  const size_t reply_mark = session->reply.mark();
  session->reply.set_capped(false);
  sliced_command->reply(session->reply);
  count_ended_wait(*session, false);
  wake(*session, reply_mark);
  return true;
}

void Engine::count_ended_wait(const Session& session, bool failed) {
  ++clients_.stats.total_commands_processed;
  profiler_.count_call(commands_.id_of(*session.last_command), 0, failed, true);
}

}  // namespace sardine
