#include "pack/tree/backend_watch.h"

#include <fmt/core.h>

#include "base/clock.h"
#include "net/waiter.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

constexpr int64_t kLookPeriodUs = kSecondUs;
// A primary that evicts by itself keeps within its limit, but for what answering INFO takes.
constexpr int64_t kInfoReplyBytes = int64_t{32} * 1024;

// The keys that the layout depends on have no TTL, so the volatile policies leave them alone.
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
  constexpr size_t kFirstInfo = 3;
  SystemClock clock;
  const std::vector<Slot> primaries = client_.one_slot_each();
  batch_.clear();
  batch_.add({tree_.slot(0)}, {"TIME"});
  NamespaceSettings::ask(batch_, tree_);
  for (const Slot slot : primaries) batch_.add({slot}, {"INFO", "memory"});
  const int64_t asked_us = clock.unix_us();
  client_.run(batch_, retry_policy);
  const int64_t answered_us = clock.unix_us();

  // The offset moves only as far as it must, so clocks that agree are left as they are.
  if (const std::vector<resp::Reply> time = batch_[0].elements(); time.size() == 2) {
    const int64_t backend_us = time[0].integer() * kSecondUs + time[1].integer();
    clock_offset_us_ = std::min(std::max(clock_offset_us_, backend_us - answered_us), backend_us - asked_us);
  }
  std::string reason;
  const bool knows_settings = !batch_[1].is_error() && !batch_[2].is_error();
  bool is_complete = knows_settings;
  bool has_volatile_policy = false;
  full_primaries_.clear();
  for (size_t i = kFirstInfo; i < batch_.size() && reason.empty() && use_ == Use::kReadWrite; ++i) {
    const Bytes info = batch_[i].text();
    is_complete = is_complete && !batch_[i].is_error();
    reason = reason_to_fear_eviction(info);
    has_volatile_policy = has_volatile_policy || resp::info_field(info, "maxmemory_policy").starts_with("volatile");
    const int64_t limit = resp::info_number(info, "maxmemory");
    const int64_t used = resp::info_number(info, "used_memory") - resp::info_number(info, "mem_not_counted_for_evict");
    if (limit > 0 && used > limit + kInfoReplyBytes) full_primaries_.push_back(primaries[i - kFirstInfo]);
  }
  if (is_complete || has_volatile_policy) has_volatile_policy_ = has_volatile_policy;
  if (knows_settings && reason.empty()) {
    try {
      reason = review(NamespaceSettings::take(batch_[1], batch_[2]));
    } catch (const std::runtime_error&) {
      reason = "the namespace's record of its patterns is damaged";
    }
  }
  if (is_complete || !reason.empty()) refusal_ = reason.empty() ? "" : "ERR " + reason;
  const bool lacks_settings = batch_[1].is_null() || (batch_[2].is_null() && !settings_.patterns.empty());
  if (knows_settings && lacks_settings && reason.empty() && use_ == Use::kReadWrite) {
    settings_.write(client_, tree_, /*replaces=*/false, retry_policy);
  }
  // Asking a node that is down takes long. Where that holds up other work, the period grows with the time taken.
  const int64_t taken_us = net::has_waiter() ? 0 : std::max<int64_t>(0, answered_us - asked_us);
  next_look_us_ = clock.steady_us() + kLookPeriodUs + 10 * taken_us;
}

std::string BackendWatch::review(const NamespaceSettings& recorded) {
  const bool is_first_look = settings_.format.empty();
  if (is_first_look) settings_ = {std::string(NamespaceSettings::kNewestFormat), recorded.patterns};
  if (recorded.format.empty()) return use_ == Use::kReadOnly ? client_.name() + " has no such namespace" : "";
  if (recorded.format != NamespaceSettings::kFirstFormat && recorded.format != NamespaceSettings::kNewestFormat) {
    return fmt::format("{} says that the namespace has format {}, and this program knows formats up to {}",
                       tree_.own_key(0, 'v', {}), recorded.format.substr(0, 20), NamespaceSettings::kNewestFormat);
  }
  if (!is_first_look && recorded.format != settings_.format) {
    upgrade_settles_ = std::chrono::steady_clock::now() + kTimeToNotice;
  }
  settings_.format = recorded.format;
  has_stale_patterns_ = !recorded.patterns.empty() && recorded.patterns != settings_.patterns;
  if (!has_stale_patterns_) return {};
  return fmt::format("the namespace now has the patterns {}. Restart this process to follow them",
                     recorded.patterns.text());
}

void BackendWatch::upgrade() {
  settings_.format = NamespaceSettings::kNewestFormat;
  const std::string error = settings_.write(client_, tree_, /*replaces=*/true, client::Client::RetryPolicy::kFull);
  if (!error.empty()) throw Error(fmt::format("{}: {}", client_.name(), error));
}

void BackendWatch::record_patterns(const KeyPatterns& patterns, bool replaces) {
  settings_.patterns = patterns;
  const std::string error = settings_.write(client_, tree_, replaces, client::Client::RetryPolicy::kFull);
  if (!error.empty()) throw Error(fmt::format("{}: {}", client_.name(), error));
  const KeyPatterns recorded = NamespaceSettings::read(client_, tree_).patterns;
  if (recorded != patterns) throw Error("another gateway has just given the namespace the patterns " + recorded.text());
}

std::string BackendWatch::restore_settings() {
  return settings_.write(client_, tree_, /*replaces=*/false, client::Client::RetryPolicy::kFull);
}

bool BackendWatch::allows_format_2() const {
  return settings_.format == NamespaceSettings::kNewestFormat && std::chrono::steady_clock::now() >= upgrade_settles_;
}

std::optional<Slot> BackendWatch::take_full_primary() {
  if (full_primaries_.empty()) return std::nullopt;
  const Slot slot = full_primaries_.back();
  full_primaries_.pop_back();
  return slot;
}

}  // namespace sardine::pack
