#include "simd/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <set>

#include "sample_text.h"

namespace sardine::testing {
namespace {

// Runs each test with every instruction set that this processor has.
class KernelsTest : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Random random{4};
};

TEST_P(KernelsTest, SearchesAndCountsAgreeWithLoops) {
  for (size_t size = 0; size < 700; ++size) {
    const char filler = size % 2 == 0 ? '\0' : '\xFF';
    std::string text = size % 3 == 0 ? random_bytes(random, size) : std::string(size, filler);
    for (uint64_t left = random.below(4); left > 0 && size > 0; --left) text[random.below(size)] = 'x';
    const size_t from = random.below(size + 1);
    ASSERT_EQ(simd::find_other_than(text, filler, from), text.find_first_not_of(filler, from));
    const size_t others = size - std::ranges::count(text, filler);
    ASSERT_EQ(simd::count_other_than(text, filler), others);
    ASSERT_EQ(simd::count_other_than(text, filler, 2) > 2, others > 2);
    ASSERT_EQ(simd::without_trailing_zeros(text).size(), text.find_last_not_of('\0') + 1);
    size_t ones = 0;
    for (const char c : text) ones += std::popcount(static_cast<uint8_t>(c));
    ASSERT_EQ(simd::count_set_bits(text), ones);
  }
}

TEST_P(KernelsTest, BitsAreCombinedUpToTheOperandsEnd) {
  for (size_t size = 0; size < 300; ++size) {
    const std::string before = random_bytes(random, size + 1);
    const std::string operand = random_bytes(random, size);
    for (const size_t op : {0, 1, 2, 3}) {
      std::string expected = before;
      for (size_t i = 0; i < size; ++i) {
        const std::array results = {before[i] & operand[i], before[i] | operand[i], before[i] ^ operand[i],
                                    before[i] & ~operand[i]};
        expected[i] = static_cast<char>(results[op]);
      }
      std::string combined = before;
      simd::combine_bits(static_cast<simd::BitOperator>(op), combined.data(), operand);
      ASSERT_EQ(combined, expected);
    }
  }
}

TEST_P(KernelsTest, RegistersRiseToTheirFields) {
  for (size_t count = 0; count < 200; count += 4) {
    const std::string packed = random_bytes(random, count / 4 * 3);
    std::vector<uint8_t> registers(count, 20);
    simd::raise_to_six_bit_fields(registers, packed);
    for (size_t i = 0; i < count; ++i) {
      ASSERT_EQ(registers[i],
                std::max<uint64_t>(20, read_trimmed(Bytes(packed).substr(6 * i / 8, 2)) >> 6 * i % 8 & 63));
    }
  }
}

TEST_P(KernelsTest, SixBitFieldsArePackedBackAndNothingElseIsWritten) {
  for (size_t count = 0; count < 400; count += 4) {
    const std::string packed = random_bytes(random, count / 4 * 3);
    std::vector<uint8_t> registers(count);
    simd::raise_to_six_bit_fields(registers, packed);
    const std::string guard(64, '!');
    std::string repacked = std::string(packed.size(), '\0') + guard;
    simd::pack_six_bit_fields(registers, repacked.data());
    ASSERT_EQ(repacked, packed + guard);
  }
}

TEST_P(KernelsTest, SortedIntegersAreFilteredInPlace) {
  const auto some_integers = [&] {
    std::set<int64_t> drawn;
    for (uint64_t left = random.below(1 + random.below(90)); left > 0; --left)
      drawn.insert(unzigzag(random.below(120)));
    return std::vector(drawn.begin(), drawn.end());
  };
  for (int i = 0; i < 2000; ++i) {
    std::vector<int64_t> values = some_integers();
    const std::vector<int64_t> others = some_integers();
    const simd::Keep keep = i % 2 == 0 ? simd::Keep::kPresent : simd::Keep::kAbsent;
    std::vector<int64_t> expected = values;
    std::erase_if(expected, [&](int64_t value) { return std::ranges::binary_search(others, value) != (i % 2 == 0); });
    values.resize(simd::filter_sorted(values, others, keep, values.data()) - values.data());
    ASSERT_EQ(values, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Target, KernelsTest, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace sardine::testing
