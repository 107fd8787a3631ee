#include "keyspace/upkeep/evictor.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "fake_clock.h"
#include "keyspace/edit.h"
#include "keyspace/keyspace.h"

namespace sardine {
namespace {

class EvictorTest : public ::testing::Test {
 protected:
  static constexpr size_t kKeys = 2000;

  static std::string key(Bytes prefix, size_t number) { return fmt::format("{}:{}", prefix, 1000 * number); }

  void fill(Bytes prefix, Deadline deadline = kNoDeadline, size_t database = 0) {
    for (size_t number = 0; number < kKeys; ++number) {
      const std::string name = key(prefix, number);
      auto value = keyspace.databases[database].edit<Any>(name);
      value->assign("value");
      value.set_deadline(deadline);
    }
  }
  size_t count(Bytes prefix, size_t database = 0) {
    size_t found = 0;
    for (size_t number = 0; number < kKeys; ++number)
      found += keyspace.databases[database].peek(key(prefix, number)) ? 1 : 0;
    return found;
  }
  // Returns how many it could evict.
  size_t evict(size_t wanted, Words spared = {}) {
    size_t evicted = 0;
    while (evicted < wanted && evictor.evict_one(spared)) ++evicted;
    return evicted;
  }
  Deadline in_seconds(int64_t seconds) const { return clock.now_us / 1000 + 1000 * seconds; }

  FakeClock clock;
  Settings settings;
  Keyspace keyspace{settings, clock, {.random = 1}, [] { return size_t{0}; }};
  Evictor evictor{keyspace, keyspace.databases, keyspace.random};
};

TEST_F(EvictorTest, NothingGoesUnderNoevictionOrOnAReplica) {
  fill("key");
  evictor.set_policy("noeviction", false);
  EXPECT_EQ(evict(1), 0U);
  evictor.set_policy("allkeys-random", false);
  keyspace.keeps_expired = true;
  EXPECT_EQ(evict(1), 0U);
}

TEST_F(EvictorTest, KeysThatAreReadOutliveTheRest) {
  for (const Bytes policy : {"allkeys-lru", "allkeys-lfu"}) {
    keyspace.databases[0].flush();
    evictor.set_policy(policy, false);
    fill("hot");
    fill("cold");
    for (size_t read = 0; read < 8 * kKeys; ++read) keyspace.databases[0].find<Any>(key("hot", read % kKeys));
    EXPECT_EQ(evict(kKeys / 2), kKeys / 2);
    EXPECT_GT(count("hot"), kKeys * 98 / 100) << policy;
  }
}

// Numbered keys lie in runs that were used together, so a few pages may well hold only warm ones.
TEST_F(EvictorTest, RunsInUseOutliveAStreamOfNewRuns) {
  constexpr size_t kCapacity = 14'000;
  constexpr size_t kHotKeys = 1000;
  constexpr size_t kNewKeysBetweenReads = 3000;
  Database& database = keyspace.databases[0];
  const auto write = [&](Bytes prefix, size_t number) {
    if (database.table().size() >= kCapacity) evict(1);
    const std::string name = fmt::format("{}:{}", prefix, number);
    auto value = database.edit<Any>(name);
    value->assign("1");
    value.set_deadline(in_seconds(9000));
  };
  for (const Bytes policy : {"allkeys-lru", "volatile-lru"}) {
    database.flush();
    evictor.set_policy(policy, false);
    for (size_t number = 0; number < kHotKeys; ++number) write("hot", number);
    for (size_t number = 0; number < 100 * kNewKeysBetweenReads; ++number) {
      write("cold", number);
      if (number % kNewKeysBetweenReads != 0) continue;
      clock.now_us += 10'000;
      while (keyspace.housekeeper.run_slice()) {
      }
      for (size_t hot = 0; hot < kHotKeys; ++hot) {
        ASSERT_TRUE(database.find<Any>(fmt::format("hot:{}", hot))) << policy << " after " << number;
      }
    }
  }
}

TEST_F(EvictorTest, TheSoonestDeadlinesGoFirstAndKeysWithoutOneNever) {
  evictor.set_policy("volatile-ttl", false);
  fill("lasting");
  fill("late", in_seconds(9000));
  fill("soon", in_seconds(100));
  evict(kKeys / 2);
  EXPECT_GT(count("late"), kKeys * 98 / 100);
  EXPECT_EQ(evict(SIZE_MAX), 2 * kKeys - kKeys / 2);
  EXPECT_EQ(count("lasting"), kKeys);
  EXPECT_EQ(keyspace.stats.evicted_keys, 2 * kKeys);
}

// Taking a few keys from each packed run would free nothing, and add a bitmap to each.
TEST_F(EvictorTest, EvictingFromPackedRunsFreesMemory) {
  evictor.set_policy("allkeys-random", false);
  for (size_t number = 0; number < 200'000; ++number) {
    const std::string name = fmt::format("flag:{}", number);
    keyspace.databases[0].edit<Any>(name)->assign("1");
  }
  const size_t before = keyspace.databases[0].table().memory_bytes(Sizing::kExact);
  evict(100'000);
  EXPECT_LT(keyspace.databases[0].table().memory_bytes(Sizing::kExact), before * 9 / 10);
}

TEST_F(EvictorTest, DatabasesLoseKeysInProportionToTheirSizes) {
  evictor.set_policy("allkeys-random", false);
  fill("key", kNoDeadline, 0);
  fill("key", kNoDeadline, 5);
  evict(kKeys);
  EXPECT_NEAR(static_cast<double>(count("key", 5)), kKeys / 2.0, kKeys / 8.0);
}

TEST_F(EvictorTest, SparedKeysAreTheOnlyOnesLeft) {
  evictor.set_policy("allkeys-lru", false);
  fill("key");
  const std::array<Bytes, 2> spared = {"key:0", "key:7000"};
  EXPECT_EQ(evict(SIZE_MAX, spared), kKeys - 2);
  EXPECT_TRUE(keyspace.databases[0].peek("key:0") && keyspace.databases[0].peek("key:7000"));
}

}  // namespace
}  // namespace sardine
