#include <algorithm>
#include <unordered_map>

#include "commands/common/random_pick.h"
#include "commands/common/scan.h"
#include "commands/common/set_reply.h"
#include "commands/families.h"
#include "commands/set/set_algebra.h"

namespace sardine {
namespace {

using enum SetOperation;
using enum SetResult;

// This bounds the memory that a large count takes.
constexpr size_t kMaxPoppedAtOnce = 4096;

void sadd(Call& c) {
  auto set = c.db.edit<Set>(c.args.next());
  const size_t added = set->add_all(c.args.rest());
  if (added > 0) set.changed(event::kSadd);
  c.reply.count(added);
}

void srem(Call& c) {
  auto set = c.db.edit<Set>(c.args.next());
  const auto removed = std::ranges::count_if(c.args.rest(), [&](Bytes member) { return set->remove(member); });
  if (removed > 0) set.changed(event::kSrem);
  c.reply.integer(removed);
}

void smove(Call& c) {
  const Bytes from = c.args.next();
  const Bytes to = c.args.next();
  const Bytes member = c.args.next();
  auto source = c.db.edit<Set>(from);
  if (!source || from == to) {
    c.reply.flag(source->contains(member));
    return;
  }
  auto destination = c.db.edit<Set>(to);
  if (!destination) c.draw_on_reserve(to.size() + member.size());
  const bool moved = source->remove(member);
  if (moved) source.changed(event::kSrem);
  if (moved && destination->add(member)) destination.changed(event::kSadd);
  c.reply.flag(moved);
}

void sismember(Call& c) {
  const auto set = c.db.find<Set>(c.args.next());
  c.reply.flag(set.contains(c.args.next()));
}

void smismember(Call& c) {
  const auto set = c.db.find<Set>(c.args.next());
  c.reply.array(c.args.size());
  for_each_prefetched_member(set, c.args.rest(), [&](Bytes member) { c.reply.flag(set.contains(member)); });
}

void scard(Call& c) { c.reply.count(c.db.find<Set>(c.args.next()).size()); }

void smembers(Call& c) { reply_members(c.reply, c.db.find<Set>(c.args.next())); }

// Returns `count` distinct ranks below `size`, in random order.
std::vector<size_t> draw_ranks(Random& random, size_t count, size_t size) {
  // This runs the first steps of a shuffle of all the ranks, and stores only the ranks that have moved.
  std::unordered_map<size_t, size_t> moved;
  const auto at = [&](size_t place) -> size_t& { return moved.try_emplace(place, place).first->second; };
  std::vector<size_t> ranks(count);
  for (size_t place = 0; place < count; ++place) {
    size_t& drawn = at(place + random.below(size - place));
    ranks[place] = drawn;
    drawn = at(place);
    moved.erase(place);
  }
  return ranks;
}

void pop_ranks(Call& c, Edit<Set>& set, std::span<size_t> ranks) {
  for (const size_t rank : ranks) {
    set->visit_at(rank, [&](Bytes member) {
      c.reply.bulk(member);
      c.effect({"SREM", set.key(), member});
    });
  }
  std::ranges::sort(ranks, std::greater());
  set->remove_at(ranks);
}

void pop_several(Call& c, Bytes key, size_t count) {
  auto set = c.db.edit<Set>(key);
  if (set && count >= set->size()) {
    reply_members(c.reply, *set);
    set->discard();
    set.changed(event::kSpop);
    c.effect({"DEL", key});
    return;
  }
  if (!set) count = 0;
  c.reply.set(count);
  for (size_t popped = 0; popped < count; popped += kMaxPoppedAtOnce) {
    std::vector<size_t> ranks = draw_ranks(c.keyspace.random, std::min(count - popped, kMaxPoppedAtOnce), set->size());
    pop_ranks(c, set, ranks);
  }
  if (count > 0) set.changed(event::kSpop);
}

void spop(Call& c) {
  if (c.args.size() > 2) return c.fail(kSyntaxError);
  const Bytes key = c.args.next();
  if (!c.args.empty()) {
    pop_several(c, key, c.args.next_count());
  } else if (auto set = c.db.edit<Set>(key)) {
    size_t rank = c.keyspace.random.below(set->size());
    pop_ranks(c, set, {&rank, 1});
    set.changed(event::kSpop);
  } else {
    c.reply.null();
  }
}

void srandmember(Call& c) {
  if (c.args.size() > 2) return c.fail(kSyntaxError);
  const Bytes key = c.args.next();
  const auto write = [&](Bytes member) { c.reply.bulk(member); };
  if (c.args.empty()) {
    const auto set = c.db.find<Set>(key);
    if (set) {
      set.visit_random(c.keyspace.random, write);
    } else {
      c.reply.null();
    }
    return;
  }
  const PickOptions options(c.args);
  const auto set = c.db.find<Set>(key);
  c.reply.array(options.picks(set.size()));
  pick_random(c, set, options, write);
}

void sscan(Call& c) {
  const Bytes key = c.args.next();
  const uint64_t start = to_cursor(c.args.next());
  const auto set = c.db.find<Set>(key);
  ScanOptions options;
  while (set && !c.args.empty()) {
    if (!options.take(c.args)) return c.fail(kSyntaxError);
  }
  reply_scan(c.reply, start, options.count, [&](uint64_t cursor, ScanProgress& progress) {
    return set.scan(cursor, options.count - progress.examined, [&](Bytes member) {
      ++progress.examined;
      if (!options.pattern.matches(member)) return;
      c.reply.bulk(member);
      ++progress.written;
    });
  });
}

template <SetOperation kOperation, SetResult kResult>
void combine(Call& c) {
  combine_sets(c, kOperation, kResult);
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "sadd", .run = sadd, .arity = -3, .flags = kWrite | kDenyOom | kFast,
     .keys = {key_at(1, kInserts)},
     .member_at = 2, .doc = {"key member...", "Adds members to a set."}},
    {.name = "srem", .run = srem, .arity = -3, .flags = kWrite | kFast,
     .keys = {key_at(1, kDeletesFrom)},
     .member_at = 2, .doc = {"key member...", "Removes members from a set."}},
    {.name = "smove", .run = smove, .arity = 4, .flags = kWrite | kFast | kUsesReserve,
     .keys = {key_at(1, kTakesFrom), key_at(2, kInserts)},
     .doc = {"source destination member", "Takes a member out of one set and puts it in another."}},
    {.name = "sismember", .run = sismember, .arity = 3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)},
     .member_at = 2, .doc = {"key member", "Tells whether a set has a member."}},
    {.name = "smismember", .run = smismember, .arity = -3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key member...", "Tells which of several members a set has."}},
    {.name = "scard", .run = scard, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Counts a set's members."}},
    {.name = "smembers", .run = smembers, .arity = 2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a whole set."}},
    {.name = "spop", .run = spop, .arity = -2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key [count]", "Takes members out of a set at random."}},
    {.name = "srandmember", .run = srandmember, .arity = -2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key [count]", "Draws members of a set at random. A negative count allows repeats."}},
    {.name = "sscan", .run = sscan, .arity = -3, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key cursor [MATCH pattern] [COUNT count]", "Scans a set, a few members at a time."}},
    {.name = "sunion", .run = combine<kUnion, kReplied>, .arity = -2, .flags = kReadOnly,
     .keys = {keys_from(1, kReads)}, .doc = {"key...", "Returns the members that any of the sets has."}},
    {.name = "sinter", .run = combine<kIntersection, kReplied>, .arity = -2, .flags = kReadOnly,
     .keys = {keys_from(1, kReads)}, .doc = {"key...", "Returns the members that all the sets have."}},
    {.name = "sdiff", .run = combine<kDifference, kReplied>, .arity = -2, .flags = kReadOnly,
     .keys = {keys_from(1, kReads)}, .doc = {"key...", "Returns the members that only the first set has."}},
    {.name = "sunionstore", .run = combine<kUnion, kStored>, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), keys_from(2, kReads)},
     .doc = {"destination key...", "Stores what SUNION returns."}},
    {.name = "sinterstore", .run = combine<kIntersection, kStored>, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kUpdates), keys_from(2, kReads)},
     .doc = {"destination key...", "Stores what SINTER returns."}},
    {.name = "sdiffstore", .run = combine<kDifference, kStored>, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), keys_from(2, kReads)},
     .doc = {"destination key...", "Stores what SDIFF returns."}},
    {.name = "sintercard", .run = combine<kIntersection, kCounted>, .arity = -3, .flags = kReadOnly,
     .keys = {keys_counted_at(1, kReads)},
     .doc = {"numkeys key... [LIMIT limit]", "Counts the members that all the sets have."}},
};
// clang-format on

}  // namespace

CommandFamily set_commands() { return {"set", kCommands}; }

}  // namespace sardine
