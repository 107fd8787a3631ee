#include "commands/sorted_set/sorted_set_range.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "commands/common/result_filler.h"
#include "commands/common/set_reply.h"
#include "types/set/sorted_set.h"

namespace sardine {
namespace {

struct Ranks {
  size_t first = 0;
  size_t count = 0;
};

// Parses one end of a range of scores. As in Redis, this is looser than a score: it may be empty, start with spaces,
// overflow, or end at a zero byte.
double to_score_limit(Bytes word) {
  if (const auto strict = parse_double(word)) return *strict;
  const std::string terminated(word);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  if (*end != '\0' || std::isnan(value)) throw CommandError("ERR min or max is not a float");
  return value;
}

OrderBound to_bound(RangeBy by, Bytes word, bool is_max) {
  const bool exclusive = word.starts_with('(');
  if (by == RangeBy::kScore) {
    return {.score = to_score_limit(word.substr(exclusive ? 1 : 0)), .after = is_max != exclusive};
  }
  if (exclusive || word.starts_with('[')) return {.member = word.substr(1), .after = is_max != exclusive};
  const Bytes sign = word.substr(0, word.find('\0'));
  if (sign != "-" && sign != "+") throw CommandError("ERR min or max not valid string range item");
  return {.after = sign == "+"};
}

// Holds the two ends of a range. A backwards range is given with its highest member first.
class Range {
 public:
  Range(RangeBy by, Words ends, bool backwards = false) : by_(by), backwards_(backwards) {
    if (by == RangeBy::kRank) {
      start_ = to_integer(ends[0]);
      stop_ = to_integer(ends[1]);
    } else {
      min_ = to_bound(by, ends[backwards ? 1 : 0], false);
      max_ = to_bound(by, ends[backwards ? 0 : 1], true);
    }
  }

  Ranks in(const SortedSet& set) const {
    if (by_ != RangeBy::kRank) {
      const size_t first = set.count_before(min_);
      return {first, std::max(first, set.count_before(max_)) - first};
    }
    const auto size = static_cast<int64_t>(set.size());
    const int64_t start = std::max<int64_t>(start_ < 0 ? start_ + size : start_, 0);
    const int64_t stop = std::min(stop_ < 0 ? stop_ + size : stop_, size - 1);
    if (start > stop) return {};
    return {static_cast<size_t>(backwards_ ? size - 1 - stop : start), static_cast<size_t>(stop - start + 1)};
  }

 private:
  RangeBy by_;
  bool backwards_;
  int64_t start_ = 0;
  int64_t stop_ = 0;
  OrderBound min_;
  OrderBound max_;
};

// Parses "key start stop" and the options. REV, BYSCORE and BYLEX are refused if that choice has already been made.
struct RangeQuery {
  void parse(Args& args, bool may_have_scores) {
    key = args.next();
    ends = args.next(2);
    while (!args.empty()) {
      if (args.take("limit", 2)) {
        offset = args.next_integer();
        limit = args.next_integer();
      } else if (!backwards && args.take("rev")) {
        backwards = true;
      } else if (!by && args.take("byscore")) {
        by = RangeBy::kScore;
      } else if (!by && args.take("bylex")) {
        by = RangeBy::kText;
      } else if (!may_have_scores || !args.take_flag("withscores", with_scores)) {
        args.reject_rest();
      }
    }
    by = by.value_or(RangeBy::kRank);
    backwards = backwards.value_or(false);
    if (limit != -1 && by == RangeBy::kRank) {
      throw CommandError("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
    }
    if (with_scores && by == RangeBy::kText) {
      throw CommandError("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    }
  }

  Range range() const { return {*by, ends, *backwards}; }

  // Applies LIMIT. A negative offset leaves nothing, and a negative limit means no limit.
  Ranks limited(Ranks ranks) const {
    if (by == RangeBy::kRank) return ranks;
    const size_t skipped = std::min(static_cast<size_t>(offset), ranks.count);
    const size_t count = std::min(static_cast<size_t>(limit), ranks.count - skipped);
    return {ranks.first + (*backwards ? ranks.count - skipped - count : skipped), count};
  }

  std::optional<RangeBy> by;
  std::optional<bool> backwards;
  Bytes key;
  Words ends;
  int64_t offset = 0;
  int64_t limit = -1;
  bool with_scores = false;
};

void answer(Call& c, RangeQuery query) {
  query.parse(c.args, true);
  const Range range = query.range();
  const auto set = c.db.find<SortedSet>(query.key);
  const auto [first, count] = query.limited(range.in(set));
  set.for_each(first, count, *query.backwards, ScoredReply(c.reply, count, query.with_scores));
}

}  // namespace

void zrange(Call& c) { answer(c, {}); }

void reply_range(Call& c, RangeBy by, bool backwards) { answer(c, {.by = by, .backwards = backwards}); }

void zrangestore(Call& c) {
  Detached<SortedSet> copy(c, c.args.next());
  RangeQuery query;
  query.parse(c.args, false);
  const Range range = query.range();
  const auto set = c.db.find<SortedSet>(query.key);
  const auto [first, count] = query.limited(range.in(set));
  const size_t total = count;
  size_t done = 0;
  SortedSetFiller filler(c, copy);
  set.for_each(first, count, false, [&](Bytes member, double score) {
    filler.add(member, score);
    copy.allowance().check(++done, total);
  });
  filler.finish();
  copy.store(event::kZrangestore);
}

void count_range(Call& c, RangeBy by) {
  const Bytes key = c.args.next();
  const Range range(by, c.args.rest());
  c.reply.count(range.in(c.db.find<SortedSet>(key)).count);
}

static const Event& removal_event(RangeBy by) {
  if (by == RangeBy::kRank) return event::kZremrangebyrank;
  return by == RangeBy::kScore ? event::kZremrangebyscore : event::kZremrangebylex;
}

void remove_range(Call& c, RangeBy by) {
  const Bytes key = c.args.next();
  const Range range(by, c.args.rest());
  auto set = c.db.edit<SortedSet>(key);
  const auto [first, count] = range.in(*set);
  if (count > 0) {
    set->remove_range(first, count);
    set.changed(removal_event(by));
  }
  c.reply.count(count);
}

}  // namespace sardine
