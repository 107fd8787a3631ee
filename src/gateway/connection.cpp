#include "gateway/connection.h"

namespace sardine::gateway {
namespace {

constexpr size_t kMaxRequestsPerRound = 1024;
constexpr size_t kMaxUnsentBytes = size_t{1} << 20;
constexpr int64_t kMaxInputBytes = int64_t{1} << 30;

}  // namespace

Connection::Connection(ScratchEngine& scratch_engine, uv_stream_t& listener, Buffer& shared_input)
    : engine_(scratch_engine.engine()),
      clients_(scratch_engine.clients()),
      stream_(*this, scratch_engine.keyspace().memory.buffer_budget(), session_.reply.buffer(), shared_input) {
  session_.link = this;
  engine_.attach(session_);
  if (stream_.accept(listener, scratch_engine.keyspace().settings.tcp_keepalive)) {
    stream_.set_reading(true);
  } else {
    close();
  }
}

void Connection::turn_away(Bytes error) {
  session_.reply.error(error);
  session_.closing = true;
  send();
}

void Connection::on_input(size_t /*received_bytes*/) {
  may_have_requests_ = true;
  if (session_.closing) stream_.consume(stream_.input().size());
  const int64_t limit = clients_.needs_auth(session_) ? RequestReader::kMaxInputBytesBeforeAuth : kMaxInputBytes;
  if (std::cmp_greater(stream_.input().size(), limit)) close();
}

// What the client sent is still run, as it would have been if the client had waited.
void Connection::on_input_ended() {
  may_have_requests_ = true;
  send();
}

bool Connection::has_requests() const {
  return may_have_requests_ && !session_.closing && session_.reply.mark() <= kMaxUnsentBytes;
}

// A client may go on after MULTI's error, whether it has read it or not, in the belief that its commands are only
// queued. So nothing is run until the transaction ends, by the rules that Redis has for that.
bool Connection::is_in_transaction(Words request) {
  const auto is = [&](Bytes name) { return equals_ignoring_case(request[0], name); };
  if (!in_transaction_) {
    in_transaction_ = is("multi") && !clients_.needs_auth(session_);
    return in_transaction_;
  }
  const bool has_arguments = request.size() > 1;
  const bool is_run = is("quit") || (is("reset") && !has_arguments);
  if (is_run || is("exec") || (is("discard") && !has_arguments)) in_transaction_ = false;
  return !is_run;
}

void Connection::add_requests_to(Round& round) {
  using Outcome = RequestReader::Outcome;
  const Outcome outcome =
      reader_.read(stream_.input(), {.authenticated = !clients_.needs_auth(session_)}, round_size_, batch_);
  may_have_requests_ = outcome != Outcome::kNeedsInput;
  requests_in_round_ = 0;
  for (const Words request : batch_.requests()) {
    ++requests_in_round_;
    if (is_in_transaction(request)) {
      round.refuse(session_, "ERR MULTI is not supported by the gateway, so nothing is run up to EXEC or DISCARD");
    } else if (!round.add(session_, request)) {
      reader_.restart();
      may_have_requests_ = true;
      return;
    }
  }
  if (outcome != Outcome::kMalformed && outcome != Outcome::kHttp) return;
  round.refuse(session_,
               outcome == Outcome::kHttp ? "ERR Protocol error: this is not an HTTP server" : reader_.error());
  session_.closing = true;
}

void Connection::end_round() {
  // A round's replies are all held at once, so large ones make for small rounds.
  if (const size_t requests = batch_.requests().size(); requests > 0) {
    const size_t fitting = requests * kMaxUnsentBytes / (session_.reply.mark() + 1);
    round_size_ = std::clamp<size_t>(fitting, 1, std::clamp(4 * requests, round_size_, kMaxRequestsPerRound));
  }
  stream_.consume(batch_.bytes_of_first(requests_in_round_));
  batch_.shrink();
  send();
}

void Connection::send() {
  while (stream_.has_output() && !stream_.is_waiting_to_send() && !stream_.is_closing()) stream_.send_some();
  if (stream_.has_output()) return;
  stream_.shrink_buffers(/*is_idle=*/false);
  if (session_.closing || (stream_.has_input_ended() && !may_have_requests_)) close();
}

void Connection::close() {
  session_.closing = true;
  stream_.close();
}

}  // namespace sardine::gateway
