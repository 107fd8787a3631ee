#include "client/exchange.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace sardine::client {
namespace {

constexpr int kSilenceMs = 10'000;

size_t preambles_of(const Exchange::Attempt& attempt) {
  return size_t{attempt.loads_script} + size_t{attempt.asked != nullptr};
}

}  // namespace

void Exchange::add(Node& node, const Attempt& attempt) {
  const auto leg = std::ranges::find(legs_, &node, &Leg::node);
  Leg& target = leg == legs_.end() ? legs_.emplace_back(node) : *leg;
  target.attempts.push_back(attempt);
}

const std::vector<Exchange::Leg>& Exchange::run() {
  for (Leg& leg : legs_) send(leg);
  std::vector<pollfd> watched;
  std::vector<Leg*> waiting;
  for (;;) {
    watched.clear();
    waiting.clear();
    for (Leg& leg : legs_) {
      if (!leg.failure.empty() || leg.answered == leg.attempts.size()) continue;
      watched.push_back(
          {leg.socket->descriptor(), static_cast<short>(POLLIN | (leg.socket->has_unsent() ? POLLOUT : 0))});
      waiting.push_back(&leg);
    }
    if (waiting.empty()) return legs_;
    const bool silent = TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), kSilenceMs)) <= 0;
    for (size_t i = 0; i < waiting.size(); ++i) {
      if (silent) give_up(*waiting[i], "it has been silent for 10 seconds");
      if (watched[i].revents != 0) receive(*waiting[i]);
    }
  }
}

void Exchange::send(Leg& leg) {
  try {
    leg.socket = &leg.node->ready_socket();
  } catch (const net::Error& error) {
    leg.was_refused = dynamic_cast<const Refused*>(&error) != nullptr;
    leg.failure = error.what();
    return;
  }
  leg.inbox = &batch_.new_inbox();
  resp::Writer gathered;
  const bool is_whole_batch = leg.attempts.size() == batch_.size() && std::ranges::none_of(leg.attempts, preambles_of);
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
  } catch (const std::runtime_error& error) {
    give_up(leg, error.what());
  }
}

void Exchange::take_reply(Leg& leg, size_t size) {
  const Attempt& attempt = leg.attempts[leg.answered];
  const resp::Reply reply(leg.inbox->view().substr(leg.scanned_bytes, size));
  const bool is_preamble = leg.preambles_skipped < preambles_of(attempt);
  // If the script could not be loaded, the reason for that says more than NOSCRIPT, and decides whether to try again.
  const bool is_explained = leg.has_failed_preamble && reply.is_error("NOSCRIPT");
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
}

}  // namespace sardine::client
