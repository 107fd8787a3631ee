#include "keys/run_place.h"

#include <gtest/gtest.h>

#include "sample_text.h"
#include "store/hashed_key.h"

namespace sardine::testing {
namespace {

using namespace std::string_view_literals;

uint64_t run_hash(Bytes key, uint8_t secret = 0) { return HashedKey(key, {secret}).hash; }

std::string key_of_pieces(Random& random) {
  constexpr std::array kPieces = {":"sv, ":"sv, "-"sv,  "."sv,    "T"sv,      "-W"sv,     "v"sv,  "version"sv,
                                  "a"sv, "2"sv, "20"sv, "2026"sv, "202612"sv, "179000"sv, "\0"sv, "\0\0\0"sv};
  std::string key;
  for (uint64_t pieces = random.below(12); pieces > 0; --pieces) {
    key += random.below(2) == 0 ? kPieces[random.below(kPieces.size())] : pick_chars(random, "012789", random.below(4));
  }
  return key;
}

// Otherwise a run's entry, which stores any one member's key, would not lead back to the others.
TEST(RunPlace, EveryMemberSeesTheSameRun) {
  Random random(9);
  for (int i = 0; i < 300'000; ++i) {
    const std::string key =
        i % 4 == 0 ? pick_chars(random, "abcdefghijklmnop:7", random.below(48)) : key_of_pieces(random);
    const RunPlace place(key);
    ASSERT_TRUE(place.has_neighbours() || key.find_first_of("012789") == std::string::npos) << key;
    if (!place.has_neighbours()) continue;
    // An id of one or two digits has fewer neighbours, and then the member comes back as another.
    std::string neighbour = key;
    place.rewrite(neighbour.data(), static_cast<unsigned>(random.below(250)));
    const RunPlace other(neighbour);
    ASSERT_EQ(place.member_of(key, neighbour), other.member()) << key;
    ASSERT_EQ(other.member_of(neighbour, key), place.member()) << key;
    ASSERT_EQ(run_hash(neighbour), run_hash(key)) << key;
    other.rewrite(neighbour.data(), place.member());
    ASSERT_EQ(neighbour, key);
  }
}

TEST(RunPlace, AnIdIsFoundBeforeADateATimeOrAVersion) {
  for (const Bytes suffix : {"",
                             ":v2",
                             ":a-long-suffix-with:md5",
                             ":2026-12-29",
                             ":2026/12/29",
                             ":2026:12:29",
                             ":29.12.2026",
                             ":2026-12",
                             ":2026-W52",
                             ":20261229",
                             ":202612",
                             ":2026122914",
                             ":2026-12-29:14",
                             ":2026-12-29T14:05",
                             ":14:05",
                             ":14:05:09",
                             ":2026-12-29T14:05:09.123Z",
                             ":2026-12-29 14:05:09",
                             ":1790000040",
                             ":1790000040123",
                             ":hour:1790000040:count",
                             ":2",
                             ":page:1",
                             ":1.2.3",
                             ":v1.2",
                             ":v123",
                             ":version:3",
                             ":2026-12-29:v2"}) {
    EXPECT_EQ(run_hash(fmt::format("views:5000{}", suffix)), run_hash(fmt::format("views:5249{}", suffix))) << suffix;
  }
}

TEST(RunPlace, TheLastNumberIsTheIdIfNothingBeforeItIsOne) {
  for (const Bytes stem :
       {"tenant:7:user:51", "day:2026-12-", "tick:17900001", ":1:user:20000001", "sensor:42:17900001",
        "user:777:10.0.0.1", "x:918273645546372819:2026-12-", "s:9f3c41ab:2026-12-", "md5:2026-12-"}) {
    EXPECT_EQ(run_hash(fmt::format("{}10", stem)), run_hash(fmt::format("{}29", stem))) << stem;
  }
}

TEST(RunPlace, BinaryIdsDifferInTheirLowByte) {
  EXPECT_EQ(run_hash("u:\x01\x02\x03\0"sv), run_hash("u:\xFF\x02\x03\0"sv));
  EXPECT_EQ(run_hash("u:\x01\x02\x03\0\0\0\0\0"sv), run_hash("u:\xFF\x02\x03\0\0\0\0\0"sv));
  EXPECT_EQ(run_hash("u:\0\0\0\0\0\x03\x02\0"sv), run_hash("u:\0\0\0\0\0\x03\x02\xFF"sv));
  EXPECT_NE(run_hash("u:\x01\x02\x03\0"sv), run_hash("u:\x01\x03\x03\0"sv));
}

TEST(HashedKey, OtherRunsAndOtherSecretsGiveOtherHashes) {
  EXPECT_NE(run_hash("u:5249"), run_hash("u:5250"));
  EXPECT_NE(run_hash("u:7"), run_hash("u:07"));
  EXPECT_NE(run_hash("u:5000"), run_hash("u:5000", 1));
}

}  // namespace
}  // namespace sardine::testing
