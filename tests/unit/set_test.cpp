#include "types/set/set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/numbers.h"
#include "set_fixture.h"

namespace sardine::testing {
namespace {

class SetTest : public SetFixture<Set> {
 protected:
  void add(const std::string& member) { ASSERT_EQ(value.add(member), model.insert(member).second); }
  void remove(const std::string& member) { ASSERT_EQ(value.remove(member), forget(member)); }

  bool forget(const std::string& member) {
    unseen.erase(member);
    return model.erase(member) == 1;
  }

  std::string member_at(size_t rank) const {
    std::string member;
    value.visit_at(rank, [&](Bytes text) { member = text; });
    return member;
  }

  void add_several(size_t count) {
    std::vector<std::string> members(count);
    std::ranges::generate(members, [&] { return pick_member(); });
    members.push_back(members.front());
    const size_t old_size = model.size();
    model.insert(members.begin(), members.end());
    ASSERT_EQ(value.add_all(std::vector<Bytes>(members.begin(), members.end())), model.size() - old_size);
  }

  void remove_by_rank() {
    std::set<size_t, std::greater<>> ranks;
    for (size_t draws = 1 + random.below(4); draws > 0; --draws) ranks.insert(random.below(model.size()));
    for (const size_t rank : ranks) ASSERT_TRUE(forget(member_at(rank)));
    value.remove_at(std::vector<size_t>(ranks.begin(), ranks.end()));
  }

  void change_at_random(bool grow) {
    const std::string member = pick_member();
    ASSERT_EQ(value.contains(member), model.contains(member));
    switch (random.below(3) + (grow || model.empty() ? 0 : 3)) {
      case 0: add_several(1 + random.below(6)); break;
      case 1: add(member); break;
      case 2: random.below(2) == 0 ? remove(member) : add(member); break;
      case 3: remove_by_rank(); break;
      case 4: remove(member_at(random.below(model.size()))); break;
      default: random.below(2) == 0 ? remove(member) : add(member); break;
    }
    ASSERT_EQ(value.size(), model.size());
    tidy();
  }

  void check() {
    std::vector<std::string> members;
    value.for_each([&](Bytes member) { members.emplace_back(member); });
    ASSERT_EQ(members.size(), model.size());
    ASSERT_EQ(static_cast<bool>(value), !model.empty());
    ASSERT_TRUE(std::set(members.begin(), members.end()) == model);
    for (size_t rank = 0; rank < members.size(); ++rank) {
      ASSERT_TRUE(value.contains(members[rank]));
      ASSERT_TRUE(member_at(rank) == members[rank]);
    }
    const auto texts = std::ranges::find_if_not(members, [](Bytes text) { return parse_integer(text).has_value(); });
    ASSERT_TRUE(std::ranges::is_sorted(members.begin(), texts, {}, parse_integer));
  }

  std::set<std::string> model;
  std::set<std::string> unseen;  // By the scan under way.
};

TEST_P(SetTest, AgreesWithAModelAsItGrowsAndShrinks) {
  for (const size_t target : {3, 0, 140, 20, 700, 0, 4000, 200, 1500, 0}) {
    for (const bool grow = model.size() < target; grow ? model.size() < target : model.size() > target;) {
      ASSERT_NO_FATAL_FAILURE(change_at_random(grow));
    }
    ASSERT_NO_FATAL_FAILURE(check());
    replace_with_copy();
    ASSERT_NO_FATAL_FAILURE(check());
  }
}

TEST_P(SetTest, AScanSeesEveryMemberThatStays) {
  for (const bool grow : {true, false, true, false}) {
    add_several(2500);
    unseen = model;
    uint64_t cursor = 0;
    do {
      cursor = value.scan(cursor, 10, [&](Bytes member) {
        EXPECT_TRUE(model.contains(std::string(member)));
        unseen.erase(std::string(member));
      });
      ASSERT_LT(cursor, uint64_t{1} << 53);
      for (int changes = grow ? 1 : 15; changes > 0; --changes) change_at_random(grow);
    } while (cursor != 0);
    EXPECT_TRUE(unseen.empty());
  }
}

TEST_P(SetTest, TheSettingsSayWhereTheFormChanges) {
  settings.set_max_intset_entries = 4;
  settings.set_max_listpack_entries = 6;
  for (const char* member : {"1", "2", "3", "4"}) add(member);
  EXPECT_EQ(value.encoding(), "intset");
  add(random_bytes(random, 100'000));
  EXPECT_EQ(value.encoding(), "listpack");
  add("5");
  EXPECT_EQ(value.encoding(), "hashtable");
  for (const char* member : {"1", "2", "3"}) remove(member);
  EXPECT_EQ(value.encoding(), "listpack");
  check();
}

TEST_P(SetTest, AWordCostsLittleAmongIntegersAndShrinkingGivesMemoryBack) {
  while (model.size() < 20'000) add(std::to_string(random.below(50'000'000)));
  const size_t full = storage.arena.used_bytes();
  add("word");
  EXPECT_LT(storage.arena.used_bytes(), full + 100);
  while (model.size() > 1000) remove_by_rank();
  EXPECT_LT(value.memory_bytes(), full / 4);
}

INSTANTIATE_TEST_SUITE_P(Mixes, SetTest, every_mix());

}  // namespace
}  // namespace sardine::testing
