#include "store/table/table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "sample_text.h"
#include "settle.h"

namespace sardine::testing {
namespace {

using Contents = std::map<std::string, std::pair<std::string, Deadline>>;

constexpr int64_t kStartMs = 1'700'000'000'000;

class TableTest : public ::testing::TestWithParam<bool> {
 protected:
  void put(Bytes key, Bytes value, Deadline deadline = kNoDeadline) {
    const HashedKey hashed = storage.hash(key);
    if (!model.contains(std::string(key))) stamps.erase(std::string(key));
    table->put(hashed, table->find(hashed), value, deadline);
    model[std::string(key)] = {std::string(value), deadline};
  }

  void erase(const std::string& key) {
    const HashedKey hashed = storage.hash(key);
    const Table::Lookup lookup = table->find(hashed);
    ASSERT_EQ(lookup.found, model.erase(key) == 1);
    if (lookup.found) table->erase(hashed, lookup);
  }

  void stamp(const std::string& key, uint8_t value) {
    const HashedKey hashed = storage.hash(key);
    if (const Table::Lookup lookup = table->find(hashed); lookup.found)
      table->set_stamp(hashed, lookup, stamps[key] = value);
  }

  void check(const std::string& key) {
    const HashedKey hashed = storage.hash(key);
    const Table::Lookup lookup = table->find(hashed);
    ASSERT_EQ(lookup.found, model.contains(key)) << key;
    if (!lookup.found) return;
    ASSERT_EQ(std::pair(std::string(lookup.value), lookup.deadline), model[key]);
    ASSERT_EQ(lookup.stamp, stamps[key]);
  }

  Contents contents() const {
    Contents found;
    table->for_each([&](const Table::Item& item) {
      EXPECT_TRUE(found.emplace(item.key, std::pair(std::string(item.value), item.deadline)).second);
    });
    return found;
  }

