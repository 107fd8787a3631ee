#include "commands/set/set_operands.h"

#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <numeric>
#include <unordered_map>

#include "types/hyperloglog/registers.h"

namespace sardine {
namespace {

double zero_if_nan(double score) { return std::isnan(score) ? 0 : score; }

double combine(Aggregate aggregate, double so_far, double score) {
  switch (aggregate) {
    case Aggregate::kMin: return std::min(so_far, score);
    case Aggregate::kMax: return std::max(so_far, score);
    default: return zero_if_nan(so_far + score);
  }
}

// Orders the operands by size. Besides being quicker, this is the order in which Redis adds scores, so sums are rounded
// in the same way.
std::vector<const Operand*> smallest_first(const Operands& operands) {
  std::vector<const Operand*> order(operands.size());
  std::iota(order.begin(), order.end(), operands.data());
  std::ranges::sort(order, {}, [](const Operand* each) { return std::pair(each->size(), each); });
  return order;
}

// If all the operands are sets, they are compared many members at a time, and `accept` is called for those of `first`
// that pass. Otherwise `check` is called for each of its members, as by Operand::for_each().
void for_each_candidate(const Operand& first, std::span<const Operand* const> others, simd::Keep keep,
                        FunctionRef<bool(Bytes member)> accept, Operand::Visitor check) {
  if (first.as_set() == nullptr || !std::ranges::all_of(others, &Operand::as_set)) return first.for_each(check);
  std::vector<const Set*> sets(others.size());
  std::ranges::transform(others, sets.begin(), &Operand::as_set);
  first.as_set()->for_each_filtered(sets, keep, accept);
}

// Adds the operand's members to the result. For one that is there already, `merge` is given its score there and in the
// operand.
void add_scores(const Operand& operand, SortedSet& result, FunctionRef<double(double, double)> merge,
                FunctionRef<void()> check) {
  operand.for_each([&](Bytes member, double score) {
    bool only_sign_changes = false;
    result.update(member, [&](std::optional<double> present) {
      if (present) score = merge(*present, score);
      only_sign_changes = present == score && std::signbit(*present) != std::signbit(score);
      return std::optional(score);
    });
    // update() treats 0 and -0 as the same score, so the member is added again to change the sign.
    if (only_sign_changes && result.remove(member)) result.assign(member, score);
    check();
    return true;
  });
}

}  // namespace

std::optional<double> Operand::score(Bytes member) const {
  if (const auto* set = std::get_if<Set>(&value_)) return set->contains(member) ? std::optional(weight_) : std::nullopt;
  const auto own = std::get<SortedSet>(value_).score(member);
  return own ? std::optional(weighted(*own)) : std::nullopt;
}

void Operand::for_each(Visitor visit) const {
  if (const auto* set = std::get_if<Set>(&value_)) {
    set->for_each_while([&](Bytes member) { return visit(member, weight_); });
    return;
  }
  constexpr size_t kBatch = 128;
  bool wanted = true;
  for (size_t first = 0; wanted && first < size_; first += kBatch) {
    std::get<SortedSet>(value_).for_each(first, std::min(kBatch, size_ - first), false, [&](Bytes member, double own) {
      wanted = wanted && visit(member, zero_if_nan(weighted(own)));
    });
  }
}

// A copy of the largest operand is made without decoding or sorting its members.
void unite(const Operands& operands, Detached<Set>& result, FunctionRef<void()> check) {
  const Operand& largest = *std::ranges::max_element(operands, {}, &Operand::size);
  result.start_as_copy_of(*largest.as_set());
  const std::array copied = {largest.as_set()};
  for (const Operand& operand : operands) {
    if (&operand == &largest) continue;
    operand.as_set()->for_each_filtered(copied, simd::Keep::kAbsent, [&](Bytes member) {
      result->add(member);
      check();
      return true;
    });
  }
}

// Scores must be combined from the smallest operand up. So to start from a copy of the largest, the others are first
// united apart.
void unite(Call& c, const Operands& operands, Aggregate aggregate, Detached<SortedSet>& result,
           FunctionRef<void()> check) {
  const std::vector<const Operand*> order = smallest_first(operands);
  const Operand& largest = *order.back();
  const auto others = std::span(order).first(order.size() - 1);
  const auto add_later = [&](double so_far, double score) { return combine(aggregate, so_far, score); };
  const auto add_earlier = [&](double later, double score) { return combine(aggregate, score, later); };
  size_t other_members = 0;
  for (const Operand* other : others) other_members += other->size();
  if (largest.as_unweighted() == nullptr || (others.size() > 1 && other_members > largest.size())) {
    for (const Operand* operand : order) add_scores(*operand, *result, add_later, check);
    return;
  }

  result.start_as_copy_of(*largest.as_unweighted());
  if (others.size() == 1) return add_scores(*others[0], *result, add_earlier, check);
  Detached<SortedSet> rest(c, result.key());
  for (const Operand* other : others) add_scores(*other, *rest, add_later, check);
  add_scores(Operand(*rest), *result, add_earlier, check);
}

std::optional<std::vector<ScoredMember>> unite_unpacked(const Operands& operands, Aggregate aggregate, Buffer& texts) {
  constexpr size_t kMaxMembers = 1024;
  constexpr size_t kMaxTextBytes = size_t{64} * 1024;
  size_t count = 0;
  for (const Operand& operand : operands) count += operand.size();
  if (count > kMaxMembers) return std::nullopt;

  bool fits = true;
  for (const Operand* operand : smallest_first(operands)) {
    operand->for_each([&](Bytes member, double score) {
      fits = texts.size() + member.size() <= kMaxTextBytes;
      if (!fits) return false;
      texts.append_fixed(score);
      texts.append_sized(member);
      return true;
    });
    if (!fits) return std::nullopt;
  }

  std::vector<ScoredMember> members;
  members.reserve(count);
  std::pmr::monotonic_buffer_resource nodes;
  std::pmr::unordered_map<Bytes, size_t> positions(count, &nodes);
  for (ByteReader reader(texts.view()); !reader.done();) {
    const ScoredMember member = {reader.fixed<double>(), reader.sized()};
    if (const auto [found, is_new] = positions.try_emplace(member.text, members.size()); is_new) {
      members.push_back(member);
    } else {
      members[found->second].score = combine(aggregate, members[found->second].score, member.score);
    }
  }
  std::ranges::sort(members, std::less());
  return members;
}

size_t estimate_union_size(const Operands& operands) {
  hll::Registers registers{};
  for (const Operand& operand : operands) {
    operand.for_each([&](Bytes member, double) {
      const hll::Observation observed = hll::observe(member);
      registers[observed.index] = std::max(registers[observed.index], observed.rank);
      return true;
    });
  }
  return hll::estimate(registers);
}

void visit_intersection(const Operands& operands, Aggregate aggregate, Operand::Visitor visit) {
  const auto order = smallest_first(operands);
  const auto others = std::span(order).subspan(1);
  double score_in_sets = order.front()->weight();
  for (const Operand* other : others) score_in_sets = combine(aggregate, score_in_sets, other->weight());
  const auto accept = [&](Bytes member) { return visit(member, score_in_sets); };
  for_each_candidate(*order.front(), others, simd::Keep::kPresent, accept, [&](Bytes member, double score) {
    for (const Operand* other : others) {
      const auto more = other->score(member);
      if (!more) return true;
      score = combine(aggregate, score, *more);
    }
    return visit(member, score);
  });
}

// Operands far smaller than the first are gathered into one, so that each costs its own size and not the first's.
void visit_difference(Call& c, const Operands& operands, Operand::Visitor visit) {
  constexpr size_t kLookupsPerAddition = 8;
  Detached<Set> gathered(c, {});
  std::vector<const Operand*> others;
  for (const Operand& other : std::span(operands).subspan(1)) {
    if (other.size() * kLookupsPerAddition > operands.front().size()) {
      others.push_back(&other);
      continue;
    }
    other.for_each([&](Bytes member, double) {
      gathered->add(member);
      gathered.allowance().check(1, 2);
      return true;
    });
  }
  const Operand small_ones(*gathered);
  if (small_ones.size() > 0) others.push_back(&small_ones);
  const auto accept = [&](Bytes member) { return visit(member, operands.front().weight()); };
  for_each_candidate(operands.front(), others, simd::Keep::kAbsent, accept, [&](Bytes member, double score) {
    return std::ranges::any_of(others, [&](const Operand* other) { return other->score(member).has_value(); }) ||
           visit(member, score);
  });
}

}  // namespace sardine
