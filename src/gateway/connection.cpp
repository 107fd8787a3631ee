#include "gateway/connection.h"

#include "engine/command_keys.h"
#include "gateway/job_runner.h"

namespace sardine::gateway {
namespace {

constexpr size_t kMaxBatchRequests = 1024;
constexpr size_t kMaxUnsentBytes = size_t{1} << 20;
// This is Redis's default limit for a subscriber.
constexpr size_t kMaxUnsentMessageBytes = size_t{32} << 20;
constexpr size_t kMaxKeptBytes = size_t{128} * 1024;
constexpr int64_t kMaxInputBytes = int64_t{1} << 30;

}  // namespace

Connection::Connection(Shared& shared, Commons& commons, uv_stream_t& listener)
    : shared_(shared),
      commons_(commons),
      client_(shared.fibers, *this),
      stream_(*this, shared.front_desk.keyspace().memory.buffer_budget(), client_.session.reply.buffer(),
              commons.input),
      planner_(shared, client_, agenda_),
      stage_(shared.keeps_order) {
  client_.session.link = this;
  shared.front_desk.engine().attach(client_.session);
  if (stream_.accept(listener, shared.front_desk.keyspace().settings.tcp_keepalive)) {
    stream_.set_reading(true);
  } else {
    close();
  }
}

Connection::~Connection() { shared_.front_desk.engine().detach(client_.session); }

void Connection::turn_away(Bytes error) {
  client_.session.reply.error(error);
  client_.session.closing = true;
  send();
}

void Connection::wake() {
  if (!is_ready_) commons_.ready.push_back(this);
  is_ready_ = true;
}

void Connection::on_input(size_t /*received_bytes*/) {
  may_have_input_ = true;
  if (client_.session.closing) stream_.consume(stream_.input().size());
  const bool needs_auth = shared_.front_desk.clients().needs_auth(client_.session);
  const int64_t limit = needs_auth ? RequestReader::kMaxInputBytesBeforeAuth : kMaxInputBytes;
  if (std::cmp_greater(stream_.input().size(), limit)) return close();
  // Taking the requests now saves the stream from copying them.
  if (agenda_.pending().empty() && requests_taken_ == requests_.size() && may_take_requests()) read_batch();
  wake();
}

// What the client sent is still run, as it would have been if the client had waited.
void Connection::on_input_ended() {
  may_have_input_ = true;
  abandon();
  wake();
}

void Connection::abandon() {
  client_.is_abandoned = true;
  if (job_fiber_ != nullptr && is_job_blocking_) shared_.fibers.interrupt(*job_fiber_);
}

void Connection::on_closed() {
  is_closed_ = true;
  wake();
}

void Connection::on_lane_done() {
  if (--lanes_awaited_ > 0) return;
  stage_.finish(agenda_);
  wake();
}

void Connection::on_message(resp::Reply message) {
  if (stream_.is_closing()) return;
  Subscriptions::write(message, client_.session.reply);
  if (stream_.unsent_bytes() > kMaxUnsentMessageBytes) close();
  wake();
}

bool Connection::may_take_requests() const {
  const bool has_more = may_have_input_ || requests_taken_ < requests_.size() || !protocol_error_.empty();
  return has_more && !client_.session.closing && client_.session.reply.mark() <= kMaxUnsentBytes;
}

void Connection::advance() {
  is_ready_ = false;
  if (stream_.is_closing()) return;
  if (is_busy()) return send();
  write_replies();
  if (agenda_.pending().empty()) {
    send();
    if (!may_take_requests()) return;
    take_requests();
    write_replies();
  }
  if (agenda_.pending().empty()) {
    send();
    // Other clients get a turn before the next batch.
    if (may_take_requests()) wake();
  } else if (Stage::needs_fiber(agenda_, agenda_.pending()[0])) {
    start_job();
  } else {
    lanes_awaited_ = stage_.start(agenda_, *this);
  }
}

void Connection::write_replies() {
  if (agenda_.pending().empty()) return;
  const size_t mark = client_.session.reply.mark();
  agenda_.write_replies(client_.session, shared_.front_desk, shared_.front_desk.steady_us() - taken_at_us_);
  batch_reply_bytes_ += client_.session.reply.mark() - mark;
}

void Connection::read_batch() {
  using Outcome = RequestReader::Outcome;
  // A batch's replies are all held at once, so large ones make for small batches.
  if (const size_t count = requests_.size(); count > 0) {
    const size_t fitting = count * kMaxUnsentBytes / (batch_reply_bytes_ + 1);
    batch_size_ = std::clamp<size_t>(fitting, 1, std::clamp(4 * count, batch_size_, kMaxBatchRequests));
  }
  batch_reply_bytes_ = 0;
  if (!protocol_error_.empty()) return;

  RequestBatch& batch = commons_.batch;
  const Bytes input = stream_.input();
  const bool is_authenticated = !shared_.front_desk.clients().needs_auth(client_.session);
  const Outcome outcome = reader_.read(input, {.authenticated = is_authenticated}, batch_size_, batch);
  may_have_input_ = outcome == Outcome::kMayHaveMore;
  if (outcome == Outcome::kMalformed) protocol_error_ = reader_.error();
  if (outcome == Outcome::kHttp) protocol_error_ = "ERR Protocol error: this is not an HTTP server";

  const Bytes parsed = input.substr(0, batch.bytes_of_first(batch.requests().size()));
  batch_bytes_.clear();
  batch_bytes_.append(parsed);
  words_.clear();
  for (const Words request : batch.requests()) {
    for (const Bytes word : request) {
      // An inline request's words are in the reader, and stay there until the next batch.
      const auto offset = reinterpret_cast<uintptr_t>(word.data()) - reinterpret_cast<uintptr_t>(parsed.data());
      words_.push_back(offset < parsed.size() ? Bytes(batch_bytes_.data() + offset, word.size()) : word);
    }
  }
  requests_.clear();
  requests_taken_ = 0;
  Words rest = words_;
  for (const Words request : batch.requests()) {
    requests_.push_back(rest.first(request.size()));
    rest = rest.subspan(request.size());
  }
  stream_.consume(parsed.size());
  batch.shrink();
}

void Connection::take_requests() {
  if (requests_taken_ == requests_.size()) read_batch();
  taken_at_us_ = shared_.front_desk.steady_us();
  while (requests_taken_ < requests_.size()) {
    if (!planner_.add(requests_[requests_taken_++])) return;
  }
  if (protocol_error_.empty()) return;
  planner_.add_error(protocol_error_);
  client_.session.closing = true;
}

void Connection::start_job() {
  Request& request = agenda_.pending()[0];
  is_job_blocking_ = request.plan != nullptr &&
                     (request.plan->handling == Handling::kWait || may_block(*request.plan->command, request.words));
  send();
  try {
    job_fiber_ = shared_.fibers.start([this] {
      JobRunner(shared_, client_, agenda_).run();
      // Later requests may depend on what the command would have popped.
      if (is_job_blocking_ && client_.is_abandoned) close();
      job_fiber_ = nullptr;
      wake();
    });
  } catch (const std::system_error&) {
    close();
  }
}

void Connection::send() {
  while (stream_.has_output() && !stream_.is_waiting_to_send() && !stream_.is_closing()) stream_.send_some();
  if (stream_.has_output() || !agenda_.pending().empty()) return;
  stream_.shrink_buffers(/*is_idle=*/false);
  if (requests_taken_ == requests_.size() && batch_bytes_.capacity() > kMaxKeptBytes) {
    batch_bytes_.release();
    std::vector<Bytes>().swap(words_);
  }
  if (client_.session.closing || (stream_.has_input_ended() && !may_take_requests())) close();
}

void Connection::close() {
  client_.session.closing = true;
  abandon();
  stream_.close();
}

}  // namespace sardine::gateway
