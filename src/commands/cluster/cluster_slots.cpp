// This file has the subcommands of CLUSTER that assign slots, and that look into them.
#include "commands/cluster/cluster.h"
#include "keyspace/slots/slot_query.h"

namespace sardine::cluster {
namespace {

enum class Spelling : uint8_t { kSlots, kRanges };

// Gives all the slots that the arguments name to `owner`, or on an error none. A null owner unassigns them.
void assign_slots(Call& c, Spelling spelling, bus::Node* owner) {
  bus::Topology& topology = member_of(c).topology();
  if (spelling == Spelling::kRanges && c.args.size() % 2 != 0) throw_wrong_arity(c.command.name);
  std::vector<SlotRange> ranges;
  while (!c.args.empty()) {
    if (spelling == Spelling::kRanges) {
      ranges.push_back(next_slot_range(c.args));
    } else {
      const Slot slot = next_slot(c.args);
      ranges.push_back({slot, slot});
    }
  }
  SlotSet named;
  for (const auto [first, last] : ranges) {
    for (Slot slot = first; slot <= last; ++slot) {
      if ((topology.owner(slot) == nullptr) == (owner == nullptr)) {
        return c.fail(fmt::format("ERR Slot {} is already {}", slot, owner == nullptr ? "unassigned" : "busy"));
      }
      if (named.contains(slot)) return c.fail(fmt::format("ERR Slot {} specified multiple times", slot));
      named.add(slot);
    }
  }
  if (owner != nullptr && owner->is_replica()) return c.fail("ERR A replica can't have slots");
  named.for_each([&](Slot slot) {
    topology.importing.erase(slot);
    topology.assign(slot, owner);
  });
  member_of(c).reconcile();
  c.reply.ok();
}

bus::Node& next_primary(Call& c, Bytes complaint) {
  bus::Node& node = next_node(c, complaint);
  if (!node.is_primary()) throw CommandError("ERR Target node is not a master");
  return node;
}

// Valkey passes SETSLOT on, so that a move survives its failover. The bus will bring the outcome in any case, so
// whatever does not fit this node's view is passed over.
void follow_setslot(Call& c) {
  c.reply.ok();
  if (!c.services->member || c.session.replays_log()) return;
  bus::Topology& topology = member_of(c).topology();
  const std::optional<Slot> slot = parse_slot(c.args.next());
  const Bytes action = c.args.next();
  bus::Node* node = c.args.empty() ? nullptr : topology.find(c.args.next());
  if (!slot) return;
  topology.migrating.erase(*slot);
  topology.importing.erase(*slot);
  if (node == nullptr || !node->is_primary()) return;
  if (equals_ignoring_case(action, "migrating")) topology.migrating[*slot] = node;
  if (equals_ignoring_case(action, "importing")) topology.importing[*slot] = node;
  if (equals_ignoring_case(action, "node") && node == topology.myself().primary) topology.assign(*slot, node);
}

class KeysInSlot final : public SlicedCommand {
 public:
  KeysInSlot(Keyspace& keyspace, Slot slot, size_t count) : query_(keyspace, slot, count) {}

  bool step() override { return query_.step(); }
  void reply(resp::Writer& out) override {
    out.array(query_.keys().size());
    for (const std::string& key : query_.keys()) out.bulk(key);
  }

 private:
  SlotQuery query_;
};

}  // namespace

Slot next_slot(Args& args) {
  const std::optional<Slot> slot = parse_slot(args.next());
  if (!slot) throw CommandError("ERR Invalid or out of range slot");
  return *slot;
}

SlotRange next_slot_range(Args& args) {
  const SlotRange range = {next_slot(args), next_slot(args)};
  if (range.first > range.last) {
    throw CommandError(
        fmt::format("ERR start slot number {} is greater than end slot number {}", range.first, range.last));
  }
  return range;
}

void addslots(Call& c) { assign_slots(c, Spelling::kSlots, &member_of(c).topology().myself()); }
void addslotsrange(Call& c) { assign_slots(c, Spelling::kRanges, &member_of(c).topology().myself()); }
void delslots(Call& c) { assign_slots(c, Spelling::kSlots, nullptr); }
void delslotsrange(Call& c) { assign_slots(c, Spelling::kRanges, nullptr); }

void flushslots(Call& c) {
  bus::Topology& topology = member_of(c).topology();
  if (c.db.size() > 0) return c.fail("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.");
  topology.myself().slots.for_each([&](Slot slot) { topology.assign(slot, nullptr); });
  member_of(c).reconcile();
  c.reply.ok();
}

void setslot(Call& c) {
  if (c.session.replays) return follow_setslot(c);
  Member& member = member_of(c);
  bus::Topology& topology = member.topology();
  if (topology.myself().is_replica()) return c.fail("ERR Please use SETSLOT only with masters.");
  const Slot slot = next_slot(c.args);
  const bool is_own = topology.myself().slots.contains(slot);
  const auto is_action = [&](Bytes name, size_t operands) {
    return c.args.size() == operands + 1 && c.args.take(name);
  };
  const auto next_other_end = [&] {
    bus::Node& node = next_primary(c, "I don't know about node");
    if (topology.is_myself(node)) throw CommandError("ERR Target node is myself");
    return &node;
  };
  if (is_action("migrating", 1)) {
    if (!is_own) return c.fail(fmt::format("ERR I'm not the owner of hash slot {}", slot));
    topology.migrating.insert_or_assign(slot, next_other_end());
  } else if (is_action("importing", 1)) {
    if (is_own) return c.fail(fmt::format("ERR I'm already the owner of hash slot {}", slot));
    topology.importing.insert_or_assign(slot, next_other_end());
  } else if (is_action("stable", 0)) {
    topology.migrating.erase(slot);
    topology.importing.erase(slot);
  } else if (is_action("node", 1)) {
    bus::Node& owner = next_primary(c, "Unknown node");
    const bool has_keys = c.keyspace.slots->count(slot) > 0;
    if (is_own && has_keys && !topology.is_myself(owner)) {
      return c.fail(fmt::format(
          "ERR Can't assign hashslot {} to a different node while I still hold keys for this hash slot.", slot));
    }
    if (!has_keys) topology.migrating.erase(slot);
    member.bus().hand_over(slot, owner);
  } else {
    return c.fail("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP");
  }
  topology.note_change();
  member.reconcile();
  c.reply.ok();
}

void countkeysinslot(Call& c) {
  member_of(c);
  const int64_t slot = to_integer(c.args.next());
  if (slot < 0 || std::cmp_greater_equal(slot, kSlots)) return c.fail("ERR Invalid slot");
  c.reply.count(c.keyspace.slots->count(static_cast<Slot>(slot)));
}

void getkeysinslot(Call& c) {
  member_of(c);
  const int64_t slot = to_integer(c.args.next());
  const int64_t count = to_integer(c.args.next());
  if (slot < 0 || std::cmp_greater_equal(slot, kSlots) || count < 0)
    return c.fail("ERR Invalid slot or number of keys");
  c.engine.run_sliced(c, std::make_unique<KeysInSlot>(c.keyspace, static_cast<Slot>(slot), static_cast<size_t>(count)));
}

}  // namespace sardine::cluster
