// This file has the commands of Redis 8's and Valkey 9's atomic slot migrations. Sardine follows them as a replica,
// even outside a Cluster, and takes no part in them as a primary.
#include "commands/cluster/cluster.h"
#include "commands/families.h"

namespace sardine {
namespace cluster {
namespace {

// The log and the replicas get a DEL for each key, which any server understands.
void drop(Call& c, const SlotSet& slots) {
  c.services->atomic_moves->on_trimmed(slots);
  c.reply.ok();
  if (slots.empty()) return;
  // The rest of a transaction or of a log cannot wait for housekeeping.
  if (c.services->member && c.may_block && !c.session.replays_log()) {
    c.services->member->drop_slots(slots);
  } else {
    c.db.remove_all_in_slots(slots);
  }
}

void trimslots(Call& c) {
  if (!c.session.replays) member_of(c);
  if (!c.args.take("ranges")) return c.fail("ERR missing ranges argument");
  const int64_t count = to_integer(c.args.next());
  if (c.args.size() % 2 != 0 || std::cmp_not_equal(count, c.args.size() / 2))
    return c.fail("ERR invalid number of ranges");
  SlotSet slots;
  while (!c.args.empty()) slots.add(next_slot_range(c.args));
  if (!c.session.replays) {
    const SlotSet own = slots.without(slots.without(member_of(c).topology().myself().slots));
    if (!own.empty()) return c.fail(fmt::format("ERR the slot {} is served by this node", own.ranges().front().first));
  }
  drop(c, slots);
}

constexpr Command kCommands[] = {
    {.name = "trimslots",
     .run = trimslots,
     .arity = -5,
     .flags = kWrite | kAclKeyspace | kAclDangerous,
     .doc = {"RANGES count (first last)...", "Removes the keys of slots that this node does not serve."}},
};

}  // namespace

void refuse_atomic_migration(Call& c) {
  member_of(c);
  c.fail("ERR Sardine moves slots only with MIGRATE, as redis-cli --cluster reshard does");
}

void syncslots(Call& c) {
  if (!c.session.replays) return refuse_atomic_migration(c);
  drop(c, c.services->atomic_moves->on_syncslots(c.args.rest()));
}

void flushslot(Call& c) {
  if (!c.session.replays) member_of(c);
  SlotSet slots;
  slots.add(next_slot(c.args));
  if (!c.args.take("sync")) c.args.take("async");
  if (!c.args.empty()) return c.fail(kSyntaxError);
  drop(c, slots);
}

}  // namespace cluster

CommandFamily trim_commands() { return {"server", cluster::kCommands}; }

}  // namespace sardine
