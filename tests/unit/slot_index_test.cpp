#include <fmt/core.h>
#include <gtest/gtest.h>

#include "fake_clock.h"
#include "keyspace/edit.h"
#include "keyspace/slots/slot_query.h"
#include "types/string/string.h"

namespace sardine {
namespace {

class SlotKeys : public ::testing::Test {
 protected:
  static Settings cluster_settings() {
    Settings made;
    made.cluster_enabled = true;
    made.databases = 1;
    return made;
  }

  void set(const std::string& key, bool is_present) {
    auto value = keyspace.databases[0].edit<String>(key);
    if (is_present) {
      value->assign("1");
      expected[slot_of(key)].insert(key);
    } else {
      value->discard();
      expected[slot_of(key)].erase(key);
    }
  }
  std::set<std::string> query(Slot slot, size_t wanted) {
    SlotQuery running(keyspace, slot, wanted);
    while (running.step()) ++steps;
    return running.keys();
  }

  Settings settings = cluster_settings();
  FakeClock clock;
  Keyspace keyspace{settings, clock, {{}, 1}, [] { return size_t{0}; }};
  std::map<Slot, std::set<std::string>> expected;
  size_t steps = 0;
};

TEST_F(SlotKeys, AreFoundWhileTheTableChanges) {
  Random random(1);
  const auto any_key = [&] {
    return fmt::format("{{{}}}:{}{}", random.below(40), std::string(random.below(3) * 60, 'x'), random.below(500));
  };
  for (int round = 0; round < 300; ++round) {
    for (int i = 0; i < 200; ++i) set(any_key(), random.below(100) < (round < 200 ? 80 : 5));
    const Slot slot = slot_of(any_key());
    ASSERT_EQ(keyspace.slots->count(slot), expected[slot].size());
    const size_t wanted = round % 2 == 0 ? SIZE_MAX : random.below(20);
    const std::set<std::string> found = query(slot, wanted);
    ASSERT_EQ(found.size(), std::min(wanted, expected[slot].size()));
    ASSERT_TRUE(std::ranges::includes(expected[slot], found));
  }
}

TEST_F(SlotKeys, ManySlotsAreEmptiedInFewWalksInEitherDirection) {
  for (int i = 0; i < 100'000; ++i) set(fmt::format("user:{}", i * 977), true);
  const size_t pages = keyspace.databases[0].table().page_count();
  for (int i = 0; i < 2000; ++i) {
    const auto slot = static_cast<Slot>(i < 1000 ? i : 9000 - i);
    while (keyspace.slots->count(slot) > 0) {
      for (const std::string& key : query(slot, 4)) set(key, false);
    }
    ASSERT_TRUE(expected[slot].empty());
  }
  EXPECT_LT(steps, 8 * pages);
}

TEST_F(SlotKeys, VanishAtOnceWhenTheirSlotIsDropped) {
  for (int i = 0; i < 3000; ++i) set(fmt::format("{{{}}}{}", i % 3, i), true);
  Database& database = keyspace.databases[0];
  keyspace.slots->drop(slot_of("0"));
  size_t scanned = 0;
  for (uint64_t cursor = 0; (cursor = database.scan(cursor, 10, [&](Bytes, const Any&) { ++scanned; })) != 0;) {
  }
  EXPECT_EQ(scanned, 2000);
  EXPECT_EQ(database.size(), 2000);
  EXPECT_TRUE(query(slot_of("0"), 10).empty());
  for (int i = 0; i < 50; ++i) EXPECT_NE(slot_of(*database.random_key(keyspace.random)), slot_of("0"));

  database.remove_all_in_slots(keyspace.slots->dropped());
  EXPECT_EQ(database.table().size(), 2000);
  EXPECT_FALSE(keyspace.is_dropping_slots());
}

}  // namespace
}  // namespace sardine
