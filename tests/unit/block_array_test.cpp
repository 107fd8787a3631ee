#include "store/arena/block_array.h"

#include <gtest/gtest.h>

#include "store/table/deadline_index.h"

namespace sardine {
namespace {

TEST(BlockArray, AgreesWithAVectorAndFreesAll) {
  Arena arena(true);
  BlockArray<uint32_t, 64> array(arena);
  std::vector<uint32_t> expected;
  Random random(1);
  for (int step = 0; step < 5000; ++step) {
    const size_t index = random.below(random.below(20) == 0 ? 600 : expected.size() + 2);
    if (random.below(10) == 0) {
      array.truncate(index);
      expected.resize(std::min(index, expected.size()));
    } else if (random.below(10) == 0) {
      array.trim();
      while (!expected.empty() && expected.back() == 0) expected.pop_back();
    } else {
      expected.resize(std::max(index + 1, expected.size()));
      expected[index] = static_cast<uint32_t>(random.below(3));
      array.set(index, expected[index]);
    }
    arena.compact();
    ASSERT_EQ(array.size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(array[i], expected[i]);
  }
  array.clear();
  EXPECT_EQ(arena.block_count(), 0U);
}

TEST(DeadlineIndex, GivesOnlyThePageThatIsDueFirst) {
  Arena arena;
  DeadlineIndex index(arena);
  std::vector<Deadline> expected(3000, DeadlineIndex::kNever);
  Random random(1);
  for (int step = 0; step < 10'000; ++step) {
    const size_t page = random.below(expected.size());
    const auto deadline = static_cast<Deadline>(10 + random.below(1'000'000));
    index.note(page, deadline);
    expected[page] = std::min(expected[page], deadline);

    const Deadline earliest = std::ranges::min(expected);
    ASSERT_FALSE(index.next_due(earliest - 1));
    const size_t due = index.next_due(earliest + 1).value();
    ASSERT_EQ(expected[due], earliest);
    if (random.below(2) == 0) continue;
    expected[due] = random.below(2) == 0 ? DeadlineIndex::kNever : earliest + deadline;
    index.correct(due, expected[due]);
  }
}

}  // namespace
}  // namespace sardine
