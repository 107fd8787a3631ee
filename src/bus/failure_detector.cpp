#include "bus/failure_detector.h"

#include <fmt/core.h>

#include "base/log.h"

namespace sardine::bus {
namespace {

// A primary that starts, or comes back from a partition, may have been replaced. It waits to be told so.
constexpr int64_t kStartDelayMs = 2000;
constexpr int64_t kLeastRejoinDelayMs = 500;
constexpr int64_t kMostRejoinDelayMs = 5000;

}  // namespace

// Any message shows that the node is alive, since its answer may be queued behind much that is published.
void FailureDetector::check(Node& node) {
  if (node.ping_sent_ms == 0 || node.health != Health::kOk) return;
  if (context_.now_ms() - std::max(node.ping_sent_ms, node.heard_ms) <= context_.timeout_ms()) return;
  node.health = Health::kSuspected;
  fail_if_agreed(node);
  // Gossip would take up to half a timeout more to bring this opinion to the other voters.
  if (node.health == Health::kSuspected && node.is_voter() && context_.myself().is_voter())
    messenger_.announce_to_voters();
}

// A voter stays failed for a while, so that its replicas can finish their election.
void FailureDetector::note_answer(Node& node) {
  node.pong_received_ms = context_.now_ms();
  node.ping_sent_ms = 0;
  if (node.health == Health::kFailed) {
    if (node.is_voter() && node.pong_received_ms - node.failed_ms <= 2 * context_.timeout_ms()) return;
    log::notice(fmt::format("Node {} is reachable again", node.label()));
    context_.topology.note_change();
  }
  node.health = Health::kOk;
}

void FailureDetector::note_opinion(const Node& reporter, Node& node, bool suspects) {
  if (!reporter.is_primary()) return;
  if (!suspects) {
    node.failure_reports.erase(reporter.id);
    return;
  }
  if (node.failure_reports.insert_or_assign(reporter.id, context_.now_ms()).second) {
    // Operators' alerts match Redis's wording of this line.
    log::verbose(fmt::format("Node {} reported node {} as not reachable.", reporter.label(), node.label()));
  }
  fail_if_agreed(node);
}

size_t FailureDetector::count_reports(Node& node) const {
  const int64_t oldest_ms = context_.now_ms() - 2 * context_.timeout_ms();
  std::erase_if(node.failure_reports, [&](const auto& report) { return report.second < oldest_ms; });
  return node.failure_reports.size();
}

void FailureDetector::fail_if_agreed(Node& node) {
  if (node.health != Health::kSuspected) return;
  if (count_reports(node) + (context_.myself().is_primary() ? 1 : 0) < context_.topology.majority()) return;
  mark_failed(node);
  messenger_.report_failure(node);
}

void FailureDetector::mark_failed(Node& node) {
  if (node.health == Health::kFailed || context_.topology.is_myself(node)) return;
  log::notice(fmt::format("Node {} has failed, as most primaries agree", node.label()));
  node.health = Health::kFailed;
  node.failed_ms = context_.now_ms();
  context_.topology.note_change();
}

Bytes FailureDetector::reason_to_be_down() {
  const Topology& topology = context_.topology;
  const int64_t now_ms = context_.now_ms();
  size_t reachable = 0;
  size_t heard = 0;
  bool has_failed_voter = false;
  for (const Node* node : topology.nodes()) {
    if (!node->is_voter()) continue;
    reachable += node->health == Health::kOk ? 1 : 0;
    heard += node->heard_ms != 0 || topology.is_myself(*node) ? 1 : 0;
    has_failed_voter = has_failed_voter || node->health == Health::kFailed;
  }
  const size_t majority = topology.majority();
  if (reachable < majority) {
    in_minority_ms_ = now_ms;
    return "most primaries are out of reach";
  }
  if (context_.has_unsynced_claim()) return "this node's epoch cannot be saved";
  if (context_.settings.cluster_require_full_coverage) {
    if (topology.assigned_slot_count() < kSlots) return "some slots have no owner";
    if (has_failed_voter) return "a primary has failed";
  }
  if (context_.is_cluster_up || !context_.myself().is_primary()) return {};
  const int64_t rejoin_delay_ms = std::clamp(context_.timeout_ms(), kLeastRejoinDelayMs, kMostRejoinDelayMs);
  const bool waits =
      heard < majority || now_ms - started_ms_ < kStartDelayMs || now_ms - in_minority_ms_ < rejoin_delay_ms;
  return waits ? "this node may have been replaced" : "";
}

void FailureDetector::judge_cluster() {
  const Bytes reason = reason_to_be_down();
  if (reason.empty() == context_.is_cluster_up) return;
  context_.is_cluster_up = reason.empty();
  if (reason.empty()) {
    log::notice("Cluster state changed: ok");
  } else {
    log::warning(fmt::format("Cluster state changed: fail, since {}", reason));
  }
}

}  // namespace sardine::bus
