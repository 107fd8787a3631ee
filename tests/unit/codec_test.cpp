#include "codec/codec.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "base/numbers.h"
#include "sample_text.h"
#include "settle.h"

namespace sardine::testing {
namespace {

std::string encode(Codec& codec, Bytes text, bool as_key = false) {
  Scratch coded;
  TemplateHint hint;
  if (as_key) {
    codec.encode_key(text, hint, coded);
  } else {
    codec.encode_value(text, {"k"}, coded);
  }
  return std::string(coded.view());
}

std::string decode(const Codec& codec, Bytes coded) {
  Scratch text;
  return std::string(codec.decode(coded, text));
}

// The coded size that nine strings in ten stay within, once the codec has seen many like them.
size_t learned_size(const std::function<std::string(Random&)>& make, bool as_key = true) {
  Codec codec;
  Random random(1);
  for (int i = 0; i < 2000; ++i) encode(codec, make(random), as_key);
  std::vector<size_t> sizes(100);
  for (size_t& size : sizes) size = encode(codec, make(random), as_key).size();
  std::ranges::sort(sizes);
  return sizes[90];
}

TEST(Codec, ReturnsExactKeysWhileTemplatesComeAndGo) {
  Codec codec(true);
  Random random(7);
  std::vector<std::pair<std::string, std::string>> held(300);
  size_t templated = 0;
  for (int step = 0; step < 60'000; ++step) {
    auto& [text, coded] = held[random.below(held.size())];
    if (!coded.empty()) {
      Scratch better;
      if (codec.recode_key(coded, better)) coded = better.view();
      ASSERT_EQ(decode(codec, coded), text);
      ASSERT_EQ(Codec::decode_integer(coded), parse_integer(text));
      codec.release_key(coded);
    }
    text = sample_text(random);
    coded = encode(codec, text, true);
    templated += TemplateRegistry::owns(coded) ? 1 : 0;
    if (step % 500 == 0) run_housekeeping(codec, [] {});
  }
  EXPECT_GT(templated, 30'000);

  for (const auto& [text, coded] : held) codec.release_key(coded);
  expect_nothing_held(codec);
}

TEST(Codec, AnyPartOfLongTextIsDecodedExactly) {
  Codec codec;
  Random random(1);
  std::vector<std::string> words(300);
  for (std::string& word : words) {
    while (word.size() < 2 + random.below(8)) word += static_cast<char>('a' + random.below(26));
  }
  const auto make_text = [&](size_t size) {
    std::string text = "<p id=" + std::to_string(random.below(1000)) + ">";
    while (text.size() < size) text += words[random.below(words.size())] + ' ';
    return text + "</p>";
  };
  std::vector<std::string> stored(1000);
  for (std::string& coded : stored) coded = encode(codec, make_text(900));
  settle(codec, [&] {
    for (std::string& coded : stored) {
      if (Scratch better; codec.recode_value(coded, {"k"}, better)) coded = better.view();
    }
  });

  size_t by_tokens = 0;
  for (int i = 0; i < 300; ++i) {
    const std::string text = make_text(1000 + random.below(7000));
    const std::string coded = encode(codec, text);
    ASSERT_EQ(decode(codec, coded), text);
    Scratch outline;
    codec.outline(coded, {}, outline);
    by_tokens += outline.view().find("<text") != Bytes::npos && text.size() > 4000 ? 1 : 0;
    for (int part = 0; part < 20; ++part) {
      const size_t offset = random.below(text.size());
      const size_t count = part == 0 ? SIZE_MAX : random.below(size_t{1} << random.below(14));
      Scratch scratch;
      ASSERT_EQ(codec.decode_part(coded, offset, count, scratch), text.substr(offset, count));
    }
  }
  EXPECT_GT(by_tokens, 50U);
}

TEST(ModelRegistry, ValuesMayGrowByAsMuchAsTheirOldModelTakes) {
  struct Bulky final : Model {
    size_t memory_bytes() const override { return 1000; }
    size_t coded_size(Bytes item) const override { return item.size(); }
    bool repeats_key() const override { return false; }
    bool compresses() const override { return false; }
  };
  ModelRegistry models;
  const ModelId id = models.add(std::make_shared<Bulky>());
  for (int value = 0; value < 10'000; ++value) models.retain(id);
  for (int value = 0; value < 10; ++value) EXPECT_TRUE(models.pay_to_leave(id, 100));
  EXPECT_FALSE(models.pay_to_leave(id, 100));
}

TEST(Codec, MatcherAgreesWithDecoding) {
  Codec codec(true);
  Random random(8);
  std::vector<std::pair<std::string, std::string>> held(600);
  for (auto& [text, coded] : held) {
    text = sample_text(random);
    coded = encode(codec, text, random.below(2) == 0);
    if (random.below(100) == 0) settle(codec, [] {});
  }
  for (const auto& [wanted, ignored] : held) {
    Codec::Matcher matches(codec, wanted);
    for (const auto& [text, coded] : held) ASSERT_EQ(matches(coded), text == wanted);
  }
}

TEST(Codec, LookalikesKeepTheirSpelling) {
  Codec codec(true);
  for (int i = 0; i < 50; ++i) {
    for (const auto& text : {fmt::format("n={}", i), fmt::format("n={}.50", i), fmt::format("n=20{:02}-02-03", i)}) {
      encode(codec, text, true);
    }
  }
  for (const Bytes text : {"n=007", "n=-0", "n=+7", "n=", "n=1.5", "n=01.50", "n=18446744073709551616", "-0", "007",
                           "n=184467440737095516.15", "n=2023-02-30", "n=0000-01-01", "n=2023-13-01", "",
                           "9223372036854775808", "-9223372036854775808"}) {
    EXPECT_EQ(decode(codec, encode(codec, text, true)), text);
  }
}

TEST(Codec, AddressesKeepTheirSpelling) {
  Codec codec(true);
  Random random(3);
  size_t packed = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::array<uint16_t, 8> groups = {htons(0x2001)};
    for (uint16_t& group : std::span(groups).subspan(1))
      group = random.below(2) == 0 ? 0 : random.next() >> random.below(64);
    std::array<char, INET6_ADDRSTRLEN> spelled{};
    std::string text = std::string("ip:") + inet_ntop(AF_INET6, groups.data(), spelled.data(), spelled.size());
    if (i % 4 == 0) text.insert(random.below(text.size() + 1), pick_chars(random, "0:F", 1));
    const std::string coded = encode(codec, text, true);
    ASSERT_EQ(decode(codec, coded), text);
    packed += coded.size() <= 2 + 2 * static_cast<size_t>(8 - std::ranges::count(groups, 0)) ? 1 : 0;
  }
  EXPECT_GT(packed, 14'000);
}

TEST(Codec, PacksEachShapeOfKeyIntoALeadAndItsFields) {
  const auto hex = [](Bytes digits) { return [=](Random& r) { return "etag:" + pick_chars(r, digits, 32); }; };
  EXPECT_EQ(learned_size([](Random& r) { return fmt::format("user:{}:name", r.below(1 << 24)); }), 1 + 3);
  EXPECT_EQ(learned_size([](Random& r) { return fmt::format("order-{:08}", r.below(1 << 16)); }), 1 + 2);
  EXPECT_EQ(learned_size([](Random& r) { return fmt::format("{}.{:02} EUR", r.below(600), r.below(100)); }), 1 + 2);
  EXPECT_EQ(learned_size([](Random& r) { return fmt::format("2026-03-14 09:{:02}:00", r.below(60)); }), 1 + 4);
  EXPECT_EQ(learned_size([](Random& r) { return "session:" + random_uuid(r); }), 1 + 16);
  EXPECT_EQ(learned_size(hex("0123456789abcdef")), 1 + 16);
  EXPECT_EQ(learned_size(hex("0123456789ABCDEF")), 1 + 16);
  EXPECT_EQ(learned_size([](Random& r) { return "token:" + pick_chars(r, "ABCDEFGHabcdefgh012-_", 32); }), 1 + 24);
  EXPECT_EQ(learned_size([](Random& r) { return "order:" + pick_chars(r, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 26); }),
            1 + 17);
  EXPECT_EQ(learned_size([](Random& r) { return fmt::format("ban:10.{}.{}.200", r.below(256), r.below(256)); }), 1 + 4);
  EXPECT_EQ(learned_size([](Random& r) { return "order:01" + pick_chars(r, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 24); }),
            1 + 16);
  EXPECT_EQ(learned_size([](Random& r) {
              return fmt::format("ban:2a02:{:x}::{:x}:count", 1 + r.below(65535), 1 + r.below(65535));
            }),
            1 + 1 + 3 * 2);
  const auto binary = [](size_t size, bool is_big_endian) {
    return [=](Random& r) {
      std::string id = random_bytes(r, 3) + std::string(size - 3, '\0');
      if (is_big_endian) std::ranges::reverse(id);
      return "profile:" + id;
    };
  };
  EXPECT_EQ(learned_size(binary(4, false)), 1 + 3);
  EXPECT_EQ(learned_size(binary(8, false)), 1 + 3);
  EXPECT_EQ(learned_size(binary(8, true)), 1 + 3);
  EXPECT_EQ(learned_size([](Random& r) { return r.below(2) == 0 ? "android" : "ios"; }), 1);
  EXPECT_LE(learned_size([](Random& r) { return "by-name:" + pick_chars(r, "ghijklmnop", 9); }), 1 + 9);
}

TEST(Codec, AnIdThatEveryKeyHasBecomesPartOfTheTemplate) {
  Codec codec;
  TemplateHint hint;
  Scratch coded;
  for (int i = 0; i < 5000; ++i) {
    coded.clear();
    codec.encode_key(fmt::format("views:0123456789abcdef00ff00ff00ff00ff/{}", i), hint, coded);
  }
  EXPECT_EQ(coded.size(), 1 + 2);
}

TEST(Codec, UnrecognisedBytesCostOneByte) {
  EXPECT_EQ(learned_size([](Random& r) { return random_bytes(r, 100); }, false), 1 + 100);
}

TEST(Codec, EndlessPatternsTakeBoundedMemory) {
  Codec codec(true);
  Random random(3);
  for (size_t i = 0; i < 2 * TemplateRegistry::kMaxTemplates; ++i) {
    const std::string text = pick_chars(random, "ghijklmnopqrstuvwxyz", 40) + ":1000";
    ASSERT_EQ(decode(codec, encode(codec, text, true)), text);
  }
  EXPECT_EQ(codec.templates().size(), TemplateRegistry::kMaxTemplates);
  EXPECT_LT(codec.templates().memory_bytes(), 1 << 20);
}

}  // namespace
}  // namespace sardine::testing
