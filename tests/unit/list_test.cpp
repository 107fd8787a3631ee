#include "types/list/list.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "sample_text.h"
#include "settle.h"
#include "types/any.h"
#include "types/string/long_string.h"

namespace sardine::testing {
namespace {

using End = List::End;
using Texts = std::vector<std::string>;

std::string pick_element(Random& random) {
  switch (random.below(12)) {
    case 0 ... 2: return std::to_string(static_cast<int64_t>(random.next()) >> random.below(64));
    case 3: return std::to_string(random.below(2) == 0 ? INT64_MIN : INT64_MAX);
    case 4 ... 5: return std::to_string(random.below(4));
    case 6: return pick_chars(random, "ab", random.below(3));
    case 7: return random_bytes(random, random.below(random.below(4) == 0 ? 300 : 70));
    case 8: return std::string(random.below(30) == 0 ? LongString::kChunkBytes + random.below(2) : 300, 'z');
    default: return sample_text(random);
  }
}

struct ListFixture {
  ListFixture(bool stress, int64_t segment_size)
      : settings{.list_max_listpack_size = segment_size}, storage({.stress = stress, .settings = &settings}) {}
  ListFixture(const ListFixture&) = delete;
  ListFixture& operator=(const ListFixture&) = delete;
  ~ListFixture() {
    list.discard();
    expect_nothing_held(storage);
  }

  Texts read(End from, size_t skipped, size_t count) const {
    Texts texts;
    list.for_each(from, skipped, count, [&](Bytes text) { texts.emplace_back(text); });
    return texts;
  }

  void fill(size_t count, FunctionRef<std::string(size_t)> make) {
    for (size_t i = 0; i < count; ++i) list.push(End::kBack, make(i));
  }

  void recode() {
    if (holds_object(list.cell())) {
      for (uint64_t cursor = 0; (cursor = Any(storage, list.cell(), "key").recode_part(cursor)) != 0;) {
      }
    } else if (list) {
      list.recode();
    }
  }

  PackingSettings settings;
  Storage storage;
  List list{storage, {}, "key"};
};

class ListModelTest : public ::testing::TestWithParam<std::tuple<bool, int64_t>>, protected ListFixture {
 protected:
  ListModelTest() : ListFixture(std::get<0>(GetParam()), std::get<1>(GetParam())) {}

  End pick_end() { return random.below(2) == 0 ? End::kFront : End::kBack; }
  // Mostly small.
  size_t pick_count(size_t most) { return random.below(1 + (most >> random.below(10))); }
  auto at(size_t index) { return model.begin() + static_cast<ptrdiff_t>(index); }

  void push(size_t count) {
    Texts texts(count);
    std::ranges::generate(texts, [&] { return pick_element(random); });
    const End end = pick_end();
    list.push(end, std::vector<Bytes>(texts.begin(), texts.end()));
    for (const auto& text : texts) end == End::kFront ? model.push_front(text) : model.push_back(text);
  }

  std::vector<size_t> indexes_of(const std::string& text, End from) const {
    std::vector<size_t> indexes;
    for (size_t index = 0; index < model.size(); ++index) {
      if (model[index] == text) indexes.push_back(index);
    }
    if (from == End::kBack) std::ranges::reverse(indexes);
    return indexes;
  }

  void search_and_remove(const std::string& text, End from, size_t most) {
    std::vector<size_t> found;
    list.search(text, from, SIZE_MAX, [&](size_t index) {
      found.push_back(index);
      return true;
    });
    ASSERT_EQ(found, indexes_of(text, from));
    found.resize(std::min(found.size(), most));
    ASSERT_EQ(list.remove(text, from, most), found.size());
    std::ranges::sort(found, std::greater());
    for (const size_t index : found) model.erase(at(index));
  }

  void replace_with_copy() {
    const Cell copy = list.duplicate();
    list.set(0, "the copy must not see this");
    list.discard();
    list = List(storage, copy.view(), "key");
  }

  void change_at_random(size_t usual_size) {
    if (model.size() <= random.below(usual_size) / 2) {
      push(1 + pick_count(usual_size));
      return;
    }
    const size_t index = random.below(3) == 0 ? (model.size() - 1) * random.below(2) : random.below(model.size());
    switch (random.below(20)) {
      case 0: replace_with_copy(); break;
      case 1 ... 3: push(1); break;
      case 4 ... 7: list.set(index, model[index] = pick_element(random)); break;
      case 8 ... 11: list.insert(index, *model.insert(at(index), pick_element(random))); break;
      case 12 ... 14: search_and_remove(std::string(model[index]), pick_end(), pick_count(model.size())); break;
      default: {
        const size_t count = 1 + pick_count(model.size() - index - 1);
        list.erase(index, count);
        model.erase(at(index), at(index + count));
      }
    }
  }

