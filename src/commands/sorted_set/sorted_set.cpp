#include "types/set/sorted_set.h"

#include <algorithm>
#include <cmath>

#include "commands/common/random_pick.h"
#include "commands/common/scan.h"
#include "commands/common/set_reply.h"
#include "commands/families.h"
#include "commands/set/set_algebra.h"
#include "commands/sorted_set/sorted_set_pop.h"
#include "commands/sorted_set/sorted_set_range.h"

namespace sardine {
namespace {

using enum RangeBy;
using enum SetOperation;
using enum SetResult;

void reply_score(Call& c, std::optional<double> score) {
  if (score) {
    c.reply.real(*score);
  } else {
    c.reply.null();
  }
}

struct AddOptions {
  // Consumes the options, and leaves the pairs of a score and a member.
  void parse(Args& args) {
    while (args.take_flag("nx", only_new) || args.take_flag("xx", only_existing) || args.take_flag("gt", only_higher) ||
           args.take_flag("lt", only_lower) || args.take_flag("ch", count_changed) ||
           args.take_flag("incr", increment)) {
    }
    if (args.empty() || args.size() % 2 != 0) throw_syntax_error();
    if (only_new && only_existing) throw CommandError("ERR XX and NX options at the same time are not compatible");
    if ((only_higher && only_lower) || (only_new && (only_higher || only_lower))) {
      throw CommandError("ERR GT, LT, and/or NX options at the same time are not compatible");
    }
    if (increment && args.size() > 2) throw CommandError("ERR INCR option supports a single increment-element pair");
  }

  // Returns the member's new score, or nullopt if the options leave the member alone.
  std::optional<double> new_score(std::optional<double> current, double given) const {
    if (current ? only_new : only_existing) return std::nullopt;
    if (!current) return given;
    const double score = increment ? *current + given : given;
    if (std::isnan(score)) throw CommandError("ERR resulting score is not a number (NaN)");
    if ((only_higher && score <= *current) || (only_lower && score >= *current)) return std::nullopt;
    return score;
  }

