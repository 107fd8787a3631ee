#include "keyspace/usage/use_tracker.h"

#include <gtest/gtest.h>

#include <vector>

namespace sardine {
namespace {

void sweep(UseTracker& uses, std::vector<uint8_t>& stamps) {
  if (!uses.wants_sweep()) return;
  uses.begin_sweep();
  for (uint8_t& stamp : stamps) stamp = uses.renaming()[stamp];
  uses.end_sweep();
}

TEST(UseTracker, AFadedCountNeverComesBack) {
  UseTracker uses;
  uses.set_mode(UseTracker::Mode::kFrequency);
  uses.frequency.tick(60'000);
  std::vector<uint8_t> stamps = {0};
  for (int use = 0; use < 1000; ++use) stamps[0] = uses.after_use(stamps[0], 1, 0);
  unsigned count = uses.frequency.count_of(stamps[0]);
  EXPECT_GT(count, 8U);
  for (int64_t minute = 2; minute < 2000; ++minute) {
    uses.frequency.tick(minute * 60'000);
    sweep(uses, stamps);
    count -= std::min(count, 4U);
    ASSERT_EQ(uses.frequency.count_of(stamps[0]), count) << "after " << minute << " minutes";
  }
}

TEST(UseTracker, AKeyThatIsUsedFourTimesAsOftenCountsHigher) {
  FrequencyStamps frequency;
  unsigned lower = 0;
  for (int uses = 4; uses < 100'000; uses *= 4) {
    uint8_t stamp = 0;
    for (int use = 0; use < uses; ++use) stamp = frequency.after_use(stamp);
    EXPECT_GT(frequency.count_of(stamp), lower) << "after " << uses << " uses";
    lower = frequency.count_of(stamp);
  }
}

TEST(UseTracker, AnUnusedKeyStaysColderThanThoseUsedSince) {
  UseTracker uses;
  uses.set_mode(UseTracker::Mode::kRecency);
  std::vector<uint8_t> stamps = {uses.after_use(0, 100, 0)};
  for (int64_t now_ms = 1; now_ms < 10'000; ++now_ms) {
    stamps.push_back(uses.after_use(0, 100, now_ms));
    sweep(uses, stamps);
  }
  for (size_t key = 1; key < stamps.size(); ++key)
    ASSERT_GE(uses.coldness(stamps[key - 1]), uses.coldness(stamps[key]));
  EXPECT_GT(uses.coldness(stamps.front()), uses.coldness(stamps.back()) + 100);
}

TEST(UseTracker, IdleTimesAreRightToAFifthAfterAMonth) {
  constexpr int64_t kStepMs = 20'000;
  constexpr int64_t kEndMs = int64_t{30} * 24 * 3600 * 1000;
  UseTracker uses;
  uses.set_mode(UseTracker::Mode::kRecency);
  std::vector<uint8_t> stamps;
  for (int64_t now_ms = 0; now_ms < kEndMs; now_ms += kStepMs) {
    const uint8_t stamp = uses.after_use(0, 1'000'000, now_ms);
    if (now_ms % (100 * kStepMs) == 0) stamps.push_back(stamp);
    sweep(uses, stamps);
  }
  for (size_t key = 0; key < stamps.size(); ++key) {
    const int64_t idle_ms = kEndMs - static_cast<int64_t>(key) * 100 * kStepMs;
    const auto reported_ms = uses.recency.idle_ms(stamps[key], kEndMs);
    ASSERT_TRUE(reported_ms);
    ASSERT_LE(std::abs(*reported_ms - idle_ms), idle_ms / 5);
  }
}

TEST(RecentUses, AKeyThatWasPushedOutIsNotCalledUnused) {
  RecentUses recent;
  Random random(1);
  std::vector<uint64_t> keys(10 * RecentUses::kCapacity);
  EXPECT_EQ(recent.second_of(random.next()), 0U);
  for (uint32_t second = 1; uint64_t& key : keys) recent.note(key = random.next(), second++);
  for (uint32_t second = 1; const uint64_t key : keys) {
    ASSERT_EQ(recent.second_of(key).value_or(second), second);
    ++second;
  }
  EXPECT_TRUE(recent.second_of(keys.back()));
  EXPECT_FALSE(recent.second_of(keys.front()));
}

}  // namespace
}  // namespace sardine
