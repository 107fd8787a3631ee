#include "bus/topology.h"

namespace sardine::bus {

Topology::Topology(const NodeId& own_id, const NodeId& own_shard_id) {
  myself_ = &add(own_id);
  myself_->role = Node::Role::kPrimary;
  myself_->shard_id = own_shard_id;
}

Node* Topology::find(Bytes id) {
  const auto found = nodes_.find(id);
  return found == nodes_.end() ? nullptr : &found->second;
}

Node& Topology::add(const NodeId& id) {
  note_change();
  Node& node = nodes_[id];
  node.id = node.shard_id = id;
  listed_.push_back(&node);
  return node;
}

void Topology::rename(Node& node, const NodeId& id) {
  auto entry = nodes_.extract(node.id);
  entry.key() = node.id = id;
  nodes_.insert(std::move(entry));
  note_change();
}

void Topology::remove(Node& node) {
  node.slots.for_each([&](Slot slot) { assign(slot, nullptr); });
  for (OpenSlots* open : {&migrating, &importing}) {
    std::erase_if(*open, [&](const auto& entry) { return entry.second == &node; });
  }
  std::erase(listed_, &node);
  for (Node* other : listed_) other->failure_reports.erase(node.id);
  for (Node* replica : node.replicas) replica->primary = nullptr;
  leave_primary(node);
  nodes_.erase(nodes_.find(node.id));
  note_change();
}

void Topology::leave_primary(Node& node) {
  if (node.primary == nullptr) return;
  std::erase(node.primary->replicas, &node);
  if (node.primary->replicas.empty()) node.primary->wants_replicas = false;
  node.primary = nullptr;
}

void Topology::make_primary(Node& node) {
  if (node.is_primary()) return;
  if (node.primary != nullptr && !is_myself(node)) node.wants_replicas = true;
  leave_primary(node);
  node.role = Node::Role::kPrimary;
  note_change();
}

void Topology::make_replica(Node& node, Node* primary) {
  if (node.is_replica() && node.primary == primary) return;
  node.slots.for_each([&](Slot slot) { assign(slot, nullptr); });
  leave_primary(node);
  node.role = Node::Role::kReplica;
  node.wants_replicas = false;
  node.primary = primary;
  if (primary != nullptr) {
    primary->replicas.insert(std::ranges::upper_bound(primary->replicas, node.id, {}, &Node::id), &node);
    primary->wants_replicas = true;
    node.shard_id = primary->shard_id;
  }
  note_change();
}

void Topology::set_shard(Node& node, const NodeId& shard_id) {
  if (node.shard_id == shard_id) return;
  node.shard_id = shard_id;
  for (Node* replica : node.replicas) replica->shard_id = shard_id;
  note_change();
}

void Topology::assign(Slot slot, Node* owner) {
  Node*& recorded = owners_[slot];
  if (recorded != nullptr) {
    recorded->slots.remove(slot);
    --recorded->slot_count;
    --assigned_slot_count_;
  }
  recorded = owner;
  note_change();
  if (owner == nullptr) return;
  owner->slots.add(slot);
  ++owner->slot_count;
  ++assigned_slot_count_;
  const auto has_replicas = [](const Node* node) { return node->is_primary() && !node->replicas.empty(); };
  if (owner->slot_count == 1 && std::ranges::any_of(listed_, has_replicas)) owner->wants_replicas = true;
}

size_t Topology::voter_count() const { return static_cast<size_t>(std::ranges::count_if(listed_, &Node::is_voter)); }

bool Topology::bump_epoch() {
  uint64_t highest = current_epoch;
  for (const Node* node : listed_) highest = std::max(highest, node->config_epoch);
  if (highest != 0 && myself_->config_epoch == highest) return false;
  myself_->config_epoch = current_epoch = highest + 1;
  note_change();
  return true;
}

}  // namespace sardine::bus
