#include "pack/tree/backend_watch.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

constexpr int64_t kLookPeriodUs = kSecondUs;

// The layout gives its keys no TTL, so the volatile policies leave them alone.
std::string reason_to_fear_eviction(Bytes info) {
  const Bytes policy = resp::info_field(info, "maxmemory_policy");
  if (!policy.starts_with("allkeys") || resp::info_field(info, "maxmemory") == "0") return {};
  return fmt::format(
      "the backend's maxmemory-policy is {}, which could evict the models and the layout. Set it to "
      "noeviction or a volatile policy",
      policy);
}

}  // namespace

BackendWatch::BackendWatch(client::Client& client, Tree& tree, Use use) : client_(client), tree_(tree), use_(use) {
  look(client::Client::RetryPolicy::kFull);
  if (!refusal_.empty()) throw Error(refusal_.substr(Bytes("ERR ").size()));
  for (size_t i = 0; i < batch_.size(); ++i) {
    if (batch_[i].is_error()) throw Error(fmt::format("{}: {}", client.name(), batch_[i].text()));
  }
}

int64_t BackendWatch::now_ms() const { return (SystemClock().unix_us() + clock_offset_us_) / 1000; }

bool BackendWatch::look_if_due() {
  const bool is_due = SystemClock().steady_us() >= next_look_us_;
  if (is_due) look(client::Client::RetryPolicy::kNone);
  return is_due;
}

void BackendWatch::look(client::Client::RetryPolicy retry_policy) {
  SystemClock clock;
  const std::string version_key(tree_.own_key(0, 'v', {}));
  batch_.clear();
  batch_.add({tree_.slot(0)}, {"TIME"});
  batch_.add({tree_.slot(0)}, {"GET", version_key});
  for (const Slot slot : client_.one_slot_each()) batch_.add({slot}, {"INFO", "memory"});
  const int64_t asked_us = clock.unix_us();
  client_.run(batch_, retry_policy);
  const int64_t answered_us = clock.unix_us();

  // The offset moves only as far as it must, so clocks that agree are left as they are.
  if (const std::vector<resp::Reply> time = batch_[0].elements(); time.size() == 2) {
    const int64_t backend_us = time[0].integer() * kSecondUs + time[1].integer();
    clock_offset_us_ = std::min(std::max(clock_offset_us_, backend_us - answered_us), backend_us - asked_us);
  }
  std::string reason;
  bool is_complete = !batch_[1].is_error();
  for (size_t i = 2; i < batch_.size() && reason.empty() && use_ == Use::kReadWrite; ++i) {
    is_complete = is_complete && !batch_[i].is_error();
    reason = reason_to_fear_eviction(batch_[i].text());
  }
  if (!batch_[1].is_error() && !batch_[1].is_null() && batch_[1].text() != kFormatVersion) {
    reason = fmt::format("{} says that the namespace has format {}, and this program knows format {}", version_key,
                         batch_[1].text().substr(0, 20), kFormatVersion);
  }
  if (batch_[1].is_null() && use_ == Use::kReadOnly) reason = client_.name() + " has no such namespace";
  if (is_complete || !reason.empty()) refusal_ = reason.empty() ? "" : "ERR " + reason;
  if (batch_[1].is_null() && reason.empty()) {
    client::Batch mark;
    mark.add({tree_.slot(0)}, {"SET", version_key, kFormatVersion, "NX"});
    client_.run(mark, retry_policy);
  }
  // Asking a node that is down takes long. The period grows with the time taken, so that checks do not keep holding up
  // other work.
  next_look_us_ = clock.steady_us() + kLookPeriodUs + 10 * std::max<int64_t>(0, answered_us - asked_us);
}

}  // namespace sardine::pack
