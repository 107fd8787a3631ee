#include "engine/use_tracker.h"

#include <gtest/gtest.h>

namespace sardine {
namespace {

TEST(UseTracker, AFadedCountNeverComesBack) {
  UseTracker uses;
  uses.set_mode(UseTracker::Mode::kFrequency);
  uint8_t stamp = 0;
  for (int use = 0; use < 1000; ++use) stamp = uses.after_use(stamp, 1);
  unsigned count = uses.frequency(stamp);
  EXPECT_GT(count, 8U);
  for (int64_t minute = 1; minute < 2000; ++minute) {
    uses.tick(minute * 60'000);
    if (uses.begin_sweep()) stamp = uses.aged_stamps()[stamp];
    count -= std::min(count, 1U);
    ASSERT_EQ(uses.frequency(stamp), count) << "after " << minute << " minutes";
  }
}

TEST(UseTracker, AnUnusedKeyNeverLooksFresher) {
  UseTracker uses;
  uses.set_mode(UseTracker::Mode::kRecency);
  uint8_t stamp = uses.after_use(0, 100);
  for (int other_use = 0; other_use < 10'000; ++other_use) {
    const unsigned coldness = uses.coldness(stamp);
    uses.after_use(0, 100);
    if (uses.begin_sweep()) stamp = uses.aged_stamps()[stamp];
    ASSERT_GE(uses.coldness(stamp), coldness);
  }
}

}  // namespace
}  // namespace sardine