  std::string some_key() {
    Random chosen(random.below(400));
    switch (random.below(8)) {
      case 0: return sample_text(chosen);
      case 1: return fmt::format("u:{:03}:v{}", random.below(120), random.below(2));
      case 2: return fmt::format("{}{}", std::string(250 + random.below(2) * 70'000, 'k'), 980 + random.below(30));
      case 3: return fmt::format("{}", random.below(200));
      default: return fmt::format("u:{}", random.below(1500));
    }
  }

  std::string some_value() {
    const size_t size = random.below(random.below(10) == 0 ? Cell::kCapacity + 1 : 6);
    return size == 0 ? "" : static_cast<char>(lead::kRaw) + random_bytes(random, size - 1);
  }

  Deadline some_deadline() {
    switch (random.below(8)) {
      case 0: return now_ms + static_cast<int64_t>(random.below(3000));
      case 1: return kStartMs - 1 + static_cast<int64_t>(random.below(2) << 36) + static_cast<int64_t>(random.below(2));
      case 2: return static_cast<int64_t>(random.next() >> 1);
      default: return kNoDeadline;
    }
  }

  void expire() {
    while (table->expire_some(now_ms, [&](const Table::Item& item) {
      EXPECT_TRUE(has_expired(model.at(std::string(item.key)).second, now_ms));
      model.erase(std::string(item.key));
    })) {
    }
    for (const auto& [key, stored] : model) ASSERT_FALSE(has_expired(stored.second, now_ms));
  }

  void recode_page(uint64_t cursor) {
    table->recode(cursor, [&](const Table::Item& item, Cell& better) {
      if (random.below(2) == 0) return false;
      better.assign(model.at(std::string(item.key)).first = some_value());
      return true;
    });
  }

  void TearDown() override {
    while (table->free_some([](Bytes) {})) {
    }
    expect_nothing_held(storage);
  }

  Storage storage{{.secret = {1, 2, 3}, .start_ms = kStartMs, .stress = GetParam()}};
  std::unique_ptr<Table> table = std::make_unique<Table>(storage);
  Contents model;
  std::map<std::string, uint8_t> stamps;
  Random random{5};
  int64_t now_ms = kStartMs;
};

TEST_P(TableTest, AgreesWithAMap) {
  for (int step = 0; step < 60'000 && !HasFailure(); ++step, ++now_ms) {
    const std::string key = some_key();
    const bool growing = step / 10'000 % 2 == 0;
    if (random.below(10) < (growing ? 8 : 1)) {
      put(key, some_value(), some_deadline());
    } else {
      erase(key);
    }
    if (step > 15'000 && random.below(4) == 0) stamp(some_key(), static_cast<uint8_t>(random.next()));
    check(key);
    check(some_key());
    if (step % 97 == 0) recode_page(random.next());
    if (step % 13 == 0) storage.arena.compact();
    if (step % 2500 == 0) {
      storage.codec.tick();
      storage.codec.begin_pass();
      expire();
      ASSERT_TRUE(contents() == model);
      ASSERT_EQ(table->size(), model.size());
      ASSERT_EQ(table->deadline_count(),
                std::ranges::count_if(model, [](const auto& entry) { return entry.second.second != kNoDeadline; }));
    }
  }
}

TEST_P(TableTest, ScanSeesEveryLastingKeyWhileTheTableGrowsAndShrinks) {
  for (int i = 0; i < 3000; ++i) put(fmt::format("stays:{}", i * 31), "");
  for (const int swing : {300, 4000}) {
    std::set<std::string> seen;
    int passing = 0;
    int direction = 1;
    uint64_t cursor = 0;
    do {
      cursor = table->scan(cursor, [&](const Table::Item& item) {
        if (item.key.starts_with("stays")) seen.emplace(item.key);
      });
      const size_t pages = table->page_count();
      while (table->page_count() < pages + 2 && table->page_count() + 2 > pages && passing + direction >= 0 &&
             passing + direction <= swing) {
        direction > 0 ? put(fmt::format("goes:{}", 31 * passing++), "") : erase(fmt::format("goes:{}", 31 * --passing));
      }
      if (passing == 0 || passing == swing) direction = -direction;
    } while (cursor != 0);
    EXPECT_EQ(seen.size(), 3000);
    while (passing > 0) erase(fmt::format("goes:{}", 31 * --passing));
  }
}

TEST_P(TableTest, SmallScansSeeEveryLastingKeyWhileOthersComeAndGo) {
  for (int i = 0; i < 6000; ++i) put(fmt::format("stays:{}", i), "");
  std::set<std::string> seen;
  int passing = 0;
  uint64_t cursor = 0;
  do {
    size_t count = 0;
    cursor = table->scan_some(cursor, 10, [&](const Table::Item& item) {
      ++count;
      if (item.key.starts_with("stays")) seen.emplace(item.key);
    });
    ASSERT_LE(count, 20);
    for (int i = 0; i < 8; ++i) {
      if (seen.size() < 3000) {
        put(fmt::format("goes:{}", 31 * passing++), "");
      } else if (passing > 0) {
        erase(fmt::format("goes:{}", 31 * --passing));
      }
    }
  } while (cursor != 0);
  EXPECT_EQ(seen.size(), 6000);
}

TEST_P(TableTest, KeysRemovedAndAddedInScanOrderDoNotPileUp) {
  const std::string value(200, lead::kRaw);
  for (int i = 0; i < 12'000; ++i) put(fmt::format("k:{}", 100 * i), value);
  std::vector<std::string> keys;
  uint64_t cursor = 0;
  do {
    cursor = table->scan(cursor, [&](const Table::Item& item) { keys.emplace_back(item.key); });
  } while (cursor != 0);
  const auto fullest_page = [&] {
    size_t most = 0;
    for (size_t page = 0; page < table->page_count(); ++page) {
      size_t count = 0;
      table->scan(page, [&](const Table::Item&) { ++count; });
      most = std::max(most, count);
    }
    return most;
  };
  for (const bool adding : {false, true}) {
    for (size_t i = 0; i < keys.size(); ++i) {
      adding ? put(keys[i], value) : erase(keys[i]);
      if (i % 400 != 0) continue;
      ASSERT_LT(fullest_page(), 100);
    }
    ASSERT_TRUE(adding || table->page_count() <= 2);
  }
  EXPECT_TRUE(contents() == model);
}

TEST_P(TableTest, DrawsLoneKeysAndRunMembersAlike) {
  for (int i = 0; i < 250; ++i) {
    put(fmt::format("run:{}", i), "");
    put(fmt::format("lone:{}", i * 100), "");
  }
  std::map<std::string, int> draws;
  for (int i = 0; i < 25'000; ++i) {
    table->visit_random(random, [&](const Table::Item& item) { ++draws[std::string(item.key)]; });
  }
  ASSERT_EQ(draws.size(), 500);
  for (const auto& [key, count] : draws) EXPECT_NEAR(count, 50, 35) << key;
}

TEST_P(TableTest, RecodesKeysWrittenBeforeTheirTemplate) {
  const std::string early = "a-rather-long-prefix:100000";
  put(early, "");
  const size_t before = Table::footprint(table->find(storage.hash(early)));
  for (int i = 2; i < 200; ++i) put(fmt::format("a-rather-long-prefix:{}00000", i), "");
  check(early);
  storage.codec.begin_pass();
  for (uint64_t cursor = 0; (cursor = table->recode(cursor, [](const Table::Item&, Cell&) { return false; })) != 0;) {
  }
  check(early);
  EXPECT_EQ(Table::footprint(table->find(storage.hash(early))), 7);
  EXPECT_TRUE(GetParam() || before > early.size());
}

INSTANTIATE_TEST_SUITE_P(Stress, TableTest, ::testing::Bool());

// Otherwise a run's entry, which stores any one member's key, would not lead back to the others.
TEST(RunPlace, EveryMemberSeesTheSameRun) {
  Random random(9);
  for (int i = 0; i < 50'000; ++i) {
    const std::string key = pick_chars(random, i % 2 == 0 ? "ab:-0189" : "abcdefghijklmnop:7", random.below(48));
    const RunPlace place(key);
    ASSERT_EQ(place.has_neighbours(), key.find_first_of("01789") != std::string::npos) << key;
    const auto member = static_cast<unsigned>(place.has_neighbours() ? random.below(10) : 0);
    std::string neighbour = key;
    place.rewrite(neighbour.data(), member);
    ASSERT_EQ(RunPlace(neighbour).member(), member) << key;
    ASSERT_EQ(RunPlace(neighbour).member_of(neighbour, key), place.member()) << key;
    ASSERT_EQ(HashedKey(neighbour, {}).hash, HashedKey(key, {}).hash) << key;
  }
}

TEST(HashedKey, NeighboursShareAHashThatDependsOnTheSecret) {
  const auto hash = [](Bytes key, uint8_t secret = 0) { return HashedKey(key, {secret}).hash; };
  EXPECT_EQ(hash("u:5000"), hash("u:5024"));
  EXPECT_EQ(hash("u:5000:v2"), hash("u:5001:v2"));
  EXPECT_EQ(hash("u:5000:a-long-suffix-with:md5"), hash("u:5001:a-long-suffix-with:md5"));
  EXPECT_NE(hash("u:5024"), hash("u:5025"));
  EXPECT_NE(hash("u:7"), hash("u:07"));
  EXPECT_NE(hash("u:5000"), hash("u:5000", 1));
}

}  // namespace
}  // namespace sardine::testing
