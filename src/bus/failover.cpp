#include "bus/failover.h"

#include <fmt/core.h>

#include "base/log.h"

namespace sardine::bus {
namespace {

// Siblings get this long to tell each other their offsets, and as much again at random keeps them apart. The replicas
// of primaries that fail together take turns this far apart, since an epoch has only one winner.
constexpr int64_t kElectionDelayMs = 500;
constexpr int64_t kRankDelayMs = 1000;
constexpr int64_t kLeastElectionMs = 2000;
constexpr int64_t kManualFailoverMs = 5000;
// The pause outlasts the replica's attempt, so that news of a late win comes before any write is taken.
constexpr int64_t kPauseMs = kManualFailoverMs + 1000;

}  // namespace

void Failover::reset() {
  election_.reset();
  manual_.reset();
  end_pause();
}

void Failover::on_message(const Node& sender, const Message& message) {
  const Node& myself = context_.myself();
  if (manual_ && message.is_paused && &sender == myself.primary) {
    manual_->final_offset = std::max(manual_->final_offset.value_or(0), message.offset);
  }
  if (message.type == MessageType::kVoteRequest) {
    consider_vote(sender, message);
  } else if (message.type == MessageType::kVote) {
    const bool is_for_this_election = election_ && election_->epoch != 0 && message.current_epoch == election_->epoch;
    if (is_for_this_election && sender.is_voter()) election_->votes.insert(sender.id);
  } else if (message.type == MessageType::kManualFailover && sender.primary == &myself && myself.is_primary()) {
    pause_for(sender);
  }
}

void Failover::advance() {
  if (context_.has_paused_writes && context_.now_ms() > pause_end_ms_) {
    log::warning("No replica has taken over, so writes go on here");
    end_pause();
  }
  if (manual_) advance_manual();
  const Node* primary = context_.myself().primary;
  if (primary != nullptr && primary->slot_count > 0 && (manual_ ? manual_->may_start : should_stand()))
    advance_election();
}

void Failover::begin_manual(Mode mode) {
  reset();
  if (mode == Mode::kTakeover) {
    context_.topology.bump_epoch();
    return take_over();
  }
  log::notice("Starting a manual failover");
  manual_ = {.end_ms = context_.now_ms() + kManualFailoverMs, .may_start = mode == Mode::kForce};
  if (mode == Mode::kOrderly) messenger_.request_pause(*context_.myself().primary);
}

void Failover::advance_manual() {
  if (context_.now_ms() > manual_->end_ms) {
    log::warning("The manual failover has timed out");
    return reset();
  }
  if (manual_->may_start || !manual_->final_offset) return;
  const Standing standing = context_.server.standing();
  manual_->may_start = standing.is_streaming && standing.offset >= *manual_->final_offset;
}

bool Failover::should_stand() {
  const Settings& settings = context_.settings;
  if (context_.myself().primary->health != Health::kFailed || settings.cluster_replica_no_failover) {
    has_logged_abstention_ = false;
    return false;
  }
  const Standing standing = context_.server.standing();
  const int64_t factor = settings.cluster_replica_validity_factor;
  // One timeout passes before any failure is noticed, and a primary may be silent between its pings.
  const int64_t max_staleness_ms = settings.repl_ping_replica_period * 1000 + (factor + 1) * context_.timeout_ms();
  const bool is_fresh = factor == 0 || (standing.staleness_ms && *standing.staleness_ms <= max_staleness_ms);
  if (is_fresh && !standing.is_incomplete) return true;
  if (!has_logged_abstention_) {
    log::warning(
        fmt::format("The primary has failed, but this replica's data is {}. CLUSTER FAILOVER FORCE promotes it",
                    standing.is_incomplete ? "incomplete" : "older than cluster-replica-validity-factor allows"));
  }
  has_logged_abstention_ = true;
  return false;
}

size_t Failover::rank() const {
  const Node& myself = context_.myself();
  const uint64_t offset = context_.server.standing().offset;
  return static_cast<size_t>(std::ranges::count_if(myself.primary->replicas, [&](const Node* sibling) {
    return sibling != &myself && !sibling->never_fails_over && sibling->offset > offset;
  }));
}

void Failover::schedule_election() {
  election_ = {.start_ms = context_.now_ms(), .rank = 0};
  if (manual_) return;
  const Node& primary = *context_.myself().primary;
  const auto goes_first = [&](const Node* other) {
    return other->is_voter() && other->health != Health::kOk && !other->replicas.empty() && other->id < primary.id;
  };
  election_->start_ms += kElectionDelayMs * std::ranges::count_if(context_.topology.nodes(), goes_first);
  const bool is_alone = primary.replicas.size() == 1;
  const auto jitter_ms = static_cast<int64_t>(context_.random.below(kElectionDelayMs));
  election_->start_ms += is_alone ? jitter_ms / 2 : kElectionDelayMs + jitter_ms;
  messenger_.announce_to_shard_replicas();
}

void Failover::advance_election() {
  const int64_t now_ms = context_.now_ms();
  const int64_t length_ms = std::max(2 * context_.timeout_ms(), kLeastElectionMs);
  if (!election_ || now_ms - election_->start_ms > 2 * length_ms) schedule_election();
  Election& election = *election_;
  if (election.epoch == 0 && !manual_) {
    for (const size_t current_rank = rank(); election.rank < current_rank; ++election.rank)
      election.start_ms += kRankDelayMs;
  }
  if (now_ms < election.start_ms || now_ms - election.start_ms > length_ms) return;

  Topology& topology = context_.topology;
  if (election.epoch == 0) {
    election.epoch = ++topology.current_epoch;
    topology.note_change();
    log::notice(fmt::format("Standing for election in epoch {}, with rank {}", election.epoch, election.rank));
    // A voter that had yet to hear of the failure would refuse.
    if (!manual_) messenger_.report_failure(*topology.myself().primary);
    messenger_.request_votes(/*is_forced=*/manual_.has_value());
  } else if (election.votes.size() >= topology.majority()) {
    context_.myself().config_epoch = election.epoch;
    take_over();
  }
}

void Failover::take_over() {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  const Node& former_primary = *myself.primary;
  log::notice(fmt::format("Taking over from node {} in epoch {}", former_primary.label(), myself.config_epoch));
  topology.make_primary(myself);
  former_primary.slots.for_each([&](Slot slot) { topology.assign(slot, &myself); });
  std::erase_if(topology.migrating, [&](const auto& open) { return !myself.slots.contains(open.first); });
  std::erase_if(topology.importing, [&](const auto& open) { return myself.slots.contains(open.first); });
  reset();
  messenger_.announce_to_all();
}

Bytes Failover::reason_to_deny(const Node& candidate, const Message& request) const {
  const Topology& topology = context_.topology;
  if (request.current_epoch < topology.current_epoch) return "its epoch is stale";
  if (topology.last_vote_epoch == topology.current_epoch) return "this epoch's vote is spent";
  if (candidate.primary == nullptr) return "it is not known as a replica";
  if (!request.forces_vote) {
    if (candidate.primary->health != Health::kFailed) return "its primary has not failed";
    if (context_.now_ms() - candidate.primary->voted_for_replica_ms < 2 * context_.timeout_ms()) {
      return "a replica of its primary has just had a vote";
    }
  }
  bool is_outdated = false;
  request.claim.slots.for_each([&](Slot slot) {
    const Node* owner = topology.owner(slot);
    is_outdated = is_outdated || (owner != nullptr && owner->config_epoch > request.claim.epoch);
  });
  return is_outdated ? "some of its slots have a newer owner" : "";
}

void Failover::consider_vote(const Node& candidate, const Message& request) {
  Topology& topology = context_.topology;
  if (!topology.myself().is_voter()) return;
  if (const Bytes reason = reason_to_deny(candidate, request); !reason.empty()) {
    return log::notice(fmt::format("Node {} gets no vote: {}", candidate.label(), reason));
  }
  topology.last_vote_epoch = topology.current_epoch;
  topology.note_change();
  candidate.primary->voted_for_replica_ms = context_.now_ms();
  log::notice(fmt::format("Voting for node {} in epoch {}", candidate.label(), topology.current_epoch));
  messenger_.vote_for(candidate);
}

void Failover::pause_for(const Node& replica) {
  if (!context_.server.pause_writes()) return;
  log::notice(fmt::format("Pausing writes, so that node {} can take over", replica.label()));
  context_.has_paused_writes = true;
  pause_end_ms_ = context_.now_ms() + kPauseMs;
  messenger_.announce_to_shard_replicas();
}

void Failover::end_pause() {
  if (!context_.has_paused_writes) return;
  context_.has_paused_writes = false;
  context_.server.resume_writes();
}

}  // namespace sardine::bus
