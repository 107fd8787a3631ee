#include "store/cells/cell_array.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/random.h"

namespace sardine::testing {
namespace {

// Holds an array of counters, and counts how often it is packed again.
class Counters {
 public:
  explicit Counters(size_t count) : numbers_(count), deadlines_(count, kNoDeadline) {
    Scratch packed;
    CellArray::pack(UnpackedCells(count, UnpackedCell({lead::kUnsigned, 0}, kNoDeadline)), 0, packed);
    bytes_ = packed.view();
  }

  void add(size_t rank, int64_t amount, Deadline deadline = kNoDeadline) {
    numbers_[rank] += amount;
    deadlines_[rank] = deadline;
    Cell space;
    const TimedCell timed = {CellNumber{lead::kUnsigned, numbers_[rank]}.write(space), deadline};
    if (array().overwrite(rank, timed, [&] { return bytes_.data(); })) return;
    CellPatch patch;
    array().replace(rank, timed, bytes_.data(), patch);
    bytes_.replace(patch.cell_start, patch.cell_end - patch.cell_start, patch.cell.view());
    bytes_.replace(0, patch.front_end, patch.front.view());
    repackings += patch.is_repacked ? 1 : 0;
  }

  void check() {
    for (size_t rank = 0; rank < numbers_.size(); ++rank) {
      Cell space;
      Cell expected;
      const TimedCell timed = array().at(rank, space);
      ASSERT_EQ(timed.cell, (CellNumber{lead::kUnsigned, numbers_[rank]}.write(expected)));
      ASSERT_EQ(timed.deadline, deadlines_[rank]);
    }
  }

  size_t size() const { return bytes_.size(); }

  size_t repackings = 0;

 private:
  CellArray array() {
    bytes_.reserve(bytes_.size() + lanes::kOverread);
    return {bytes_, numbers_.size(), 0};
  }

  std::string bytes_;
  std::vector<int64_t> numbers_;
  std::vector<Deadline> deadlines_;
};

TEST(CellArray, ACounterThatOutgrowsItsNeighboursRepacksNothing) {
  Counters counters(250);
  for (int i = 0; i < 100'000; ++i) counters.add(7, i);
  counters.check();
  EXPECT_EQ(counters.repackings, 0);
  EXPECT_LT(counters.size(), 20);
}

TEST(CellArray, CountersThatRiseOrFallTogetherAreSeldomRepacked) {
  for (const int64_t amount : {1, -1, 1000}) {
    Counters counters(250);
    Random random(1);
    for (int i = 0; i < 250'000; ++i) counters.add(random.below(250), amount);
    counters.check();
    EXPECT_LT(counters.repackings, 250) << amount;
    EXPECT_LT(counters.size(), 250 * (amount == 1000 ? 2.2 : 1.4)) << amount;
  }
}

TEST(CellArray, ACounterOnTheEdgeOfItsFieldIsSeldomRepacked) {
  Counters counters(250);
  for (size_t rank = 0; rank < 250; ++rank) counters.add(rank, static_cast<int64_t>(rank % 64));
  counters.repackings = 0;
  for (int i = 0; i < 10'000; ++i) counters.add(63, i % 2 == 0 ? 70 : -70);
  counters.check();
  EXPECT_LT(counters.repackings, 200);
}

TEST(CellArray, FieldsNarrowWhenCountersAreResetAndDeadlinesRemoved) {
  Counters counters(250);
  const auto amount = [](size_t rank) { return static_cast<int64_t>(Random(rank).below(1'000'000'000)); };
  for (size_t rank = 0; rank < 250; ++rank) counters.add(rank, amount(rank), 1 + amount(rank + 1));
  for (size_t rank = 0; rank < 250; ++rank) counters.add(rank, -amount(rank), 1 + amount(rank + 1));
  EXPECT_LT(counters.size(), 250 * 4 + 50);
  for (size_t rank = 0; rank < 250; ++rank) counters.add(rank, 0);
  counters.check();
  EXPECT_LT(counters.size(), 50);
}

TEST(CellArray, SlidingDeadlinesAreSeldomRepacked) {
  Counters counters(250);
  Random random(2);
  for (int64_t now_ms = 0; now_ms < 250'000; ++now_ms) counters.add(random.below(250), 0, now_ms + 60'000);
  counters.check();
  EXPECT_LT(counters.repackings, 500);
  EXPECT_LT(counters.size(), 250 * 2);
}

}  // namespace
}  // namespace sardine::testing
