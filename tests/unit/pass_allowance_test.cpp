#include "keyspace/upkeep/pass_allowance.h"

#include <gtest/gtest.h>

namespace sardine::testing {
namespace {

constexpr size_t kKeys = 1'000'000;

// How many passes there are in ten minutes, if one is wanted every second.
int passes_made(PassAllowance& allowance, uint64_t changes_per_second) {
  int passes = 0;
  for (int second = 0; second < 600; ++second) {
    if (!allowance.allows_pass(kKeys, changes_per_second * second, int64_t{1000} * second)) continue;
    allowance.charge(kKeys);
    ++passes;
  }
  return passes;
}

TEST(PassAllowance, ATrickleOfWritesGetsAFewPassesAndThenAboutOneAMinute) {
  PassAllowance allowance;
  EXPECT_EQ(passes_made(allowance, 100), 21);
}

TEST(PassAllowance, HeavyWritingPaysForEveryWalk) {
  PassAllowance allowance;
  EXPECT_EQ(passes_made(allowance, kKeys / 8), 600);
}

TEST(PassAllowance, AShrunkenDatabaseOwesForOneWalkAtMost) {
  PassAllowance allowance;
  passes_made(allowance, 0);
  EXPECT_FALSE(allowance.allows_pass(1000, 0, 599'000));
  EXPECT_TRUE(allowance.allows_pass(1000, 0, 599'050));
}

}  // namespace
}  // namespace sardine::testing
