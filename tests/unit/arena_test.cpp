#include "store/arena/arena.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "sample_text.h"

namespace sardine::testing {
namespace {

bool is_resident(const char* address) {
  const auto page = static_cast<size_t>(getpagesize());
  unsigned char state = 0;
  EXPECT_EQ(mincore(const_cast<char*>(address - reinterpret_cast<uintptr_t>(address) % page), 1, &state), 0);
  return (state & 1) != 0;
}

void compact_fully(Arena& arena) {
  while (arena.gap_bytes() > 0) arena.compact();
  arena.trim();
}

class ArenaTest : public ::testing::TestWithParam<bool> {};

TEST_P(ArenaTest, BlocksKeepTheirBytesThroughSplicesAndMoves) {
  Arena arena(GetParam());
  Random random(11);
  const std::string noise = random_bytes(random, 140'000);
  const auto some_bytes = [&] {
    return Bytes(noise).substr(random.below(70'000), random.below(70'000) >> random.below(14));
  };
  std::vector<std::pair<BlockId, std::string>> blocks(1500);
  for (int step = 0; step < 30'000; ++step) {
    auto& [id, contents] = blocks[random.below(blocks.size())];
    if (id == BlockId::kNone) {
      contents = some_bytes();
      id = arena.allocate(Bytes(contents));
    } else if (random.below(3) == 0) {
      arena.free(std::exchange(id, BlockId::kNone));
      continue;
    } else {
      const size_t offset = random.below(contents.size() + 1);
      const size_t removed = random.below(contents.size() - offset + 1);
      const Bytes inserted = some_bytes();
      arena.splice(id, offset, removed, inserted);
      contents.replace(offset, removed, inserted);
    }
    ASSERT_TRUE(arena.view(id) == contents);
    if (random.below(50) == 0) arena.compact();
  }
  compact_fully(arena);
  for (const auto& [id, contents] : blocks) {
    if (id == BlockId::kNone) continue;
    ASSERT_TRUE(arena.view(id) == contents);
    arena.free(id);
  }
  EXPECT_EQ(arena.block_count(), 0);
}

INSTANTIATE_TEST_SUITE_P(Restless, ArenaTest, ::testing::Bool());

TEST(Arena, ScatteredFreesGiveMemoryBack) {
  Arena arena;
  std::vector<BlockId> ids;
  std::vector<const char*> addresses;
  for (int i = 0; i < 20'000; ++i) {
    ids.push_back(arena.allocate(Bytes(std::string(300, static_cast<char>(i)))));
    addresses.push_back(arena.edit(ids.back()));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i % 5 != 0) arena.free(ids[i]);
  }
  compact_fully(arena);
  EXPECT_LT(std::ranges::count_if(addresses, is_resident), 4'300);
  for (size_t i = 0; i < ids.size(); i += 5) ASSERT_EQ(arena.view(ids[i]), std::string(300, static_cast<char>(i)));
}

}  // namespace
}  // namespace sardine::testing
