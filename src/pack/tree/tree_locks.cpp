#include "pack/tree/tree_locks.h"

#include <algorithm>
#include <chrono>

#include "net/waiter.h"

namespace sardine::pack {
namespace {

using namespace std::chrono_literals;

constexpr Bytes kLeaseMs = "3000";
constexpr auto kLockPatience = 10s;
constexpr auto kRestBetweenTries = 1ms;

constexpr Bytes kUnlock = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

}  // namespace

// A process that waits keeps only the locks that come before the one that it waits for, so no two wait for each other.
std::string TreeLocks::acquire(std::vector<size_t> tags) {
  for (size_t& tag : tags) tag = lock_of(tag);
  std::ranges::sort(tags);
  tags.erase(std::unique(tags.begin(), tags.end()), tags.end());
  const auto end = std::chrono::steady_clock::now() + kLockPatience;
  for (std::span<const size_t> left = tags;; net::rest(kRestBetweenTries)) {
    batch_.clear();
    for (const size_t tag : left) {
      batch_.add({.slot = tree_.slot(tag), .needs_whole_slot = true},
                 {"SET", key_for(tag), token_, "NX", "GET", "PX", kLeaseMs});
    }
    client_.run(batch_);
    const auto is_ours = [&](resp::Reply reply) {
      return reply.is_null() || reply.text() == token_ || reply.is_error("ASK");
    };
    size_t count = 0;
    while (count < left.size() && is_ours(batch_[count])) held_.push_back(left[count++]);
    if (count == left.size()) return {};

    std::string error(batch_[count].is_error() ? batch_[count].text() : "");
    if (error.empty() && std::chrono::steady_clock::now() >= end) error = "TRYAGAIN Other clients keep the keys locked";
    left = left.subspan(count);
    release(left.subspan(1));
    if (!error.empty()) {
      release();
      return error;
    }
  }
}

void TreeLocks::release() {
  release(held_);
  held_.clear();
}

// Errors are ignored, since a lock that cannot be released lapses by itself.
void TreeLocks::release(std::span<const size_t> tags) {
  batch_.clear();
  for (const size_t tag : tags) batch_.add({tree_.slot(tag)}, {"EVAL", kUnlock, "1", key_for(tag), token_});
  client_.run(batch_, client::Client::RetryPolicy::kNone);
}

}  // namespace sardine::pack
