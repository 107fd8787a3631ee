#include "gateway/backend.h"

#include <fmt/core.h>

#include "base/log.h"
#include "gateway/startup.h"
#include "pack/tree/foreign_keys.h"

namespace sardine::gateway {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxIdleWorkers = 32;

client::Client::Options address_of(const Options& options, std::optional<int> database) {
  client::Client::Options address = pack::client_options(options.backend);
  address.database = database;
  // What goes wrong at the start is thrown instead.
  address.report_health = [](Bytes news) {
    if (net::has_waiter()) log::warning(news);
  };
  return address;
}

}  // namespace

Backend::Backend(const Options& options, std::optional<int> database, Fibers& fibers, ScratchEngine& scratch_engine)
    : options_(options),
      fibers_(fibers),
      scratch_engine_(scratch_engine),
      client_(address_of(options, database)),
      layout_(open_layout(client_, options)) {
  if (auto* tree = dynamic_cast<pack::TreeLayout*>(layout_.get())) {
    watch_ = &tree->backend_watch();
    patterns_ = tree->patterns();
    own_prefix_ = tree->tree().prefix();
  }
}

Lane& Backend::lane_for(const Operation& operation) {
  Lane::Kind kind = Lane::Kind::kPacked;
  if (operation.is_plain) kind = operation.resp3 ? Lane::Kind::kPlainResp3 : Lane::Kind::kPlainResp2;
  const Slot slot = operation.is_plain ? operation.slot : layout_->backend_slot(operation.slot);
  std::unique_ptr<Lane>& lane = lanes_[{client_.owner_of(slot), kind}];
  if (!lane) lane = std::make_unique<Lane>(kind, fibers_, client_, borrow_worker());
  return *lane;
}

std::unique_ptr<Worker> Backend::borrow_worker() {
  if (idle_workers_.empty()) return std::make_unique<Worker>(*layout_, scratch_engine_, options_.keeps_order);
  std::unique_ptr<Worker> worker = std::move(idle_workers_.back());
  idle_workers_.pop_back();
  return worker;
}

void Backend::give_back(std::unique_ptr<Worker> worker) {
  worker->batch.clear();
  if (idle_workers_.size() < kMaxIdleWorkers) idle_workers_.push_back(std::move(worker));
}

void Backend::start_upkeep() {
  fibers_.start([this] { maintain(); });
  fibers_.start([this] { watch_over(); });
  if (options_.adopts) fibers_.start([this] { adopt_all(); });
}

void Backend::maintain() {
  while (!is_stopping_) {
    const int64_t rest_ms = std::min<int64_t>(layout_->maintain(), 1000);
    if (!is_stopping_) net::rest(std::chrono::milliseconds(rest_ms), net::Interruptible::kYes);
  }
}

// This has a fiber of its own, since maintain() may be waiting for the very node that has failed.
void Backend::watch_over() {
  auto next_renewal = std::chrono::steady_clock::now();
  for (; !is_stopping_; net::rest(500ms, net::Interruptible::kYes)) {
    client_.look_for_failover();
    if (long_pins.empty() || std::chrono::steady_clock::now() < next_renewal) continue;
    next_renewal = std::chrono::steady_clock::now() + pack::PlainKeys::kRenewalPeriod;
    const std::set<std::string> names(long_pins.begin(), long_pins.end());
    std::unique_ptr<Worker> worker = borrow_worker();
    worker->tree->plain_keys().renew(std::vector<Bytes>(names.begin(), names.end()));
    give_back(std::move(worker));
  }
}

void Backend::adopt_all() {
  const std::unique_ptr<Worker> worker = borrow_worker();
  for (auto pause = 1s; !is_stopping_; pause = std::min(2 * pause, 60s)) {
    if (try_to_adopt_all(*worker)) {
      return log::notice(fmt::format("The plain keys that match have been packed in database {}", client_.database()));
    }
    if (!is_stopping_) net::rest(pause, net::Interruptible::kYes);
  }
}

bool Backend::try_to_adopt_all(Worker& worker) {
  // Each key's value is held in memory as it moves, and on a Cluster its tag is locked meanwhile.
  constexpr size_t kAtOnce = 64;
  size_t left = 0;
  try {
    pack::scan_packable_keys(client_, own_prefix_, patterns_, [&](std::span<const Bytes> keys) {
      for (size_t at = 0; at < keys.size() && !is_stopping_; at += kAtOnce) {
        left += worker.tree->plain_keys().adopt(keys.subspan(at, std::min(kAtOnce, keys.size() - at)));
      }
      return !is_stopping_;
    });
  } catch (const std::runtime_error& error) {
    log::warning(fmt::format("Packing the plain keys will be tried again: {}", error.what()));
    return false;
  }
  return left == 0 && !is_stopping_;
}

}  // namespace sardine::gateway
