#include "base/numbers.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "base/random.h"

namespace sardine::testing {
namespace {

TEST(Numbers, IntegersHaveOneSpelling) {
  for (const int64_t number : {INT64_MIN, int64_t{-1}, int64_t{0}, int64_t{10}, INT64_MAX}) {
    EXPECT_EQ(NumberText(number).view(), std::to_string(number));
    EXPECT_EQ(parse_integer(std::to_string(number)), number);
  }
  for (const Bytes text : {"", "-", "-0", "00", "007", "-07", "+7", " 7", "7 ", "7.0", "1e3", "0x7", "--7",
                           "9223372036854775808", "-9223372036854775809", "18446744073709551617"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Numbers, ReadsFloatsAsRedisDoes) {
  const std::pair<Bytes, double> accepted[] = {
      {"+1.5", 1.5}, {".5", 0.5}, {"5.", 5}, {"1E3", 1000}, {"0x10", 16}, {"+inf", INFINITY}, {"-Infinity", -INFINITY}};
  for (const auto& [text, number] : accepted) {
    EXPECT_EQ(parse_double(text), number) << text;
    EXPECT_EQ(parse_long_double(text), number) << text;
  }
  for (const Bytes text : std::initializer_list<Bytes>{"", " 1", "1 ", "nan", "1e", "1e9999", "1e-9999", {"1\0", 2}}) {
    EXPECT_EQ(parse_double(text), std::nullopt) << text;
    EXPECT_EQ(parse_long_double(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_long_double(std::string(kTooLongForLongDouble - 1, '0')), 0);
  EXPECT_EQ(parse_long_double(std::string(kTooLongForLongDouble, '0')), std::nullopt);
}

// The texts are what ZSCORE replies in Redis 7.2.
TEST(Numbers, PrintsDoublesAsRedisDoes) {
  const std::pair<double, Bytes> cases[] = {
      {0.0, "0"},
      {-0.0, "-0"},
      {0.1, "0.1"},
      {1e17, "100000000000000000"},
      {0x1p62, "4611686018427387904"},
      {0x1p62 + 1024, "4611686018427389000"},
      {1e19, "1e+19"},
      {1.2345678901234567e23, "123456789012345670000000"},
      {1.2345678901234567e24, "1.2345678901234568e+24"},
      {1e-6, "0.000001"},
      {1e-7, "1e-7"},
      {1.5e-6, "1.5e-6"},
      {0.00012345, "1.2345e-4"},
      {0.0012345678, "0.0012345678"},
      {1234.56789012, "1234.56789012"},
      {12345.678901, "12345.678901"},
      {12345.67890123, "1.234567890123e+4"},
      {-2.5e-10, "-2.5e-10"},
      {DBL_TRUE_MIN, "5e-324"},
      {DBL_MAX, "1.7976931348623157e+308"},
      {-INFINITY, "-inf"},
  };
  for (const auto& [number, text] : cases) EXPECT_EQ(NumberText(number).view(), text);
}

TEST(Numbers, EveryDoubleReadsBack) {
  Random random(1);
  for (int i = 0; i < 50'000; ++i) {
    const auto any = std::bit_cast<double>(random.next());
    const double ordinary = static_cast<double>(random.next() >> random.below(64)) / std::pow(10, random.below(25));
    for (const double number : {std::isnan(any) ? 0 : any, ordinary}) {
      ASSERT_EQ(parse_double(NumberText(number).view()), number) << NumberText(number).view();
    }
  }
}

TEST(Numbers, PrintsLongDoublesWithoutAnExponent) {
  EXPECT_EQ(print_long_double(10.5L + 0.1L), "10.6");
  EXPECT_EQ(print_long_double(5e3L), "5000");
  EXPECT_EQ(print_long_double(-1e-30L), "0");
  EXPECT_EQ(parse_long_double(print_long_double(-LDBL_MAX)), -LDBL_MAX);
}

TEST(Numbers, DecimalsAreReadAndPrintedAsTheCLibraryDoes) {
  Random random(1);
  const auto digits = [&] { return std::to_string(random.below(UINT64_MAX) >> random.below(64)); };
  for (int i = 0; i < 50'000; ++i) {
    const std::string text = (i % 2 == 0 ? "-" : "") + digits() + (i % 5 == 0 ? "" : "." + digits());
    ASSERT_EQ(parse_double(text), std::strtod(text.c_str(), nullptr)) << text;
    ASSERT_EQ(parse_long_double(text), std::strtold(text.c_str(), nullptr)) << text;

    // A few bits of fraction give ties, and a number just below a whole one gives a carry.
    const std::array<long double, 3> values = {
        std::strtold(text.c_str(), nullptr),
        std::ldexp(static_cast<long double>(1 + random.below(1 << 20)), -static_cast<int>(random.below(24))),
        std::nextafter(static_cast<long double>(1 + random.below(9)), 0.0L)};
    for (const long double value : values) {
      std::array<char, 64> printed{};
      std::string expected(printed.data(), std::snprintf(printed.data(), printed.size(), "%.17Lf", value));
      expected.erase(expected.find_last_not_of('0') + 1);
      if (expected.ends_with('.')) expected.pop_back();
      ASSERT_EQ(print_long_double(value), expected == "-0" ? "0" : expected);
    }
  }
}

TEST(Digits, AreCountedAsTheyArePrinted) {
  for (uint64_t power = 1, step = 0; step < 20; power *= 10, ++step) {
    for (const uint64_t number : {power - 1, power, power + 1, uint64_t{1} << 3 * step, UINT64_MAX >> 3 * step}) {
      EXPECT_EQ(digits::count(number), std::to_string(number).size()) << number;
    }
  }
}

}  // namespace
}  // namespace sardine::testing
