#include "types/set/sorted_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "set_fixture.h"

namespace sardine::testing {
namespace {

using Element = std::pair<double, std::string>;

// Tells -0 from 0.
bool same(double a, double b) { return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b); }

class SortedSetTest : public SetFixture<SortedSet> {
 protected:
  double pick_score() {
    using Limits = std::numeric_limits<double>;
    constexpr std::array kOdd = {0.0,    -0.0, Limits::infinity(), -Limits::infinity(), Limits::max(), 0x1p53, -0x1p63,
                                 0x1p63, 1e-7, 0.1 + 0.2,          Limits::denorm_min()};
    switch (random.below(score_kinds)) {
      case 0: return 7;
      case 1: return static_cast<double>(++rising);
      case 2: return static_cast<double>(random.below(1000));
      case 3: return (static_cast<double>(random.below(200'000)) - 100'000) / 100;
      case 4: return kOdd[random.below(kOdd.size())];
      default: break;
    }
    const auto any = std::bit_cast<double>(random.next());
    return std::isnan(any) ? 0 : any;
  }

  auto position(size_t rank) { return order.begin() + static_cast<ptrdiff_t>(rank); }

  void assign(const std::string& member, double score) {
    value.assign(member, score);
    if (const auto old = scores.find(member); old != scores.end()) {
      if (old->second == score) return;
      order.erase(std::ranges::lower_bound(order, Element(old->second, member)));
    }
    scores[member] = score;
    order.emplace(std::ranges::lower_bound(order, Element(score, member)), score, member);
  }

  void forget(size_t first, size_t count) {
    for (size_t rank = first; rank < first + count; ++rank) {
      scores.erase(order[rank].second);
      unseen.erase(order[rank].second);
    }
    order.erase(position(first), position(first + count));
  }

  void remove_some() {
    const size_t rank = random.below(4) == 0 ? 0 : random.below(order.size());
    if (random.below(3) != 0) {
      ASSERT_TRUE(value.remove(order[rank].second));
      ASSERT_FALSE(value.remove(order[rank].second));
      forget(rank, 1);
      return;
    }
    const size_t count = std::min(order.size() - rank, random.below(random.below(100) == 0 ? 400 : 4));
    value.remove_range(rank, count);
    forget(rank, count);
  }

  void change_at_random(bool grow) {
    if (order.empty() || random.below(8) < (grow ? 7 : 1)) {
      assign(pick_member(), pick_score());
    } else if (random.below(3) == 0) {
      assign(std::string(order[random.below(order.size())].second), pick_score());
    } else if (!grow || random.below(4) == 0) {
      remove_some();
    }
    ASSERT_EQ(value.size(), order.size());
    tidy();
  }

  void check_range(size_t first, size_t count, bool backwards) {
    size_t seen = 0;
    value.for_each(first, count, backwards, [&](Bytes member, double score) {
      const Element& expected = order.at(backwards ? first + count - 1 - seen : first + seen);
      EXPECT_TRUE(member == expected.second && same(score, expected.first));
      ++seen;
    });
    ASSERT_EQ(seen, count);
  }

  void check_bounds(double score) {
    ASSERT_EQ(value.count_before({score}), std::ranges::lower_bound(order, score, {}, &Element::first) - order.begin());
    ASSERT_EQ(value.count_before({score, std::nullopt, true}),
              std::ranges::upper_bound(order, score, {}, &Element::first) - order.begin());
  }

  void check() {
    ASSERT_EQ(static_cast<bool>(value), !order.empty());
    for (const bool backwards : {false, true}) {
      const size_t first = random.below(order.size() + 1);
      check_range(first, random.below(order.size() - first + 1), backwards);
      check_range(0, order.size(), backwards);
    }
    for (size_t rank = 0; rank < order.size() && !HasFailure(); ++rank) {
      const auto& [score, member] = order[rank];
      ASSERT_TRUE(same(value.score(member).value(), score));
      ASSERT_EQ(value.count_before({score, member}), rank);
      if (score_kinds == 1) {
        ASSERT_EQ(value.count_before({std::nullopt, member, true}), rank + 1);
      }
      check_bounds(rank % 2 == 0 ? score : pick_score());
    }
  }

  size_t score_kinds = 6;
  std::map<std::string, double> scores;
  std::map<std::string, double> unseen;  // By the scan under way.
  std::vector<Element> order;
};

TEST_P(SortedSetTest, AgreesWithAModelAsItGrowsAndShrinks) {
  score_kinds = 1;
  for (const size_t target : {1500, 0, 3, 0, 140, 20, 700, 0, 2500, 200, 1000, 0}) {
    for (const bool grow = order.size() < target; grow ? order.size() < target : order.size() > target;) {
      ASSERT_NO_FATAL_FAILURE(change_at_random(grow));
    }
    ASSERT_NO_FATAL_FAILURE(check());
    replace_with_copy();
    ASSERT_NO_FATAL_FAILURE(check());
    if (target == 0) score_kinds = std::min<size_t>(score_kinds + 2, 6);
  }
}

TEST_P(SortedSetTest, AScanSeesEveryMemberThatStays) {
  for (const bool grow : {true, false}) {
    while (order.size() < 1500) change_at_random(true);
    unseen = scores;
    uint64_t cursor = 0;
    do {
      cursor = value.scan(cursor, 10, [&](Bytes member, double score) {
        EXPECT_TRUE(same(scores.at(std::string(member)), score));
        unseen.erase(std::string(member));
      });
      for (int changes = grow ? 1 : 8; changes > 0; --changes) change_at_random(grow);
    } while (cursor != 0);
    EXPECT_TRUE(unseen.empty());
  }
}

TEST_P(SortedSetTest, TheSettingSaysWhereTheFormChanges) {
  settings.zset_max_listpack_entries = 4;
  for (const char* member : {"a", "b", "c"}) assign(member, 1);
  assign(random_bytes(random, 100'000), 1);
  EXPECT_EQ(value.encoding(), "listpack");
  assign("d", 1);
  EXPECT_EQ(value.encoding(), "skiplist");
  value.remove_range(1, 3);
  forget(1, 3);
  EXPECT_EQ(value.encoding(), "listpack");
  check();
}

TEST_P(SortedSetTest, ReplacingALargeSetOverAndOverPilesUpNoGarbage) {
  for (int i = 0; i < 5000; ++i) value.assign(std::to_string(i), i);
  const size_t blocks = storage.arena.block_count();
  for (int i = 0; i < 10; ++i) {
    replace_with_copy();
    storage.disposal.keep_pace();
  }
  EXPECT_LE(storage.arena.block_count(), 2 * blocks);
}

INSTANTIATE_TEST_SUITE_P(Mixes, SortedSetTest, every_mix());

}  // namespace
}  // namespace sardine::testing
