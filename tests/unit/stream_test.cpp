#include "types/stream/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "sample_text.h"
#include "settle.h"
#include "types/any.h"

namespace sardine::testing {
namespace {

// Many share a millisecond, and some lie at the limits of both parts.
StreamId some_id(Random& random, uint64_t span_ms) {
  const auto part = [&](uint64_t span) {
    return random.below(50) == 0 ? UINT64_MAX - random.below(3) : random.below(span);
  };
  return {part(span_ms), random.below(3) == 0 ? 0 : part(40)};
}

template <class Map>
std::vector<std::pair<StreamId, typename Map::mapped_type>> part_of(const Map& map, const StreamRange& range,
                                                                    size_t most) {
  std::vector<std::pair<StreamId, typename Map::mapped_type>> part;
  if (range.first <= range.last) part.assign(map.lower_bound(range.first), map.upper_bound(range.last));
  if (range.backwards) std::ranges::reverse(part);
  part.resize(std::min(part.size(), most));
  return part;
}

struct Delivery {
  std::string consumer;
  int64_t unix_ms;
  uint64_t count;

  bool operator==(const Delivery&) const = default;
};

// The parameter is whether the store is stressed.
class ConsumerGroupTest : public ::testing::TestWithParam<bool> {
 protected:
  void check(const StreamRange& range, size_t most) {
    std::vector<std::pair<StreamId, Delivery>> found;
    const auto gather = [&](const Pending& pending) {
      found.push_back(
          {pending.id, {std::string(group.name_of(pending.consumer)), pending.delivery_ms, pending.deliveries}});
      return found.size() < most;
    };
    group.for_each_pending(range, gather);
    ASSERT_TRUE(found == part_of(expected, range, most));
    ASSERT_EQ(group.pending_count(), expected.size());
    group.consumers().for_each([&](Bytes name, const Consumer& consumer) {
      auto owned = expected;
      std::erase_if(owned, [&](const auto& each) { return each.second.consumer != name; });
      found.clear();
      group.for_each_pending(consumer, range, gather);
      ASSERT_TRUE(found == part_of(owned, range, most));
      ASSERT_EQ(consumer.pending_count(), owned.size());
    });
  }

  Storage storage{{.stress = GetParam()}};
  ConsumerGroup group{storage};
  std::map<StreamId, Delivery> expected;
  Random random{8};
};

TEST_P(ConsumerGroupTest, AgreesWithAMap) {
  for (uint64_t step = 0; step < 30'000 && !HasFailure(); ++step) {
    const bool is_filling = step / 5000 % 2 == 0;
    StreamId id = some_id(random, 80);
    const std::string name = std::to_string(random.below(4));
    Consumer* consumer = group.find_consumer(name);
    if (consumer == nullptr) consumer = &group.add_consumer(name, 0);
    if (random.below(3000) == 0) {
      group.remove_consumer(*consumer);
      std::erase_if(expected, [&](const auto& each) { return each.second.consumer == name; });
    } else if (random.below(10) < (is_filling ? 8 : 2)) {
      const Delivery& delivery = expected[id] = {name, static_cast<int64_t>(random.next()), random.next() >> step % 64};
      group.set_pending({id, consumer->number(), delivery.unix_ms, delivery.count});
    } else {
      if (const auto next = expected.lower_bound(id); next != expected.end() && step % 2 == 0) id = next->first;
      ASSERT_EQ(group.acknowledge(id), expected.erase(id) == 1);
    }
    if (step % 1700 == 0) storage.disposal.add(std::exchange(group, group.clone()));
    if (step % 300 == 0) check({some_id(random, 40), some_id(random, 120), step % 600 == 0}, 1 + random.below(900));
    storage.arena.compact();
  }
  check({}, SIZE_MAX);
  storage.disposal.add(group);
  expect_nothing_held(storage);
}

INSTANTIATE_TEST_SUITE_P(Stress, ConsumerGroupTest, ::testing::Bool());

// The parameter is stream-node-max-entries.
class StreamTest : public ::testing::TestWithParam<int64_t> {
 protected:
  using Fields = std::vector<std::string>;
  struct Stored {
    Cell cell;
    std::map<StreamId, Fields> entries;
    StreamHistory history;
  };

  Stream open(const Stored& stored) { return {storage, stored.cell.view(), "events:1"}; }

  void append(Stream& stream, Stored& stored) {
    StreamId& id = stored.history.last_id;
    id = random.below(2) == 0 ? StreamId{id.ms, id.seq + 1 + random.below(2)}
                              : StreamId{id.ms + 1 + (random.next() >> (30 + random.below(34))), random.below(2)};
    Fields& fields = stored.entries[id];
    for (uint64_t column = 0, count = 1 + random.below(5); column < count; ++column) {
      fields.push_back(random.below(20) == 0 ? sample_text(random) : fmt::format("column-{}", (era + column) / 2));
      fields.push_back(random.below(9) == 0 ? sample_prose(random, era, random.below(40) == 0 ? 1500 : 20)
                                            : random_field(random, era + column));
    }
    stream.append(id, std::vector<Bytes>(fields.begin(), fields.end()));
    ++stored.history.entries_added;
  }