  bool increment = false;
  bool only_new = false;
  bool only_existing = false;
  bool only_higher = false;
  bool only_lower = false;
  bool count_changed = false;
};

void add(Call& c, AddOptions options) {
  const Bytes key = c.args.next();
  options.parse(c.args);
  const Words pairs = c.args.rest();
  Scratch scores;
  for (size_t i = 0; i < pairs.size(); i += 2) scores.append_fixed(c.args.as_double(pairs[i]));

  auto set = c.db.edit<SortedSet>(key);
  ByteReader given(scores.view());
  size_t added = 0;
  size_t changed = 0;
  std::optional<double> score;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    set->update(pairs[i + 1], [&](std::optional<double> current) {
      score = options.new_score(current, given.fixed<double>());
      added += score && !current ? 1 : 0;
      changed += score && score != current ? 1 : 0;
      return score;
    });
  }
  if (changed > 0) set.changed(options.increment ? event::kZincr : event::kZadd);
  if (options.increment) {
    reply_score(c, score);
  } else {
    c.reply.count(options.count_changed ? changed : added);
  }
}

void zadd(Call& c) { add(c, {}); }

void zincrby(Call& c) { add(c, {.increment = true}); }

void zrem(Call& c) {
  auto set = c.db.edit<SortedSet>(c.args.next());
  const auto removed = std::ranges::count_if(c.args.rest(), [&](Bytes member) { return set->remove(member); });
  if (removed > 0) set.changed(event::kZrem);
  c.reply.integer(removed);
}

void zscore(Call& c) {
  const auto set = c.db.find<SortedSet>(c.args.next());
  reply_score(c, set.score(c.args.next()));
}

void zmscore(Call& c) {
  const auto set = c.db.find<SortedSet>(c.args.next());
  c.reply.array(c.args.size());
  for_each_prefetched_member(set, c.args.rest(), [&](Bytes member) { reply_score(c, set.score(member)); });
}

void zcard(Call& c) { c.reply.count(c.db.find<SortedSet>(c.args.next()).size()); }

template <bool kBackwards>
void zrank(Call& c) {
  if (c.args.size() > 3) return c.fail(wrong_arity_message(c.command.name));
  const Bytes key = c.args.next();
  const Bytes member = c.args.next();
  const bool with_score = c.args.take("withscore");
  c.args.expect_end();
  const auto set = c.db.find<SortedSet>(key);
  const auto score = set.score(member);
  if (!score) {
    if (with_score) {
      c.reply.null_array();
    } else {
      c.reply.null();
    }
    return;
  }
  const size_t rank = set.count_before({score, member});
  if (with_score) c.reply.array(2);
  c.reply.count(kBackwards ? set.size() - 1 - rank : rank);
  if (with_score) c.reply.real(*score);
}

void zrandmember(Call& c) {
  const Bytes key = c.args.next();
  if (c.args.empty()) {
    const auto set = c.db.find<SortedSet>(key);
    if (set) {
      set.visit_random(c.keyspace.random, [&](Bytes member, double) { c.reply.bulk(member); });
    } else {
      c.reply.null();
    }
    return;
  }
  const PickOptions options(c.args, "withscores");
  const auto set = c.db.find<SortedSet>(key);
  pick_random(c, set, options, ScoredReply(c.reply, options.picks(set.size()), options.with_values));
}

void zscan(Call& c) {
  const Bytes key = c.args.next();
  const uint64_t start = to_cursor(c.args.next());
  const auto set = c.db.find<SortedSet>(key);
  ScanOptions options;
  bool no_scores = false;
  while (set && !c.args.empty()) {
    if (!options.take(c.args) && !c.args.take_flag("noscores", no_scores)) return c.fail(kSyntaxError);
  }
  reply_scan(c.reply, start, options.count, [&](uint64_t cursor, ScanProgress& progress) {
    return set.scan(cursor, options.count - progress.examined, [&](Bytes member, double score) {
      ++progress.examined;
      if (!options.pattern.matches(member)) return;
      c.reply.bulk(member);
      if (!no_scores) c.reply.bulk(NumberText(score).view());
      progress.written += no_scores ? 1 : 2;
    });
  });
}

// Makes a handler from a function by fixing its other arguments.
template <auto kFunction, auto... kArguments>
void with(Call& c) {
  kFunction(c, kArguments...);
}

constexpr auto kCombine = combine_sorted_sets;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "zadd", .run = zadd, .arity = -4, .flags = kWrite | kDenyOom | kFast,
     .keys = {key_at(1, kUpdates)},
     .member_at = 3, .doc = {"key [NX | XX] [GT | LT] [CH] [INCR] (score member)...", "Gives members of a sorted set their scores."}},
    {.name = "zincrby", .run = zincrby, .arity = 4, .flags = kWrite | kDenyOom | kFast,
     .keys = {key_at(1, kReadsAndUpdates)},
     .member_at = 3, .doc = {"key increment member", "Adds to a member's score."}},
    {.name = "zrem", .run = zrem, .arity = -3, .flags = kWrite | kFast,
     .keys = {key_at(1, kDeletesFrom)},
     .member_at = 2, .doc = {"key member...", "Removes members from a sorted set."}},
    {.name = "zscore", .run = zscore, .arity = 3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)},
     .member_at = 2, .doc = {"key member", "Returns a member's score."}},
    {.name = "zmscore", .run = zmscore, .arity = -3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key member...", "Returns several members' scores."}},
    {.name = "zcard", .run = zcard, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Counts a sorted set's members."}},
    {.name = "zrank", .run = zrank<false>, .arity = -3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)},
     .member_at = 2, .doc = {"key member [WITHSCORE]", "Counts the members below one."}},
    {.name = "zrevrank", .run = zrank<true>, .arity = -3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)},
     .member_at = 2, .doc = {"key member [WITHSCORE]", "Counts the members above one."}},
    {.name = "zrandmember", .run = zrandmember, .arity = -2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key [count [WITHSCORES]]", "Draws members of a sorted set at random. A negative count allows repeats."}},
    {.name = "zscan", .run = zscan, .arity = -3, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key cursor [MATCH pattern] [COUNT count] [NOSCORES]", "Scans a sorted set, a few members at a time."}},

    {.name = "zrange", .run = zrange, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
             "Returns the members between two ranks, scores or texts."}},
    {.name = "zrangestore", .run = zrangestore, .arity = -5, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), key_at(2, kReads)},
     .doc = {"destination key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]", "Stores what ZRANGE returns."}},
    {.name = "zrevrange", .run = with<reply_range, kRank, true>, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key start stop [WITHSCORES]", "An old way to say ZRANGE with REV."}},
    {.name = "zrangebyscore", .run = with<reply_range, kScore, false>, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key min max [WITHSCORES] [LIMIT offset count]", "An old way to say ZRANGE with BYSCORE."}},
    {.name = "zrevrangebyscore", .run = with<reply_range, kScore, true>, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key max min [WITHSCORES] [LIMIT offset count]", "An old way to say ZRANGE with BYSCORE and REV."}},
    {.name = "zrangebylex", .run = with<reply_range, kText, false>, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key min max [LIMIT offset count]", "An old way to say ZRANGE with BYLEX."}},
    {.name = "zrevrangebylex", .run = with<reply_range, kText, true>, .arity = -4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key max min [LIMIT offset count]", "An old way to say ZRANGE with BYLEX and REV."}},
    {.name = "zcount", .run = with<count_range, kScore>, .arity = 4, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key min max", "Counts the members between two scores."}},
    {.name = "zlexcount", .run = with<count_range, kText>, .arity = 4, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key min max", "Counts the members between two texts."}},
    {.name = "zremrangebyrank", .run = with<remove_range, kRank>, .arity = 4, .flags = kWrite,
     .keys = {key_at(1, kDeletesFrom)}, .doc = {"key start stop", "Removes the members between two ranks."}},
    {.name = "zremrangebyscore", .run = with<remove_range, kScore>, .arity = 4, .flags = kWrite,
     .keys = {key_at(1, kDeletesFrom)}, .doc = {"key min max", "Removes the members between two scores."}},
    {.name = "zremrangebylex", .run = with<remove_range, kText>, .arity = 4, .flags = kWrite,
     .keys = {key_at(1, kDeletesFrom)}, .doc = {"key min max", "Removes the members between two texts."}},

    {.name = "zpopmin", .run = zpopmin, .arity = -2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key [count]", "Takes out the lowest members."}},
    {.name = "zpopmax", .run = zpopmax, .arity = -2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key [count]", "Takes out the highest members."}},
    {.name = "zmpop", .run = zmpop, .arity = -4, .flags = kWrite,
     .keys = {keys_counted_at(1, kTakesFrom)},
     .doc = {"numkeys key... (MIN | MAX) [COUNT count]", "Takes members from one end of the first key that has any."}},
    {.name = "bzpopmin", .run = bzpopmin, .arity = -3, .flags = kWrite | kBlocking | kFast,
     .keys = {keys_from(1, kTakesFrom, -2)},
     .doc = {"key... timeout", "Takes out the lowest member of the first key that has any, or waits for one."}},
    {.name = "bzpopmax", .run = bzpopmax, .arity = -3, .flags = kWrite | kBlocking | kFast,
     .keys = {keys_from(1, kTakesFrom, -2)},
     .doc = {"key... timeout", "Takes out the highest member of the first key that has any, or waits for one."}},
    {.name = "bzmpop", .run = bzmpop, .arity = -5, .flags = kWrite | kBlocking,
     .keys = {keys_counted_at(2, kTakesFrom)},
     .doc = {"timeout numkeys key... (MIN | MAX) [COUNT count]", "Like ZMPOP, but waits while no key has members."}},

    {.name = "zunion", .run = with<kCombine, kUnion, kReplied>, .arity = -3, .flags = kReadOnly,
     .keys = {keys_counted_at(1, kReads)},
     .doc = {"numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)] [WITHSCORES]",
             "Returns the members that any of the keys has, with their scores combined."}},
    {.name = "zinter", .run = with<kCombine, kIntersection, kReplied>, .arity = -3, .flags = kReadOnly,
     .keys = {keys_counted_at(1, kReads)},
     .doc = {"numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)] [WITHSCORES]",
             "Returns the members that all the keys have, with their scores combined."}},
    {.name = "zdiff", .run = with<kCombine, kDifference, kReplied>, .arity = -3, .flags = kReadOnly,
     .keys = {keys_counted_at(1, kReads)},
     .doc = {"numkeys key... [WITHSCORES]", "Returns the members that only the first key has."}},
    {.name = "zunionstore", .run = with<kCombine, kUnion, kStored>, .arity = -4, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), keys_counted_at(2, kReads)},
     .doc = {"destination numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)]",
             "Stores what ZUNION returns."}},
    {.name = "zinterstore", .run = with<kCombine, kIntersection, kStored>, .arity = -4, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), keys_counted_at(2, kReads)},
     .doc = {"destination numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM | MIN | MAX | COUNT)]",
             "Stores what ZINTER returns."}},
    {.name = "zdiffstore", .run = with<kCombine, kDifference, kStored>, .arity = -4, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), keys_counted_at(2, kReads)},
     .doc = {"destination numkeys key...", "Stores what ZDIFF returns."}},
    {.name = "zintercard", .run = with<kCombine, kIntersection, kCounted>, .arity = -3, .flags = kReadOnly,
     .keys = {keys_counted_at(1, kReads)},
     .doc = {"numkeys key... [LIMIT limit]", "Counts the members that all the keys have."}},
};
// clang-format on

}  // namespace

CommandFamily sorted_set_commands() { return {"sorted-set", kCommands}; }

}  // namespace sardine
