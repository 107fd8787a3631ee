#include <gtest/gtest.h>

#include "base/random.h"
#include "parsed_stream.h"

namespace sardine {
namespace {

using namespace std::string_literals;
using Requests = std::vector<std::vector<std::string>>;

ParsedStream parse_whole(Bytes input, const resp::RequestLimits& limits = {}) {
  return parse_in_pieces(input, limits, [&] { return input.size(); });
}

TEST(RequestParser, ReadsArraysOfAnyBytes) {
  const ParsedStream parsed = parse_whole("*2\r\n$3\r\nGET\r\n$4\r\n\r\n\0*\r\n*1\r\n$0\r\n\r\n"s);
  EXPECT_EQ(parsed.requests, (Requests{{"GET", "\r\n\0*"s}, {""}}));
  EXPECT_EQ(parsed.error, "");
}

TEST(RequestParser, ReadsInlineCommands) {
  EXPECT_EQ(parse_whole("set  'a b' \"\\x41\\n\"\r\nping\n").requests, (Requests{{"set", "a b", "A\n"}, {"ping"}}));
}

TEST(RequestParser, EmptyRequestsHaveNoWords) {
  EXPECT_EQ(parse_whole("\r\n*0\r\n*-1\r\nping\r\n").requests, (Requests{{}, {}, {}, {"ping"}}));
}

TEST(RequestParser, WaitsForTheRestOfAHugeRequest) {
  const ParsedStream parsed = parse_whole("*2147483647\r\n$536870912\r\nabc");
  EXPECT_EQ(parsed, ParsedStream{});
}

TEST(RequestParser, NamesEachFault) {
  const std::string endless(70'000, '1');
  const std::pair<std::string, std::string> faults[] = {
      {"*x\r\n", "invalid multibulk length"},          {"*2147483648\r\n", "invalid multibulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},       {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$01\r\na\r\n", "invalid bulk length"},   {"*1\r\n$536870913\r\n", "invalid bulk length"},
      {"get \"a\r\n", "unbalanced quotes in request"}, {endless, "too big inline request"},
      {"*" + endless, "too big mbulk count string"},   {"*1\r\n$" + endless, "too big bulk count string"},
  };
  for (const auto& [input, reason] : faults) EXPECT_EQ(parse_whole(input).error, "ERR Protocol error: " + reason);
}

TEST(RequestParser, TakesLittleBeforeAuthentication) {
  const resp::RequestLimits limits = {.authenticated = false};
  EXPECT_EQ(parse_whole("*10\r\n$16384\r\n", limits).error, "");
  EXPECT_EQ(parse_whole("*11\r\n", limits).error, "ERR Protocol error: unauthenticated multibulk length");
  EXPECT_EQ(parse_whole("*1\r\n$16385\r\n", limits).error, "ERR Protocol error: unauthenticated bulk length");
}

std::string random_word(Random& random) {
  constexpr Bytes kAlphabet = "ab*$\r\n01-\"' ";
  std::string word(random.below(random.below(8) == 0 ? 300 : 6), ' ');
  for (char& c : word) c = kAlphabet[random.below(kAlphabet.size())];
  return word;
}

std::string random_stream(Random& random, Requests& requests) {
  std::string stream;
  for (size_t left = 1 + random.below(6); left > 0; --left) {
    if (random.below(4) == 0) {
      requests.push_back({"echo", "a b"});
      stream += "echo 'a b'\r\n";
      continue;
    }
    std::vector<std::string>& words = requests.emplace_back(random.below(12));
    stream += "*" + std::to_string(words.size()) + "\r\n";
    for (std::string& word : words) {
      word = random_word(random);
      stream += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
    }
  }
  return stream;
}

TEST(RequestParser, AnySplitGivesTheSameResult) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    Requests requests;
    std::string stream = random_stream(random, requests);
    ASSERT_EQ(parse_whole(stream).requests, requests);
    if (round % 2 == 1) stream.replace(random.below(stream.size()), random.below(3), random_word(random));

    const ParsedStream whole = parse_whole(stream);
    ASSERT_EQ(parse_in_pieces(stream, {}, [] { return size_t{1}; }), whole) << stream;
    ASSERT_EQ(parse_in_pieces(stream, {}, [&] { return 1 + random.below(40); }), whole) << stream;
  }
}

TEST(RequestParser, OverlongLinesFailAlikeHoweverSplit) {
  for (const std::string start : {"", "*", "*1\r\n$"}) {
    for (size_t length = 65'532; length < 65'540; ++length) {
      const std::string stream = start + std::string(length, '1') + "\r\n";
      EXPECT_EQ(parse_in_pieces(stream, {}, [] { return size_t{4369}; }), parse_whole(stream)) << start << length;
      EXPECT_EQ(parse_in_pieces(stream, {}, [] { return size_t{65'537}; }), parse_whole(stream)) << start << length;
    }
  }
}

}  // namespace
}  // namespace sardine
