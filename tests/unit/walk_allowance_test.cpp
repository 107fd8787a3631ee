#include "engine/walk_allowance.h"

#include <gtest/gtest.h>

namespace sardine::testing {
namespace {

constexpr size_t kKeys = 1'000'000;

// How many walks there are in ten minutes, if one is wanted every second.
int walks_made(WalkAllowance& allowance, uint64_t changes_per_second) {
  int walks = 0;
  for (int second = 0; second < 600; ++second) {
    if (!allowance.allows_walk(kKeys, changes_per_second * second, int64_t{1000} * second)) continue;
    allowance.charge(kKeys);
    ++walks;
  }
  return walks;
}

TEST(WalkAllowance, ATrickleOfWritesGetsAFewWalksAndThenAboutOneAMinute) {
  WalkAllowance allowance;
  EXPECT_EQ(walks_made(allowance, 100), 21);
}

TEST(WalkAllowance, HeavyWritingPaysForEveryWalk) {
  WalkAllowance allowance;
  EXPECT_EQ(walks_made(allowance, kKeys / 8), 600);
}

TEST(WalkAllowance, AShrunkenDatabaseOwesForOneWalkAtMost) {
  WalkAllowance allowance;
  walks_made(allowance, 0);
  EXPECT_FALSE(allowance.allows_walk(1000, 0, 599'000));
  EXPECT_TRUE(allowance.allows_walk(1000, 0, 599'050));
}

}  // namespace
}  // namespace sardine::testing
