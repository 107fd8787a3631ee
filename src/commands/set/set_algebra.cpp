#include "commands/set/set_algebra.h"

#include <fmt/core.h>

#include <algorithm>

#include "commands/common/payload.h"
#include "commands/common/result_filler.h"
#include "commands/common/set_reply.h"
#include "commands/set/set_operands.h"

namespace sardine {
namespace {

// Consumes the operand of LIMIT, where 0 means no limit.
size_t next_limit(Args& args) {
  return static_cast<size_t>(args.next_integer_in(0, INT64_MAX, "ERR LIMIT can't be negative"));
}

void reply_intersection_size(Call& c, const Operands& operands, size_t limit) {
  size_t count = 0;
  visit_intersection(operands, Aggregate::kSum, [&](Bytes, double) { return ++count != limit; });
  c.reply.count(count);
}

// Visits every member of an intersection or a difference. It does not handle unions.
void visit_result(Call& c, SetOperation operation, const Operands& operands, Aggregate aggregate,
                  FunctionRef<void(Bytes member, double score)> visit) {
  const auto visit_all = [&](Bytes member, double score) {
    visit(member, score);
    return true;
  };
  if (operation == SetOperation::kIntersection) {
    visit_intersection(operands, aggregate, visit_all);
  } else {
    visit_difference(c, operands, visit_all);
  }
}

// Charges a result that is being built. If it does not fit, its final size is worked out, so that no more is evicted
// than it needs.
template <class Collection>
void check_growth(Call& c, Detached<Collection>& result, SetOperation operation, const Operands& operands) {
  if (result.allowance().fits()) return;
  result.allowance().check(result->size(), [&] {
    if (operation == SetOperation::kUnion) return estimate_union_size(operands);
    size_t count = 0;
    visit_result(c, operation, operands, Aggregate::kSum, [&](Bytes, double) { ++count; });
    return count;
  });
}

Operands find_sets(Call& c, Words keys) {
  Operands operands;
  operands.reserve(keys.size());
  for (const Bytes key : keys) operands.emplace_back(c.db.find<Set>(key));
  return operands;
}

void count_common_members(Call& c) {
  const int64_t count = c.args.next_integer_in(1, INT64_MAX, "ERR numkeys should be greater than 0");
  if (std::cmp_greater(count, c.args.size())) {
    throw CommandError("ERR Number of keys can't be greater than number of args");
  }
  const Words keys = c.args.next(static_cast<size_t>(count));
  size_t limit = 0;
  while (c.args.take("limit", 1)) limit = next_limit(c.args);
  c.args.expect_end();
  Operands operands = find_sets(c, keys);
  reply_intersection_size(c, operands, limit);
}

// Consumes "numkeys key...". Each key may hold a set or a sorted set.
Operands next_operands(Call& c) {
  const int64_t count = c.args.next_integer();
  if (count < 1) throw CommandError(fmt::format("ERR at least 1 input key is needed for '{}' command", c.command.name));
  Operands operands;
  for (const Bytes key : c.args.next(static_cast<size_t>(count))) {
    const auto value = c.db.find<Any>(key);
    if (value && value.type() == Type::kSortedSet) {
      operands.emplace_back(SortedSet(c.keyspace.storage, value.cell(), key));
    } else if (!value || value.type() == Type::kSet) {
      operands.emplace_back(Set(c.keyspace.storage, value.cell(), key));
    } else {
      throw_wrong_type();
    }
  }
  return operands;
}

Aggregate next_aggregate(Args& args) {
  if (args.take("min")) return Aggregate::kMin;
  if (args.take("max")) return Aggregate::kMax;
  if (args.take("count")) return Aggregate::kCount;
  if (!args.take("sum")) throw_syntax_error();
  return Aggregate::kSum;
}

struct CombineOptions {
  // Gives the operands their weights.
  CombineOptions(Args& args, SetOperation operation, SetResult result, Operands& operands) {
    const bool combines_scores = operation != SetOperation::kDifference && result != SetResult::kCounted;
    while (!args.empty()) {
      if (combines_scores && args.take("weights", operands.size())) {
        for (Operand& each : operands) each.set_weight(args.next_double("ERR weight value is not a float"));
      } else if (combines_scores && args.take("aggregate", 1)) {
        aggregate = next_aggregate(args);
      } else if (result == SetResult::kCounted && args.take("limit", 1)) {
        limit = next_limit(args);
      } else if (result != SetResult::kReplied || !args.take_flag("withscores", with_scores)) {
        throw_syntax_error();
      }
    }
  }

