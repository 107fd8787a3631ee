#include "client/exchange.h"

#include <fmt/core.h>

#include <algorithm>

#include "net/waiter.h"

namespace sardine::client {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeUntilOverdue = 200ms;
constexpr auto kTimeUntilReported = 1000ms;
constexpr auto kLongestSilence = 10s;

bool adds_preamble(const Exchange::Attempt& attempt) { return attempt.loads_script || attempt.asked != nullptr; }

}  // namespace

size_t Exchange::preambles_of(const Attempt& attempt) const {
  return size_t{attempt.loads_script} + size_t{attempt.asked != nullptr} + batch_.requests_[attempt.index].preambles;
}

void Exchange::add(Node& node, const Attempt& attempt) {
  const auto leg = std::ranges::find(legs_, &node, &Leg::node);
  Leg& target = leg == legs_.end() ? legs_.emplace_back(node) : *leg;
  target.attempts.push_back(attempt);
}

const std::vector<Exchange::Leg>& Exchange::run() {
  for (Leg& leg : legs_) send(leg);
  const bool blocks = batch_.is_abandoned_ != nullptr;
  const auto timeout_ms = static_cast<int>((blocks ? kTimeUntilReported : kTimeUntilOverdue).count());
  std::vector<pollfd> watched;
  std::vector<Leg*> waiting;
  for (;;) {
    watched.clear();
    waiting.clear();
    for (Leg& leg : legs_) {
      if (leg.socket && blocks && *batch_.is_abandoned_) {
        leg.failure = "the client has gone";
        end(leg);
      }
      if (!leg.socket) continue;
      watched.push_back(
          {leg.socket->descriptor(), static_cast<short>(POLLIN | (leg.socket->has_unsent() ? POLLOUT : 0))});
      waiting.push_back(&leg);
    }
    if (waiting.empty()) return legs_;
    net::wait_for(watched, timeout_ms, blocks ? net::Interruptible::kYes : net::Interruptible::kNo);
    const auto now = std::chrono::steady_clock::now();
    for (size_t i = 0; i < waiting.size(); ++i) {
      if (watched[i].revents == 0) {
        check_silence(*waiting[i], now);
      } else {
        waiting[i]->heard = now;
        receive(*waiting[i]);
      }
    }
  }
}

void Exchange::check_silence(Leg& leg, std::chrono::steady_clock::time_point now) {
  const auto silence = now - leg.heard;
  if (silence >= kTimeUntilReported && leg.node->is_replaced) return give_up(leg, "another node has taken its place");
  if (batch_.is_abandoned_ != nullptr || silence < kTimeUntilOverdue) return;
  if (glances_) return give_up(leg, "it is slow to answer");
  if (silence >= kLongestSilence) return give_up(leg, "it has been silent for 10 seconds");
  if (!leg.is_overdue) ++leg.node->overdue_requests;
  leg.is_overdue = true;
  if (silence >= kTimeUntilReported) leg.node->report_trouble("it has been silent for a second");
}

void Exchange::send(Leg& leg) {
  if (glances_ && leg.node->is_stalled()) {
    leg.failure = leg.node->endpoint().text() + " is not answering";
    return;
  }
  try {
    const int timeout_ms = glances_ ? static_cast<int>(kTimeUntilOverdue.count()) : Node::kConnectTimeoutMs;
    leg.socket = leg.node->borrow(batch_.protocol_, timeout_ms);
  } catch (const net::Error& error) {
    leg.was_refused = dynamic_cast<const Refused*>(&error) != nullptr;
    leg.failure = error.what();
    leg.node->note_failure(leg.failure);
    return;
  }
  leg.heard = std::chrono::steady_clock::now();
  leg.inbox = &batch_.new_inbox();
  resp::Writer gathered;
  const bool is_whole_batch = leg.attempts.size() == batch_.size() && std::ranges::none_of(leg.attempts, adds_preamble);
  for (size_t i = 0; i < leg.attempts.size() && !is_whole_batch; ++i) {
    const Attempt& attempt = leg.attempts[i];
    if (attempt.loads_script) {
      gathered.array(3);
      for (const Bytes word :
           {Bytes("SCRIPT"), Bytes("LOAD"), batch_.requests_[attempt.index].route.script->source()}) {
        gathered.bulk(word);
      }
    }
    if (attempt.asked != nullptr) gathered.buffer().append("*1\r\n$6\r\nASKING\r\n");
    gathered.buffer().append(batch_.words_of(attempt.index));
  }
  leg.was_sent = true;
  try {
    leg.socket->send((is_whole_batch ? batch_.words_ : gathered).buffer().view());
  } catch (const net::Error& error) {
    give_up(leg, error.what());
  }
}

void Exchange::receive(Leg& leg) {
  try {
    leg.socket->flush();
    if (!leg.socket->receive(*leg.inbox)) return;
    while (leg.answered < leg.attempts.size()) {
      const auto size = leg.scanner.scan(leg.inbox->view().substr(leg.scanned_bytes));
      if (!size) return;
      take_reply(leg, *size);
      leg.scanned_bytes += *size;
    }
    leg.node->give_back(std::move(leg.socket), batch_.protocol_);
    end(leg);
  } catch (const std::runtime_error& error) {
    give_up(leg, error.what());
  }
}

void Exchange::take_reply(Leg& leg, size_t size) {
  const Attempt& attempt = leg.attempts[leg.answered];
  const resp::Reply reply(leg.inbox->view().substr(leg.scanned_bytes, size));
  const bool is_preamble = leg.preambles_skipped < preambles_of(attempt);
  // A preamble's error says more than these two that follow from it, and decides whether to try again.
  const bool is_explained = leg.has_failed_preamble && (reply.is_error("NOSCRIPT") || reply.is_error("EXECABORT"));
  if (!is_explained && (!is_preamble || reply.is_error())) {
    Batch::Request& request = batch_.requests_[attempt.index];
    request.inbox = leg.inbox;
    request.reply_start = leg.scanned_bytes;
    request.reply_size = size;
  }
  if (is_preamble) {
    leg.has_failed_preamble = leg.has_failed_preamble || reply.is_error();
    ++leg.preambles_skipped;
    return;
  }
  leg.has_failed_preamble = false;
  leg.preambles_skipped = 0;
  ++leg.answered;
}

void Exchange::give_up(Leg& leg, Bytes reason) {
  leg.failure = fmt::format("no answer from {}: {}", leg.node->endpoint().text(), reason);
  leg.node->disconnect();
  leg.node->note_failure(reason);
  end(leg);
}

void Exchange::end(Leg& leg) {
  leg.socket.reset();
  if (leg.is_overdue) --leg.node->overdue_requests;
  leg.is_overdue = false;
}

}  // namespace sardine::client
