#include "keyspace/upkeep/scheduler.h"

#include <gtest/gtest.h>

#include <string>

#include "fake_clock.h"

namespace sardine {
namespace {

class SchedulerTest : public ::testing::Test {
 protected:
  // Adds a task that has work for this many steps, and notes its name whenever it is asked.
  void add(Bytes name, int steps, bool cleans_up = false) {
    const auto step = [this, name, steps]() mutable {
      asked += name;
      return steps-- > 0;
    };
    scheduler.add({name, step, cleans_up});
  }

  FakeClock clock;
  Scheduler scheduler{clock};
  std::string asked;
};

TEST_F(SchedulerTest, TasksTakeTurnsUntilEachHasNoWork) {
  add("a", 3);
  add("b", 1);
  EXPECT_FALSE(scheduler.run_until(INT64_MAX));
  EXPECT_EQ(asked, "ababaa");
}

TEST_F(SchedulerTest, TheNextSliceGoesOnWithTheNextTask) {
  add("a", 9);
  add("b", 9);
  add("c", 9);
  scheduler.remove("b");
  for (int slice = 0; slice < 3; ++slice) EXPECT_TRUE(scheduler.run_until(0));
  EXPECT_EQ(asked, "aca");
}

TEST_F(SchedulerTest, ATaskThatCleansUpIsAskedAgainAfterOthersWork) {
  add("c", 0, /*cleans_up=*/true);
  add("i", 0);
  add("w", 2);
  EXPECT_FALSE(scheduler.run_until(INT64_MAX));
  EXPECT_EQ(asked, "ciwcwcw");
}

}  // namespace
}  // namespace sardine