  Aggregate aggregate = Aggregate::kSum;
  size_t limit = 0;
  bool with_scores = false;
};

// Returns false, having written nothing, if the union is not small.
bool try_reply_small_union(Call& c, const Operands& operands, const CombineOptions& options) {
  Scratch texts;
  const auto members = unite_unpacked(operands, options.aggregate, texts);
  if (!members) return false;
  const ScoredReply reply(c.reply, members->size(), options.with_scores);
  for (const ScoredMember& member : *members) reply(member.text, member.score);
  return true;
}

Event event_of(SetOperation operation, Event of_union, Event of_intersection, Event of_difference) {
  if (operation == SetOperation::kUnion) return of_union;
  return operation == SetOperation::kIntersection ? of_intersection : of_difference;
}

}  // namespace

void combine_sets(Call& c, SetOperation operation, SetResult result) {
  if (result == SetResult::kCounted) {
    count_common_members(c);
    return;
  }
  Detached<Set> combined(c, result == SetResult::kStored ? c.args.next() : c.args.peek());
  Operands operands = find_sets(c, c.args.rest());
  if (operation == SetOperation::kUnion) {
    unite(operands, combined, [&] { check_growth(c, combined, operation, operands); });
  } else if (result == SetResult::kStored) {
    SetFiller filler(*combined);
    visit_result(c, operation, operands, Aggregate::kSum, [&](Bytes member, double) {
      filler.add(member);
      check_growth(c, combined, operation, operands);
    });
    filler.finish();
  } else {
    const size_t mark = c.reply.mark();
    size_t count = 0;
    visit_result(c, operation, operands, Aggregate::kSum, [&](Bytes member, double) {
      c.reply.bulk(member);
      ++count;
    });
    c.reply.set_at(mark, count);
    return;
  }
  if (result == SetResult::kStored) {
    combined.store(event_of(operation, event::kSunionstore, event::kSinterstore, event::kSdiffstore));
  } else {
    reply_members(c.reply, *combined);
  }
}

void combine_sorted_sets(Call& c, SetOperation operation, SetResult result) {
  const Bytes destination = result == SetResult::kStored ? c.args.next() : Bytes();
  Operands operands = next_operands(c);
  const CombineOptions options(c.args, operation, result, operands);
  if (options.aggregate == Aggregate::kCount) std::ranges::for_each(operands, &Operand::ignore_scores);
  if (result == SetResult::kCounted) {
    reply_intersection_size(c, operands, options.limit);
    return;
  }

  const bool is_replied_union = operation == SetOperation::kUnion && result == SetResult::kReplied;
  if (is_replied_union && try_reply_small_union(c, operands, options)) return;

  // Even a result that is only replied with is built packed, which takes a tenth of the memory that a map would.
  Detached<SortedSet> combined(c, result == SetResult::kStored ? destination : c.request[2]);
  const auto check = [&] { check_growth(c, combined, operation, operands); };
  if (operation == SetOperation::kUnion) {
    unite(c, operands, options.aggregate, combined, check);
  } else {
    SortedSetFiller filler(c, combined);
    visit_result(c, operation, operands, options.aggregate, [&](Bytes member, double score) {
      filler.add(member, score);
      check();
    });
    filler.finish();
  }
  if (result == SetResult::kStored) {
    const bool changes = *combined || c.db.peek(destination);
    combined.store(event_of(operation, event::kZunionstore, event::kZinterstore, event::kZdiffstore));
    // Older replicas do not know AGGREGATE COUNT.
    if (changes && options.aggregate == Aggregate::kCount) record_whole_value(c, destination);
    return;
  }
  combined->for_each(ScoredReply(c.reply, combined->size(), options.with_scores));
}

}  // namespace sardine