  void check_part() {
    ASSERT_EQ(list.size(), model.size());
    ASSERT_EQ(static_cast<bool>(list), !model.empty());
    const size_t first = random.below(model.size() + 1);
    const size_t count = pick_count(model.size() - first);
    Texts expected(at(first), at(first + count));
    ASSERT_EQ(read(End::kFront, first, count), expected);
    std::ranges::reverse(expected);
    ASSERT_EQ(read(End::kBack, model.size() - first - count, count), expected);
  }

  Random random{1};
  std::deque<std::string> model;
};

TEST_P(ListModelTest, AgreesWithStdDeque) {
  for (const size_t usual_size : {4, 40, 800, 100}) {
    for (int step = 0; step < 1200; ++step) {
      ASSERT_NO_FATAL_FAILURE(change_at_random(usual_size));
      storage.arena.compact();
      if (step % 16 == 0) run_housekeeping(storage.codec, [&] { recode(); });
      ASSERT_NO_FATAL_FAILURE(check_part());
    }
    ASSERT_EQ(read(End::kFront, 0, list.size()), Texts(model.begin(), model.end()));
  }
}

INSTANTIATE_TEST_SUITE_P(StressAndSegmentSize, ListModelTest,
                         ::testing::Combine(::testing::Bool(), ::testing::Values(-2, 1, 6)));

class ListTest : public ::testing::Test, protected ListFixture {
 protected:
  ListTest() : ListFixture(false, -2) {}
};

TEST_F(ListTest, CloseIntegersTakeAByteEach) {
  fill(100'000, [](size_t i) { return std::to_string(1'700'000'000'000 + 7 * i); });
  EXPECT_LT(list.memory_bytes(), 105'000);
}

TEST_F(ListTest, ALongElementChangesNothingElse) {
  fill(100, [](size_t i) { return std::to_string(i); });
  Random random(1);
  list.insert(50, random_bytes(random, 100'000));
  EXPECT_LT(list.cell().size(), 130);
  EXPECT_EQ(list.encoding(), "listpack");
  EXPECT_GT(list.memory_bytes(), 100'000);
}

TEST_F(ListTest, ShrinkingGivesMemoryBack) {
  fill(200'000, [](size_t i) { return i % 100 == 0 ? "kept" : std::to_string(i % 2 << 20); });
  EXPECT_GT(storage.arena.block_count(), 200);
  list.remove("0", End::kFront, SIZE_MAX);
  list.remove(std::to_string(1 << 20), End::kBack, SIZE_MAX);
  storage.disposal.finish();
  EXPECT_EQ(list.size(), 2000);
  EXPECT_LT(storage.arena.block_count(), 20);
  EXPECT_EQ(list.encoding(), "quicklist");

  while (list.size() > 10) list.erase(list.size() / 2, 1);
  EXPECT_EQ(list.encoding(), "listpack");
  storage.disposal.finish();
  EXPECT_EQ(storage.arena.block_count(), 0);
}

TEST_F(ListTest, RecodingShrinksWhatWasWrittenBeforeLearning) {
  Random random(1);
  const std::array<Bytes, 4> words = {"the quick ", "brown fox ", "jumps over ", "a lazy dog "};
  fill(20'000, [&](size_t) {
    std::string text = pick_chars(random, "abcdefgh", 3);
    while (text.size() < 60) text += words[random.below(words.size())];
    return text;
  });
  const Texts written = read(End::kFront, 0, list.size());
  const size_t unlearned_bytes = list.memory_bytes();
  settle(storage.codec, [&] { recode(); });
  // How much was written raw depends on when the training thread finished, but it is at least the first sample.
  EXPECT_LT(list.memory_bytes(), unlearned_bytes - 3000);
  EXPECT_LT(list.memory_bytes(), written.size() * 60 / 4);
  EXPECT_EQ(read(End::kFront, 0, list.size()), written);
}

TEST_F(ListTest, IsFreedInSlicesThatKeepUpWithCopying) {
  fill(200'000, [](size_t i) { return std::to_string(i * i); });
  const size_t blocks = storage.arena.block_count();
  Cell copy = list.duplicate();
  for (int copies = 0; copies < 20; ++copies) {
    List(storage, std::exchange(copy, list.duplicate()).view(), "copy").discard();
    storage.disposal.keep_pace();
    EXPECT_EQ(storage.arena.block_count(), blocks * 2);
  }
  List(storage, copy.view(), "copy").discard();
  storage.disposal.keep_pace();
  EXPECT_GT(storage.arena.block_count(), blocks * 3 / 2);
  EXPECT_LT(storage.arena.block_count(), blocks * 2);
}

}  // namespace
}  // namespace sardine::testing