  StreamId id_near_an_entry(const Stored& stored) {
    if (stored.entries.empty()) return some_id(random, 5);
    const StreamId id = std::next(stored.entries.begin(), static_cast<int>(random.below(stored.entries.size())))->first;
    return random.below(4) == 0 ? *id.next() : id;
  }

  void erase(Stream& stream, Stored& stored) {
    const StreamId id = id_near_an_entry(stored);
    const bool present = stored.entries.erase(id) == 1;
    ASSERT_EQ(stream.find(id).has_value(), present);
    ASSERT_EQ(stream.erase(id), present);
    if (present) stored.history.max_deleted_id = std::max(stored.history.max_deleted_id, id);
  }

  void trim(Stream& stream, Stored& stored) {
    auto& entries = stored.entries;
    StreamTrim trim{.whole_nodes = random.below(2) == 0};
    if (random.below(2) == 0) {
      trim.min_id = id_near_an_entry(stored);
    } else {
      trim.max_size = random.below(entries.size() + 2);
    }
    const auto is_too_much = [&] {
      return !entries.empty() && (entries.size() > trim.max_size || entries.begin()->first < trim.min_id);
    };
    for (size_t removed = stream.trim(trim); removed > 0; --removed) {
      ASSERT_TRUE(is_too_much());
      entries.erase(entries.begin());
    }
    ASSERT_TRUE(trim.whole_nodes || !is_too_much());
  }

  void check(const Stored& stored, const StreamRange& range, size_t most) {
    const Stream stream = open(stored);
    std::vector<std::pair<StreamId, Fields>> found;
    stream.for_each(range, [&](StreamId id, const StreamEntry& entry) {
      Fields& fields = found.emplace_back(id, Fields()).second;
      entry.for_each([&](Bytes name, FieldValue value, Deadline) {
        fields.emplace_back(name);
        fields.emplace_back(value());
      });
      return found.size() < most;
    });
    ASSERT_TRUE(found == part_of(stored.entries, range, most));
    const StreamSummary summary = stream.summary();
    ASSERT_EQ(summary.size, stored.entries.size());
    ASSERT_EQ(summary.first_id, stored.entries.empty() ? StreamId() : stored.entries.begin()->first);
    ASSERT_EQ(stream.last_entry_id(), stored.entries.empty() ? StreamId() : stored.entries.rbegin()->first);
    ASSERT_EQ(summary.last_id, stored.history.last_id);
    ASSERT_EQ(summary.max_deleted_id, stored.history.max_deleted_id);
    ASSERT_EQ(summary.entries_added, stored.history.entries_added);
    ASSERT_EQ(holds_object(stream.cell()), stream.node_count() > 1 || !stream.groups().empty());
  }

  void recode_all() {
    for (Stored& stored : streams) {
      if (holds_object(stored.cell.view())) {
        for (uint64_t cursor = 0; (cursor = Any(storage, stored.cell.view(), "events:1").recode_part(cursor)) != 0;) {
        }
      } else if (Stream stream = open(stored); stream && stream.recode()) {
        stored.cell.assign(stream.cell());
      }
    }
  }

  PackingSettings settings{.stream_node_max_entries = GetParam()};
  Storage storage{{.stress = true, .settings = &settings}};
  std::vector<Stored> streams{8};
  Random random{9};
  uint64_t era = 0;
};

TEST_P(StreamTest, AgreesWithAMapWhileModelsAreSwapped) {
  size_t most_models = 0;
  for (uint64_t step = 0; step < 6000 && !HasFailure(); ++step) {
    era = step / 1500;
    Stored& stored = streams[random.below(1 + random.below(streams.size()))];
    Stream stream = open(stored);
    if (const uint64_t action = random.below(200); action < 150) {
      append(stream, stored);
    } else if (action < 195) {
      erase(stream, stored);
    } else if (action < 198) {
      trim(stream, stored);
    } else if (!stream.remove_group("group")) {
      stream.add_group("group", {});
    }
    stored.cell.assign(stream.cell());
    if (Stored& other = streams[random.below(streams.size())]; random.below(150) == 0 && &other != &stored && stream) {
      open(other).discard();
      other = {stream.duplicate(), stored.entries, stored.history};
    }
    if (step % 8 == 0)
      check(stored, {id_near_an_entry(stored), id_near_an_entry(stored), step % 16 == 0}, 1 + step % 90);
    if (step % 100 == 0) run_housekeeping(storage.codec, [&] { recode_all(); });
    if (step % 1500 == 1499) settle(storage.codec, [&] { recode_all(); });
    most_models = std::max(most_models, storage.codec.models().size());
    storage.arena.compact();
  }
  EXPECT_GT(most_models, 0);
  for (const Stored& stored : streams) {
    check(stored, {}, SIZE_MAX);
    open(stored).discard();
  }
  expect_nothing_held(storage);
}

INSTANTIATE_TEST_SUITE_P(NodeSize, StreamTest, ::testing::Values(1, 5, 0));

}  // namespace
}  // namespace sardine::testing
