// This part of the bus decides who has which slots. Of two claims to a slot, the one with the higher epoch wins.
#include <fmt/core.h>

#include "base/log.h"
#include "bus/bus.h"

namespace sardine::bus {

// Two nodes have two links between them, so a message can overtake an older one. An epoch never falls, which shows up
// the older message.
void Bus::take_role(Node& sender, const Message& message) {
  Topology& topology = context_.topology;
  const Claim& claim = message.claim;
  if (message.primary.empty()) {
    if (claim.epoch >= sender.config_epoch || !sender.is_voter()) take_claim(sender, claim);
    if (claim.epoch == sender.config_epoch && claim.epoch == topology.myself().config_epoch) break_tie(sender);
  } else {
    Node* primary = topology.find(message.primary);
    if (sender.is_voter() && primary != nullptr) {
      if (primary->slot_count == 0 && claim.epoch < sender.config_epoch) return;
      // The loser of a failover may be heard before the winner. Its slots must not be without an owner meanwhile.
      if (claim.epoch > std::max(sender.config_epoch, primary->config_epoch) && !topology.is_myself(*primary)) {
        take_claim(*primary, claim);
      }
    }
    topology.make_replica(sender, primary);
  }
  correct_stale_claim(sender, claim);

  // A replica of a replica could never be elected.
  const Node* own_primary = topology.myself().primary;
  if (own_primary != nullptr && own_primary->primary != nullptr && own_primary->primary->is_primary()) {
    follow(*own_primary->primary);
  }
}

void Bus::take_claim(Node& claimant, const Claim& claim) {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  const Node* former_primary = claimant.primary;
  topology.make_primary(claimant);
  if (claim.epoch > claimant.config_epoch) {
    claimant.config_epoch = claim.epoch;
    topology.note_change();
  }
  disowned_ = disowned_.without(claimant.slots);
  if (claim.slots == claimant.slots) return;
  claimant.slots.without(claim.slots).for_each([&](Slot slot) { disowned_.add(slot); });

  const Node& own_primary = myself.shard_primary();
  size_t taken_from_own_shard = 0;
  SlotSet lost;
  claim.slots.without(claimant.slots).for_each([&](Slot slot) {
    const Node* owner = topology.owner(slot);
    const bool is_disowned = owner == nullptr || (owner != &myself && disowned_.contains(slot));
    if (!is_disowned && owner->config_epoch >= claim.epoch) return;
    if (owner == &own_primary) ++taken_from_own_shard;
    if (owner == &myself) lost.add(slot);
    topology.assign(slot, &claimant);
    disowned_.remove(slot);
    topology.migrating.erase(slot);
  });

  // A move goes on with the successor of the node at its other end.
  if (former_primary != nullptr && former_primary->slot_count == 0 && claimant.slot_count > 0) {
    for (Topology::OpenSlots* open : {&topology.migrating, &topology.importing}) {
      for (auto& [slot, other_end] : *open) other_end = other_end == former_primary ? &claimant : other_end;
    }
  }
  const bool was_replaced = taken_from_own_shard == claimant.slot_count || claimant.shard_id == myself.shard_id;
  if (taken_from_own_shard > 0 && own_primary.slot_count == 0 &&
      (was_replaced || context_.settings.cluster_allow_replica_migration)) {
    // Redis 7.0 leaves a shard's slots without an owner if it hears of the loser's new role before the winner's.
    if (myself.is_primary()) messenger_.report_claim(claimant);
    follow(claimant);
  } else {
    lost.for_each([&](Slot slot) { context_.server.on_slot_lost(slot); });
  }
}

void Bus::correct_stale_claim(const Node& sender, const Claim& claim) {
  const Node* newer_owner = nullptr;
  claim.slots.without(sender.shard_primary().slots).for_each([&](Slot slot) {
    const Node* owner = context_.topology.owner(slot);
    if (owner != nullptr && owner->config_epoch > claim.epoch) newer_owner = owner;
  });
  if (newer_owner != nullptr) messenger_.correct(sender, *newer_owner);
}

void Bus::break_tie(const Node& rival) {
  Topology& topology = context_.topology;
  Node& myself = topology.myself();
  if (!myself.is_primary() || rival.id < myself.id) return;
  myself.config_epoch = ++topology.current_epoch;
  topology.note_change();
  log::verbose(fmt::format("Moving to epoch {}, since node {} has the same one", myself.config_epoch, rival.label()));
}

}  // namespace sardine::bus
