#include "engine/stats/histogram.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace sardine {
namespace {

TEST(Histogram, GivesAValueBackAtMostAThirtySecondHigher) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const uint64_t value = random.next() >> (1 + random.below(63));
    Histogram histogram;
    histogram.add(value);
    EXPECT_GE(histogram.percentile(50), value);
    EXPECT_LE(histogram.percentile(50), value + value / 32);
  }
}

TEST(Histogram, RanksWhatItCounts) {
  Histogram histogram;
  histogram.add(10, 98);
  histogram.add(20);
  histogram.add(1024);
  EXPECT_EQ(histogram.count(), 100);
  EXPECT_EQ(histogram.count_below(1024), 99);
  EXPECT_EQ(histogram.percentile(0), 10);
  EXPECT_EQ(histogram.percentile(98), 10);
  EXPECT_EQ(histogram.percentile(99), 20);
  EXPECT_EQ(histogram.percentile(100), 1055);
}

}  // namespace
}  // namespace sardine
