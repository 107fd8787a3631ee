#include "base/glob.h"

#include <gtest/gtest.h>

#include <span>
#include <vector>

#include "base/error.h"
#include "sample_text.h"

namespace sardine::testing {
namespace {

bool matches(Bytes pattern, Bytes text) { return Glob(pattern).matches(text); }

std::string repeat(Bytes part, size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

// A piece of a pattern, and which of the test's letters it takes. A star takes any number of them.
struct Atom {
  Bytes spelling;
  Bytes accepted;
};

constexpr Bytes kLetters = "abc*";
constexpr Atom kAtoms[] = {{"*", kLetters}, {"*", kLetters}, {"?", kLetters}, {"a", "a"},      {"a", "a"},
                           {"b", "b"},      {"\\*", "*"},    {"[ab]", "ab"},  {"[^a]", "bc*"}, {"[c-b]", "bc"}};

bool naive_match(std::span<const Atom> atoms, Bytes text) {
  if (atoms.empty()) return text.empty();
  if (atoms[0].spelling == "*") {
    return naive_match(atoms.subspan(1), text) || (!text.empty() && naive_match(atoms, text.substr(1)));
  }
  return !text.empty() && atoms[0].accepted.find(text[0]) != Bytes::npos &&
         naive_match(atoms.subspan(1), text.substr(1));
}

TEST(Glob, AgreesWithBacktracking) {
  Random random(1);
  int matched = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Atom> atoms(random.below(8));
    std::string pattern;
    for (Atom& atom : atoms) {
      atom = kAtoms[random.below(std::size(kAtoms))];
      pattern += atom.spelling;
    }
    const Glob glob(pattern);
    for (int i = 0; i < 20; ++i) {
      const std::string text = pick_chars(random, kLetters, random.below(9));
      ASSERT_EQ(glob.matches(text), naive_match(atoms, text)) << pattern << " on " << text;
      matched += glob.matches(text) ? 1 : 0;
    }
  }
  EXPECT_GT(matched, 3000);
}

TEST(Glob, ReadsMalformedPatternsAsRedisDoes) {
  EXPECT_TRUE(matches("a\\", "a\\"));
  EXPECT_TRUE(matches("[ab", "b"));
  EXPECT_TRUE(matches("[\\]]", "]"));
  EXPECT_TRUE(matches("[^]", "x"));
  EXPECT_TRUE(matches("[a-]", "_"));
  EXPECT_FALSE(matches("[]", "]"));
  EXPECT_FALSE(matches("[", "["));
}

TEST(Glob, TakesAnyBytes) {
  EXPECT_TRUE(matches(Bytes("*\0?\xFF*", 5), Bytes("x\0\0\xFFy", 5)));
  EXPECT_FALSE(matches(Bytes("a\0b", 3), Bytes("a\0c", 3)));
}

// A backtracking or quadratic matcher would not finish these.
TEST(Glob, FinishesHostilePatterns) {
  const std::string text(1'000'000, 'a');
  EXPECT_FALSE(matches(repeat("a*", 50'000) + "b*", text));
  EXPECT_TRUE(matches(repeat("*?", 30'000), text));
  EXPECT_FALSE(matches("*" + repeat("a", 500'000) + "b*", text));
  EXPECT_FALSE(matches(repeat("*", 1'000'000) + "b", text));
}

TEST(Glob, RefusesPatternsPastItsLimits) {
  EXPECT_TRUE(matches("*" + repeat("?", Glob::kMaxWildStretch) + "*", repeat("a", 300)));
  EXPECT_THROW(Glob("*" + repeat("?", Glob::kMaxWildStretch + 1) + "*"), CommandError);
  EXPECT_THROW(Glob(repeat("[a]", 70'000)), CommandError);
}

}  // namespace
}  // namespace sardine::testing
