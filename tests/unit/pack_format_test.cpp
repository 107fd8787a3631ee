// The packer's formats are stored in users' backends, so the bytes here must never change.
#include <gtest/gtest.h>

#include "base/random.h"
#include "client/batch.h"
#include "client/url.h"
#include "hex.h"
#include "ingest/repeat_counter.h"
#include "pack/format_v1/key_format.h"
#include "pack/format_v1/record_format.h"

namespace sardine::pack {
namespace {

TEST(KeyFormat, EveryKeyComesBackOrIsADigest) {
  const std::vector<std::string> parts = {"u",
                                          ":",
                                          "-",
                                          "0",
                                          "00",
                                          "7",
                                          "12",
                                          "123456789012345678901",
                                          "18446744073709551616",
                                          "v2",
                                          "User",
                                          "\xff",
                                          {'\0'},
                                          "0123456789abcdef",
                                          "ABCDEF012345",
                                          "abcdefghijklmnopq",
                                          "123e4567-e89b-12d3-a456-426614174000",
                                          "123E4567-E89B-12D3-A456-426614174000",
                                          "12345678-1234-1234-1234-123456789012"};
  Random random(1);
  size_t digests = 0;
  for (int i = 0; i < 50'000; ++i) {
    std::string key;
    for (size_t left = random.below(8); left > 0; --left) key += parts[random.below(parts.size())];
    const Field field(key);
    digests += field.is_digest() ? 1 : 0;
    if (!field.is_digest()) {
      ASSERT_EQ(key_of(field.bytes()), key);
    }
  }
  EXPECT_GT(digests, 100U);
  EXPECT_LT(digests, 15'000U);
}

TEST(KeyFormat, NeighboursShareAGroup) {
  EXPECT_EQ(Field("user:1200:name").group(), Field("user:1299:name").group());
  EXPECT_NE(Field("user:1299:name").group(), Field("user:1300:name").group());
  EXPECT_EQ(Field("item:000123:v2").group(), Field("item:000100:v2").group());
  EXPECT_NE(Field("u:5").bytes(), Field("u:05").bytes());
  EXPECT_FALSE(Field("session:12345678-1234-1234-1234-123456789012").is_member());
}

TEST(KeyFormat, IsAsDocumented) {
  EXPECT_EQ(hex(Field("u:1234").bytes()), "be2254030c70");
  EXPECT_EQ(hex(Field("123e4567-e89b-12d3-a456-426614174000").bytes()), "30123e4567e89b12d3a456426614174000");
  EXPECT_EQ(hex(Field("").bytes()), "00");
  EXPECT_EQ(hex(Field("A").bytes()), "100141");
}

TEST(RecordFormat, IsAsDocumented) {
  const auto stored = [](const Record& record) {
    Buffer out;
    record.append_to(out, Record::kMaxParts, 0x0807060504030201);
    const Record read = Record::parse(out.view(), record.key.has_value());
    EXPECT_TRUE(read.form == record.form && read.deadline == record.deadline && read.key == record.key &&
                read.payload == record.payload);
    return hex(out.view().substr(0, 20));
  };
  EXPECT_EQ(stored({.payload = "a"}), "61");
  EXPECT_EQ(stored({}), "80");
  EXPECT_EQ(stored({.form = Form::kInteger, .deadline = 1'735'689'600'001, .payload = "\x02"}), "94010000000002");
  EXPECT_EQ(stored({.deadline = 1}), "8a0100000000000000");
  EXPECT_EQ(stored({.payload = std::string(64, 'a')}).substr(0, 4), "8161");
  EXPECT_EQ(stored({.key = "k", .payload = "a"}), "840102030405060708016b61");
}

TEST(Client, KnowsSlotsAndAddresses) {
  EXPECT_EQ(sardine::slot_of("123456789"), 0x31C3);
  EXPECT_EQ(sardine::slot_of("a{123456789}{b}"), 0x31C3);
  EXPECT_NE(sardine::slot_of("{}123456789"), sardine::slot_of(""));
  const client::Url url = client::Url::parse("rediss://app:p%40s/s:%@w@[::1]:7000/2");
  EXPECT_TRUE(url.user == "app" && url.password == "p@s/s:%@w" && url.endpoint.text() == "[::1]:7000" &&
              url.path == "2");
}

TEST(RepeatCounter, CountsExactlyInLittleMemory) {
  ingest::RepeatCounter counter(/*most_in_memory=*/100);
  for (int i = 0; i < 30'000; ++i) counter.add(i % 3 == 0 ? "same" : std::to_string(i % 24'000));
  EXPECT_EQ(counter.count(), 30'000U - 16'001);
}

}  // namespace
}  // namespace sardine::pack
