#include "types/string/string.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/numbers.h"
#include "sample_text.h"
#include "types/string/long_string.h"

namespace sardine::testing {
namespace {

constexpr size_t kChunkBytes = LongString::kChunkBytes;

// Often beside the edge of a chunk.
size_t pick_offset(Random& random, size_t bound) {
  if (random.below(3) != 0) return random.below(bound + 1);
  return random.below(bound / kChunkBytes + 1) * kChunkBytes + kChunkBytes - 3 + random.below(6);
}

// Noise, or a few odd bytes among zeros or ones: each form of a chunk, and the borders between them.
std::string pick_bytes(Random& random) {
  constexpr std::array<size_t, 6> kBounds = {2, 2, 10, 300, 3000, 3 * kChunkBytes};
  const size_t size = 1 + random.below(kBounds[random.below(kBounds.size())]);
  if (random.below(4) == 0) return random_bytes(random, size);
  std::string bytes(size, random.below(3) == 0 ? '\xFF' : '\0');
  for (size_t odd = random.below(size / 8 + 2) >> random.below(4); odd > 0; --odd) {
    bytes[random.below(size)] = static_cast<char>(random.next());
  }
  return bytes;
}

class StringTest : public ::testing::Test {
 protected:
  void TearDown() override {
    value.discard();
    storage.disposal.finish();
    EXPECT_EQ(storage.arena.block_count(), 0);
  }

  void write(size_t offset, Bytes bytes) {
    value.write(offset, bytes);
    model.resize(std::max(model.size(), offset + bytes.size()));
    model.replace(offset, bytes.size(), bytes);
    storage.arena.compact();
  }

  void assign(std::string text) {
    model = std::move(text);
    value.assign(model);
  }

  void check_range(size_t offset, size_t count) {
    const Bytes expected = Bytes(model).substr(std::min(offset, model.size()), count);
    Scratch scratch;
    ASSERT_TRUE(value.read(offset, count, scratch) == expected) << offset << "+" << count;
    size_t end = offset;
    value.for_each_piece(offset, count, [&](size_t at, Bytes piece) {
      EXPECT_TRUE(at >= end && !piece.empty() && at + piece.size() <= offset + expected.size());
      end = at + piece.size();
      return true;
    });
  }

  void check() {
    ASSERT_EQ(value.size(), model.size());
    Scratch scratch;
    ASSERT_TRUE(value.read(scratch) == model);
    ASSERT_EQ(value ? value.as_integer() : std::nullopt, parse_integer(model));
  }

  void change_at_random(Random& random, size_t reach) {
    switch (random.below(40)) {
      case 0: assign(pick_bytes(random)); break;
      case 1: assign(sample_text(random)); break;
      case 2: {
        if (!value) break;
        const Cell copy = value.duplicate();
        value.write(0, "the copy must not see this");
        value.discard();
        value = String(storage, copy.view(), "key");
        break;
      }
      case 3:
        value.pad_to(reach);
        model.resize(std::max(model.size(), reach));
        break;
      case 4 ... 9: write(model.size(), pick_bytes(random)); break;
      default: write(pick_offset(random, reach), pick_bytes(random));
    }
  }

  Storage storage{{.stress = true}};
  String value{storage, {}, "key"};
  std::string model;
};

TEST_F(StringTest, AgreesWithStdString) {
  Random random(1);
  for (const size_t reach : {size_t{20}, size_t{600}, kChunkBytes, 4 * kChunkBytes}) {
    for (int step = 0; step < 2500; ++step) {
      change_at_random(random, reach);
      ASSERT_NO_FATAL_FAILURE(check());
      ASSERT_NO_FATAL_FAILURE(check_range(pick_offset(random, model.size()), pick_offset(random, reach)));
    }
  }
}

TEST_F(StringTest, GrowsAByteAtATime) {
  Random random(2);
  while (model.size() < 2 * kChunkBytes + 100) write(model.size(), random_bytes(random, 1));
  check();
  EXPECT_LT(value.memory_bytes(), model.size() + 500);
}

TEST_F(StringTest, FreesChunksThatAreClearedAByteAtATime) {
  Random random(3);
  assign(std::string(2 * kChunkBytes, 'x'));
  for (size_t i = 0; i < model.size(); ++i) {
    write(i * 7919 % model.size(), Bytes("\0", 1));
    if (random.below(100) == 0) check();
  }
  check();
  // Only the string's own block and its list of chunks remain.
  EXPECT_EQ(storage.arena.block_count(), 2);
}

TEST_F(StringTest, KeepsLongRunsOfOnesSmall) {
  assign(std::string(100 * kChunkBytes, '\xFF'));
  write(50'000, "hole");
  check();
  EXPECT_LT(value.memory_bytes(), 100 * 50);
}

TEST_F(StringTest, StopsVisitingWhenToldTo) {
  for (const Bytes bytes : {Bytes("a\0b", 3), Bytes("dense")}) {
    assign("");
    for (size_t chunk = 3; chunk-- > 0;) write(chunk * kChunkBytes + (bytes[1] == 0 ? 1000 : 0), bytes);
    int visits = 0;
    value.for_each_piece(0, SIZE_MAX, [&](size_t, Bytes) { return ++visits < 2; });
    EXPECT_EQ(visits, 2);
  }
}

TEST_F(StringTest, HoldsTheExtremeIntegers) {
  for (const int64_t number : {INT64_MIN, int64_t{-1}, int64_t{0}, INT64_MAX}) {
    assign(std::string(2 * kChunkBytes, 'x'));
    value.assign(number);
    model = std::to_string(number);
    check();
  }
}

}  // namespace
}  // namespace sardine::testing
