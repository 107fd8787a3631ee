#include "transport/io_thread.h"

#include <pthread.h>

#include <algorithm>

#include "transport/event_loop.h"

namespace sardine {
namespace {

// A larger reply's buffer is worth a wake-up to get back.
constexpr size_t kMaxLingeringBytes = size_t{16} * 1024;
// A batch is freed once it has this many times the memory that recent traffic has needed.
constexpr size_t kMaxOversize = 4;
constexpr size_t kMinReadBytes = size_t{4} * 1024;

}  // namespace

IoThread::Lease::Lease(IoThread& thread, ClientSocket& socket, Client& client)
    : thread_(thread), socket_(socket), client_(client) {
  ++thread.clients_;
  order(Action::kAttach);
}

void IoThread::Lease::send(Bytes bytes, Bytes spilled) {
  spilled_ = spilled;
  order(Action::kSend, bytes);
}

void IoThread::Lease::obey(Action action, Bytes bytes) {
  if (is_stalled_ && action != Action::kSend) {
    std::erase(thread_.stalled_, this);
    is_stalled_ = false;
  }
  switch (action) {
    case Action::kAttach: return socket_.attach(thread_.loop_, *this);
    case Action::kStartReading: return socket_.set_reading(true);
    case Action::kStopReading: return socket_.set_reading(false);
    case Action::kFinish: return socket_.finish();
    case Action::kClose: return socket_.close();
    case Action::kDetach: return socket_.detach();
    case Action::kSend: break;
  }
  const ClientSocket::Sent sent = socket_.send(bytes, ClientSocket::IfFull::kWait);
  if (!spilled_.empty()) drop_resident_pages_of(spilled_);
  thread_.add_event({.client = &client_, .kind = Event::Kind::kSent, .is_trouble = sent.is_waiting, .size = sent.bytes},
                    /*is_urgent=*/sent.is_waiting || sent.bytes > kMaxLingeringBytes);
}

ClientSocket::InputSpace IoThread::Lease::input_space() {
  Buffer& bytes = thread_.filling_.bytes;
  const size_t limit = thread_.batch_bytes_.load(std::memory_order_relaxed);
  if (bytes.size() + kMinReadBytes <= limit)
    return {bytes, std::min(limit - bytes.size(), ClientSocket::kMaxReadBytes)};
  is_stalled_ = true;
  thread_.stalled_.push_back(this);
  return {bytes, 0};
}

void IoThread::Lease::on_received(size_t bytes) {
  last_batch_read_ = thread_.batch_number_;
  thread_.pacer_.note_read(pacer_period_);
  thread_.add_event({.client = &client_, .kind = Event::Kind::kReceived, .size = bytes});
}

void IoThread::Lease::on_input_ended(bool was_reset) {
  thread_.add_event({.client = &client_, .kind = Event::Kind::kInputEnded, .is_trouble = was_reset});
}

void IoThread::Lease::on_tls_failure(Bytes reason) {
  thread_.filling_.bytes.append(reason);
  thread_.add_event({.client = &client_, .kind = Event::Kind::kTlsFailure, .size = reason.size()});
}

void IoThread::Lease::on_written(bool has_failed) {
  thread_.add_event({.client = &client_, .kind = Event::Kind::kWritten, .is_trouble = has_failed});
}

void IoThread::Lease::on_detached() { thread_.add_event({.client = &client_, .kind = Event::Kind::kDetached}); }

void IoThread::Lease::on_closed() { thread_.add_event({.client = &client_, .kind = Event::Kind::kClosed}); }

void IoThread::Batch::clear() {
  events.clear();
  bytes.clear();
  requests.clear();
  words.clear();
}

void IoThread::Batch::swap(Batch& other) noexcept {
  events.swap(other.events);
  bytes.swap(other.bytes);
  requests.swap(other.requests);
  words.swap(other.words);
  std::swap(charged_bytes, other.charged_bytes);
}

size_t IoThread::Batch::used_bytes() const {
  return events.size() * sizeof(Event) + bytes.size() + requests.size() * sizeof(ParsedAhead::Request) +
         words.size() * sizeof(Bytes);
}

IoThread::IoThread(const Wakeup& events_ready, BufferBudget& budget) : budget_(budget), events_ready_(events_ready) {
  open_event_loop(loop_, this);
  orders_ready_.listen_on(loop_);
  uv_idle_init(&loop_, &after_nap_);
  uv_prepare_init(&loop_, &before_waiting_);
  uv_prepare_start(&before_waiting_, [](uv_prepare_t* prepare) { of(prepare->loop).hand_over(); });
  try {
    thread_ = std::thread(&IoThread::run, this);
  } catch (const std::system_error&) {
    close_event_loop(loop_);
    throw;
  }
}

IoThread::~IoThread() {
  post();
  {
    const std::scoped_lock lock(mailbox_.mutex);
    mailbox_.is_stopping = true;
  }
  orders_ready_.signal();
  thread_.join();
  close_event_loop(loop_);
  deliver(mailbox_.batch);
  deliver(filling_);
  budget_.heap_bytes -= charged_bytes_;
}

void IoThread::post() {
  if (gathered_orders_.empty() && !is_hurried_) return;
  has_posted_since_tick_ = has_posted_since_tick_ || !gathered_orders_.empty();
  {
    const std::scoped_lock lock(mailbox_.mutex);
    mailbox_.orders.insert(mailbox_.orders.end(), gathered_orders_.begin(), gathered_orders_.end());
    mailbox_.is_hurried = mailbox_.is_hurried || is_hurried_;
  }
  gathered_orders_.clear();
  is_hurried_ = false;
  orders_ready_.signal();
}

void IoThread::deliver() {
  bool is_batch_waiting = false;
  {
    const std::scoped_lock lock(mailbox_.mutex);
    if (!mailbox_.has_batch) return;
    delivering_.swap(mailbox_.batch);
    is_batch_waiting = mailbox_.is_batch_waiting;
    mailbox_.has_batch = mailbox_.is_batch_waiting = false;
  }
  if (is_batch_waiting) orders_ready_.signal();
  const size_t used_bytes = delivering_.used_bytes();
  largest_batch_.in_this_tick = std::max(largest_batch_.in_this_tick, used_bytes);
  charge(delivering_, std::max(delivering_.charged_bytes, used_bytes));
  deliver(delivering_);
  const size_t needed_bytes = std::max(largest_batch_.in_this_tick, largest_batch_.in_last_tick);
  if (delivering_.charged_bytes > kMaxOversize * needed_bytes) {
    charge(delivering_, 0);
    Batch().swap(delivering_);
  }
}

void IoThread::deliver(Batch& batch) {
  ByteReader bytes(batch.bytes.view());
  std::span<const ParsedAhead::Request> requests = batch.requests;
  for (const Event& event : batch.events) {
    Client& client = *event.client;
    switch (event.kind) {
      case Event::Kind::kReceived:
        client.on_relayed(bytes.take(event.size), {requests.first(event.request_count), batch.words.data()});
        requests = requests.subspan(event.request_count);
        break;
      case Event::Kind::kSent: client.on_sent({event.size, event.is_trouble, event.is_trouble}); break;
      case Event::Kind::kInputEnded: client.on_input_ended(event.is_trouble); break;
      case Event::Kind::kTlsFailure: client.on_tls_failure(bytes.take(event.size)); break;
      case Event::Kind::kWritten: client.on_written(event.is_trouble); break;
      case Event::Kind::kDetached: client.on_detached(); break;
      case Event::Kind::kClosed: client.on_closed(); break;
    }
  }
  batch.clear();
}

void IoThread::charge(Batch& batch, size_t bytes) {
  budget_.heap_bytes += bytes - batch.charged_bytes;
  charged_bytes_ += bytes - batch.charged_bytes;
  batch.charged_bytes = bytes;
}

// Each hurry brings another of the three batches here, so after a few idle ticks all have been freed.
void IoThread::tick() {
  largest_batch_ = {.in_last_tick = largest_batch_.in_this_tick};
  if (has_posted_since_tick_ || charged_bytes_ > 0) hurry();
  has_posted_since_tick_ = false;
}

void IoThread::run() {
  pthread_setname_np(pthread_self(), "sardine-io");
  uv_run(&loop_, UV_RUN_DEFAULT);
}

void IoThread::obey_orders() {
  {
    const std::scoped_lock lock(mailbox_.mutex);
    taken_orders_.swap(mailbox_.orders);
    has_urgent_events_ = has_urgent_events_ || mailbox_.is_hurried;
    mailbox_.is_hurried = false;
    if (mailbox_.is_stopping) uv_stop(&loop_);
  }
  for (const Order& order : taken_orders_) order.lease->obey(order.action, order.bytes);
  taken_orders_.clear();
}

void IoThread::add_event(const Event& event, bool is_urgent) {
  filling_.events.push_back(event);
  has_urgent_events_ = has_urgent_events_ || is_urgent;
}

void IoThread::hand_over() {
  if (!has_urgent_events_) return;
  {
    const std::scoped_lock lock(mailbox_.mutex);
    mailbox_.is_batch_waiting = mailbox_.has_batch;
    if (mailbox_.has_batch) return;
  }
  if (stalled_.empty() && pacer_.should_nap(uv_hrtime())) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(BatchPacer::kNapNs));
    // This keeps the loop from sleeping in its next poll.
    uv_idle_start(&after_nap_, [](uv_idle_t* idle) { uv_idle_stop(idle); });
    return;
  }
  // The bytes no longer move, so words may point into them.
  ByteReader bytes(filling_.bytes.view());
  for (Event& event : filling_.events) {
    if (event.kind == Event::Kind::kSent) continue;
    const Bytes piece = bytes.take(event.size);
    if (event.kind != Event::Kind::kReceived) continue;
    const size_t earlier_requests = filling_.requests.size();
    parse_ahead(piece, filling_.requests, filling_.words);
    event.request_count = static_cast<uint32_t>(filling_.requests.size() - earlier_requests);
  }
  {
    const std::scoped_lock lock(mailbox_.mutex);
    mailbox_.batch.swap(filling_);
    mailbox_.has_batch = true;
  }
  events_ready_.signal();
  resume_stalled();
  ++batch_number_;
  has_urgent_events_ = !stalled_.empty();
}

// The kernel reports ready sockets in much the same order each time, so the first would fill every batch. If any has
// had no turn, those that have had one miss the next batch, which puts them last.
void IoThread::resume_stalled() {
  const auto has_had_turn = [&](const Lease* lease) { return lease->last_batch_read_ == batch_number_; };
  const bool have_all_had_turns = std::ranges::all_of(stalled_, has_had_turn);
  for (Lease* lease : stalled_) {
    lease->is_stalled_ = has_had_turn(lease) && !have_all_had_turns;
    if (!lease->is_stalled_) lease->socket_.set_reading(true);
  }
  std::erase_if(stalled_, [](const Lease* lease) { return !lease->is_stalled_; });
}

}  // namespace sardine
