#include "base/sip_hash.h"

#include <gtest/gtest.h>

#include "sample_text.h"

namespace sardine::testing {
namespace {

// These are what Python's hash() gives for the same bytes, with PYTHONHASHSEED=0.
TEST(SipHash, AgreesWithAnotherImplementation) {
  EXPECT_EQ(sip_hash({}, "a"), 0x407448D2B89B1813);
  EXPECT_EQ(sip_hash({}, "abcdefg"), 0x6DB12AAE9070F506);
  EXPECT_EQ(sip_hash({}, "abcdefgh"), 0x3F7B849C0B8E35EA);
  EXPECT_EQ(sip_hash({}, "user:posts:10000000"), 0x2C28FC566A45B980);
}

TEST(SipHash, FlippingBytesIsLikeChangingThem) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string text = random_bytes(random, 4 + random.below(30));
    const FlippedBytes flipped = {random.below(text.size() - 3), static_cast<uint32_t>(random.next())};
    std::string changed = text;
    store(&changed[flipped.at], load<uint32_t>(&text[flipped.at]) ^ flipped.bits);
    ASSERT_EQ(sip_hash({7}, text, flipped), sip_hash({7}, changed));
  }
}

}  // namespace
}  // namespace sardine::testing
