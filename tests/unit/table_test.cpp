#include "store/table/table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "memory_spool.h"
#include "sample_text.h"
#include "settle.h"

namespace sardine::testing {
namespace {

bool any_key(Bytes /*key*/) { return true; }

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
    ASSERT_EQ(std::pair(std::string(lookup.value()), lookup.deadline), model[key]);
    ASSERT_EQ(lookup.stamp, stamps[key]);
  }

  Contents contents() const { return contents_of(*table); }

  static Contents contents_of(const Table& table) {
    Contents found;
    table.for_each([&](const Table::Item& item) {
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

  static std::string integer_cell(int64_t number) {
    Cell cell;
    return std::string(CellNumber{lead::kUnsigned, number}.write(cell));
  }

  // Values of one fashion pack well together, and a few are odd. The last fashions do not pack at all.
  std::string value_in_fashion(uint64_t fashion) {
    if (random.below(60) == 0) return some_value();
    const auto small = static_cast<int64_t>(random.below(1 + random.below(300)));
    switch (fashion % 9) {
      case 0: return integer_cell(small % 2);
      case 1: return integer_cell(small - 20);
      case 2: return integer_cell(now_ms);
      case 3: return integer_cell(random.below(2) == 0 ? INT64_MAX - small : INT64_MIN + small);
      case 4: return integer_cell(static_cast<int64_t>(random.next() >> random.below(12) << 6));
      case 5: return std::string(1, lead::kShortModel);
      case 6: return std::string{lead::kRaw, 'v'} + std::to_string(small);
      case 7: return static_cast<char>(lead::kRaw) + random_bytes(random, 12);
      default: return static_cast<char>(lead::kRaw) + random_bytes(random, 200);
    }
  }

  Deadline deadline_in_fashion(uint64_t fashion) {
    if (random.below(60) == 0) return some_deadline();
    return fashion % 3 == 0 ? kNoDeadline : now_ms + static_cast<int64_t>(fashion % 3 == 1 ? 4000 : random.below(9000));
  }

  // Returns the table's bytes for each key, without the slack in its blocks.
  double bytes_a_key() const {
    size_t bytes = 0;
    table->for_each([&](const Table::Item& item) { bytes += item.footprint; });
    return static_cast<double>(bytes) / static_cast<double>(table->size());
  }

  void recode_all(FunctionRef<bool(const Table::Item&, Cell&)> improve) {
    for (uint64_t cursor = table->recode(0, any_key, improve); cursor != 0;)
      cursor = table->recode(cursor, any_key, improve);
  }

  // Calls `visit` with ids below `count` in a random order.
  void for_shuffled_ids(int64_t count, FunctionRef<void(int64_t)> visit) {
    std::vector<int64_t> ids(count);
    for (int64_t id = 0; id < count; ++id) {
      ids[id] = id;
      std::swap(ids[id], ids[random.below(id + 1)]);
    }
    for (const int64_t id : ids) visit(id);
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
    table->recode(cursor, any_key, [&](const Table::Item& item, Cell& better) {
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

// A snapshot is open for much of the time, and must go on reading the table as it was.
TEST_P(TableTest, RunsAgreeWithAMapWhileTheirValuesChangeFashion) {
  const auto neighbour = [&](uint64_t era) {
    const uint64_t id = random.below(era % 4 == 3 ? 60 : 700);
    if (id % 7 == 0 && era % 2 == 0) return fmt::format("sparse:{}:2026-12-29", id * 5);
    return era % 5 == 4 ? "b:" + std::string{static_cast<char>(id), 1, 1, 0} : fmt::format("u:{}", 1000 + id);
  };
  for (uint64_t era = 0; era < 45 && !HasFailure(); ++era) {
    MemorySpool spool;
    const Table frozen = *table;
    const Contents when_frozen = model;
    const bool has_snapshot = era % 2 == 1;
    storage.codec.keep_unused(has_snapshot);
    if (has_snapshot) storage.arena.freeze(spool);

    const uint64_t values = random.next();
    const uint64_t deadlines = random.next();
    const uint64_t erased_in_ten = random.below(3) == 0 ? 9 : random.below(3);
    for (int step = 0; step < 2500 && !HasFailure(); ++step, ++now_ms) {
      const std::string key = neighbour(era);
      if (random.below(10) < erased_in_ten) {
        erase(key);
      } else {
        put(key, value_in_fashion(values), deadline_in_fashion(deadlines));
      }
      if (era > 20 && random.below(4) == 0) stamp(neighbour(era), static_cast<uint8_t>(random.next()));
      check(key);
      check(neighbour(era));
      if (step % 13 == 0) storage.arena.compact();
      if (step % 800 == 0) expire();
    }
    if (era % 3 == 0) {
      recode_all([&](const Table::Item& item, Cell& better) {
        better.assign(model.at(std::string(item.key)).first = value_in_fashion(values + 1));
        return true;
      });
    }

    ASSERT_TRUE(contents() == model);
    size_t scanned = 0;
    uint64_t cursor = 0;
    do {
      cursor = table->scan_some(cursor, 7, [&](const Table::Item&) { ++scanned; });
    } while (cursor != 0);
    ASSERT_EQ(scanned, model.size());
    if (!has_snapshot) continue;
    {
      const Arena::FrozenView view(storage.arena);
      ASSERT_TRUE(contents_of(frozen) == when_frozen);
    }
    storage.arena.thaw();
  }
  storage.codec.keep_unused(false);
}

TEST_P(TableTest, FlagsTakeLittleMoreThanABitAndAnOddOneItsOwnSize) {
  for_shuffled_ids(10'000, [&](int64_t id) { put(fmt::format("user:{}:on", 10'000 + id), integer_cell(id / 3 % 2)); });
  const double before = bytes_a_key();
  EXPECT_LT(before, 0.25);

  const std::string odd(20, lead::kRaw);
  for (int run = 0; run < 40; ++run) put(fmt::format("user:{}:on", 10'100 + 250 * run), odd, now_ms + 1000);
  EXPECT_LE((bytes_a_key() - before) * 10'000 / 40, odd.size() + TimedCell::kNearDeadlineBytes + 4);
}

TEST_P(TableTest, CountersWithDeadlinesTakeTheirBits) {
  for_shuffled_ids(10'000, [&](int64_t id) {
    put(fmt::format("views:{}:2026-12-29", 10'000 + id), integer_cell(static_cast<int64_t>(random.below(2000))),
        now_ms + 86'400'000 + static_cast<int64_t>(random.below(1000)));
  });
  EXPECT_LT(bytes_a_key(), (11 + 11) / 8.0 + 0.3);
}

TEST_P(TableTest, OneNeighbourInThirtyStillSharesItsKey) {
  for_shuffled_ids(300'000, [&](int64_t id) {
    if (random.below(30) == 0) put(fmt::format("user:posts:{}", 10'000'000 + id), integer_cell(id % 200));
  });
  EXPECT_LT(bytes_a_key(), 4.5);
}

TEST_P(TableTest, RunsOfLargeValuesPackAgainWhenTheyShrink) {
  for (const bool by_recoding : {false, true}) {
    for_shuffled_ids(2500, [&](int64_t id) { put(fmt::format("u:{}", 10'000 + id), std::string(100, lead::kRaw)); });
    const auto make_small = [&](const Table::Item&, Cell& better) {
      better.assign(integer_cell(7));
      return true;
    };
    if (by_recoding) {
      recode_all(make_small);
    } else {
      for_shuffled_ids(2500, [&](int64_t id) { put(fmt::format("u:{}", 10'000 + id), integer_cell(7)); });
    }
    EXPECT_LT(bytes_a_key(), by_recoding ? 0.2 : 3);
  }
}

TEST_P(TableTest, LoneKeysOfOneShapeTakeOneByteBesideTheirData) {
  for (int i = 0; i < 5000; ++i) put("session:" + random_uuid(random), integer_cell(1 << 20), now_ms + i);
  EXPECT_LT(bytes_a_key(), Page::kSlotBytes + 1 + 16 + 4 + 3 + 0.2);
}

TEST_P(TableTest, ScanSeesEveryLastingKeyWhileTheTableGrowsAndShrinks) {
  for (int i = 0; i < 3000; ++i) put(fmt::format("stays:{}", i * 311), "");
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
        direction > 0 ? put(fmt::format("goes:{}", 311 * passing++), "")
                      : erase(fmt::format("goes:{}", 311 * --passing));
      }
      if (passing == 0 || passing == swing) direction = -direction;
    } while (cursor != 0);
    EXPECT_EQ(seen.size(), 3000);
    while (passing > 0) erase(fmt::format("goes:{}", 311 * --passing));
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
        put(fmt::format("goes:{}", 311 * passing++), "");
      } else if (passing > 0) {
        erase(fmt::format("goes:{}", 311 * --passing));
      }
    }
  } while (cursor != 0);
  EXPECT_EQ(seen.size(), 6000);
}

TEST_P(TableTest, KeysRemovedAndAddedInScanOrderDoNotPileUp) {
  const std::string value(200, lead::kRaw);
  for (int i = 0; i < 12'000; ++i) put(fmt::format("k:{}", 1000 * i), value);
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
    put(fmt::format("lone:{}", i * 1000), "");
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
  for (uint64_t cursor = 0;
       (cursor = table->recode(cursor, any_key, [](const Table::Item&, Cell&) { return false; })) != 0;) {
  }
  check(early);
  EXPECT_EQ(Table::footprint(table->find(storage.hash(early))), 7);
  EXPECT_TRUE(GetParam() || before > early.size());
}

INSTANTIATE_TEST_SUITE_P(Stress, TableTest, ::testing::Bool());

}  // namespace
}  // namespace sardine::testing
