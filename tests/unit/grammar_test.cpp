#include <gtest/gtest.h>

#include <functional>
#include <thread>

#include "codec/grammar/base64.h"
#include "codec/grammar/training/grammar_trainer.h"
#include "sample_text.h"

namespace sardine::testing {
namespace {

struct Record {
  std::string key;
  std::string text;
};
using Maker = std::function<Record(Random&)>;

std::unique_ptr<Grammar> grammar_for(const Maker& make, size_t count = 1500, uint64_t seed = 1) {
  Random random(seed);
  std::vector<Record> records(count);
  std::vector<Example> examples;
  examples.reserve(count);
  for (Record& record : records) {
    record = make(random);
    examples.push_back({record.key, record.text});
  }
  return train_grammar(examples, 100, UseTokens::kYes);
}

// Returns the size of the code, after checking that it decodes to the text. Text that does not shrink is checked too.
size_t checked_size(const Grammar& model, const Record& record) {
  Buffer space;
  grammar::CodeWriter writer;
  model.write(grammar::pad(record.text, space), {record.key}, writer);
  const Bytes code = writer.finish();
  Buffer decoded;
  if (Buffer coded; model.encode(record.text, record.key, coded)) {
    // A heap copy of the exact size lets ASan see a read past the end.
    const std::vector<char> exact(coded.view().begin(), coded.view().end());
    model.decode({exact.data(), exact.size()}, record.key, decoded);
    EXPECT_EQ(model.text_size({exact.data(), exact.size()}, record.key), record.text.size());
  } else {
    grammar::BitReader bits(code.data(), 0);
    grammar::ChoiceReader choices(bits);
    model.read(bits, choices, {record.key}, decoded);
  }
  EXPECT_EQ(decoded.view(), record.text);
  return code.size();
}

double mean_size(const Grammar& model, const Maker& make) {
  constexpr int kRecords = 300;
  Random random(2);
  size_t bytes = 0;
  for (int i = 0; i < kRecords; ++i) bytes += checked_size(model, make(random));
  return static_cast<double>(bytes) / kRecords;
}

double learned_size(const Maker& make) { return mean_size(*grammar_for(make), make); }

Maker keyless(const std::function<std::string(Random&)>& make) {
  return [=](Random& random) { return Record{"", make(random)}; };
}

std::string word(Random& random) { return pick_chars(random, "abcdefghijklmnopqrstuvwxyz", 3 + random.below(9)); }

std::string little_endian(uint64_t number, size_t size) { return {reinterpret_cast<const char*>(&number), size}; }

std::string base64(Bytes text) {
  Buffer space;
  std::string printed(2 * text.size() + grammar::kPadding, '\0');
  printed.resize(static_cast<size_t>(grammar::Base64{true, false}.print(grammar::pad(text, space), printed.data()) -
                                     printed.data()));
  return printed;
}

// Apart from its key, it has 16 bits, and about 14 for each of one to four lines.
Record order(Random& random) {
  std::string id = random_uuid(random);
  std::string lines;
  for (size_t count = 1 + random.below(4); count > 0; --count) {
    lines += fmt::format(R"({}{{"product":{},"wrapped":{}}})", lines.empty() ? "" : ",", random.below(4096),
                         random.below(2) == 0);
  }
  return {"order:" + id, fmt::format(R"({{"id":"{}","customer":{},"lines":[{}],"self":"/orders/{}"}})", id,
                                     random.below(65'536), lines, id)};
}

TEST(Grammar, TypedFieldsTakeAboutTheirInformation) {
  const std::vector<std::pair<std::function<std::string(Random&)>, double>> bits_of = {
      {[](Random& r) { return std::to_string(1'000'000 + r.below(1 << 20)); }, 20},
      {[](Random& r) { return fmt::format("-{}.{:02}", r.below(600), r.below(100)); }, 16},
      {[](Random& r) {
         return fmt::format("2026-03-14T09:{:02}:{:02}.{:03}Z", r.below(60), r.below(60), r.below(1000));
       },
       22},
      {[](Random& r) { return fmt::format("10.{}.{}.{}", r.below(256), r.below(256), r.below(256)); }, 24},
      {[](Random& r) { return random_uuid(r); }, 128},
      {[](Random& r) { return pick_chars(r, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 26); }, 130},
      {[](Random& r) { return pick_chars(r, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 22); },
       131},
      {[](Random& r) { return fmt::format("colour-{}", Bytes("rgbcmyk").substr(r.below(4), 3)); }, 2},
      {[](Random& r) { return little_endian(0x0102'0000'0000 + r.below(1 << 20), 8); }, 20},
  };
  for (const auto& [make_field, bits] : bits_of) {
    const Maker make = keyless([&field = make_field](Random& r) {
      return "<first>" + field(r) + "</first><second>" + field(r) + "</second>";
    });
    EXPECT_LE(learned_size(make), 2 * bits / 8 + 1.5) << bits;
  }
}

TEST(Grammar, RepeatsAndLengthsCostNothing) {
  const auto with = [](const std::function<std::string(const std::string&, const std::string&)>& more) {
    return learned_size([&](Random& random) {
      const std::string id = std::to_string(random.next());
      const std::string name = "Big " + word(random);
      return Record{"user:" + id + ":profile", "name=" + more(id, name) + ";end"};
    });
  };
  const double plain = with([](const auto&, const auto& name) { return name; });
  EXPECT_LE(with([](const auto& id, const auto& name) { return name + ";id=" + id; }), plain + 0.2);
  EXPECT_LE(with([](const auto&, const auto& name) { return name + ";slug=big-" + name.substr(4) + ";again=" + name; }),
            plain + 0.2);
  EXPECT_LE(with([](const auto&, const auto& name) { return fmt::format("s:{}:\"{}\"", 100 + name.size(), name); }),
            plain + 0.2);
  EXPECT_LE(with([](const auto&, const auto& name) { return static_cast<char>(0xA0 + name.size()) + name; }),
            plain + 0.2);
}

TEST(Grammar, LearnsBranchesAndLoops) {
  EXPECT_LE(learned_size(order), (16 + 2.5 * 14) / 8 + 1.5);
  const Maker numbers = keyless([](Random& r) {
    std::string list = "[";
    for (size_t count = r.below(9); count > 0; --count)
      list += std::to_string(r.below(65'536)) + (count > 1 ? ", " : "");
    return list + "]";
  });
  EXPECT_LE(learned_size(numbers), 4 * 17.0 / 8 + 1.5);
}

TEST(Grammar, ANumberNearAnEarlierOneCostsItsDifference) {
  const Maker series = keyless([](Random& r) {
    uint64_t time = 1'790'000'000 + r.below(1 << 24);
    std::string list = "[";
    for (int point = 0; point < 100; ++point) {
      time += r.below(16) - 2;
      list += std::to_string(time) + (point < 99 ? "," : "]");
    }
    return list;
  });
  EXPECT_LE(learned_size(series), (24 + 100 * (4 + 1.5)) / 8);
}

TEST(Grammar, LearnsHundredsOfMembers) {
  const Maker flags = keyless([](Random& r) {
    Random names(1);
    std::string object;
    for (int member = 0; member < 250; ++member) object += fmt::format(R"(, "{}": {})", word(names), r.below(2) == 0);
    return object;
  });
  EXPECT_LE(mean_size(*grammar_for(flags, 200), flags), 1.5 * 250 / 8);
}

TEST(Grammar, SeesInsideBase64) {
  const Maker token = [](Random& random) {
    const Record inner = order(random);
    return Record{inner.key, "v1." + base64(inner.text) + "." + base64(random_bytes(random, 18))};
  };
  EXPECT_LE(learned_size(token), learned_size(order) + 18 + 1);
}

TEST(Grammar, AKindThatMixesFormatsGetsThemAll) {
  const Maker xml = keyless([](Random& r) {
    return fmt::format("<reading sensor=\"{}\"><value unit=\"kPa\">{}</value></reading>", r.below(256), r.below(256));
  });
  const Maker binary = keyless([](Random& r) {
    return std::string(
               "\x83\xA6"
               "device\xCD") +
           little_endian(r.below(65'536), 2) + "\xA5state\xC3";
  });
  const std::array<Maker, 3> formats = {order, xml, binary};
  const auto model = grammar_for([&](Random& random) { return formats[random.below(formats.size())](random); });
  for (const Maker& format : formats) EXPECT_LE(mean_size(*model, format), learned_size(format) + 1);
}

TEST(Grammar, ANewMemberCostsAboutItsOwnBytes) {
  const auto model = grammar_for(order);
  const double usual = mean_size(*model, order);
  const Bytes member = R"("note":"leave at the door",)";
  for (const Bytes before : {R"("id")", R"("customer")", R"("lines")", R"("wrapped")", R"("self")"}) {
    const Maker extended = [&](Random& random) {
      Record record = order(random);
      record.text.insert(record.text.find(before), member);
      return record;
    };
    EXPECT_LE(mean_size(*model, extended), usual + static_cast<double>(member.size()) + 14) << before;
  }
}

TEST(Grammar, AValueThatRepeatsItsKeyIsNeverReadWithoutOne) {
  const auto model = grammar_for(order);
  Random random(3);
  const Record record = order(random);
  Buffer coded;
  Buffer text;
  ASSERT_TRUE(model->repeats_key() && model->encode(record.text, record.key, coded));
  EXPECT_THROW(model->decode(coded.view(), {}, text), std::logic_error);
}

std::string field_of_shape(Random& random, uint64_t shape, uint64_t seed, const std::string& key,
                           const std::string& last) {
  if (shape < 12) return random_field(random, shape);
  switch (shape) {
    case 12: return sample_prose(random, seed, random.below(8));
    case 13: return base64(order(random).text);
    case 14: return little_endian(random.next() >> 40, 1 + seed % 8);
    case 15: return word(random) + last.substr(0, 40);
    case 16: return key.substr(4);
    case 17:
      return std::to_string(std::strtoull(last.c_str(), nullptr, 10) +
                            (last.size() < 9 ? random.next() : random.below(9)));
    default: return last;
  }
}

// Returns a maker of values that have a random format, with every sort of field.
Maker random_format(uint64_t seed) {
  return [seed](Random& random) {
    Random format(seed + random.below(2));
    Record record = {"key:" + random_field(random, seed)};
    std::string last = record.key;
    for (size_t fields = 1 + format.below(8); fields > 0; --fields) {
      const std::string literal =
          format.below(3) == 0 ? random_bytes(format, format.below(4)) : "\"" + word(format) + "\":";
      const uint64_t shape = std::min(format.below(24), 17 + format.below(2));
      const uint64_t framing = format.below(8);
      for (size_t count = format.below(4) == 0 ? random.below(4) : 1; count > 0; --count) {
        last = field_of_shape(random, shape, seed, record.key, last);
        record.text += literal;
        if (framing == 0) record.text += std::to_string(last.size()) + ":";
        if (framing == 1) record.text += little_endian(last.size(), 1);
        record.text += last;
      }
    }
    if (seed % 3 == 0) record.text.insert(0, little_endian(record.text.size(), 4));
    return record;
  };
}

std::string damaged(std::string text, const std::string& other, Random& random) {
  for (size_t edits = random.below(4); edits > 0; --edits) {
    const std::string inserted = random.below(2) == 0 ? random_bytes(random, random.below(3))
                                                      : other.substr(random.below(other.size() + 1), random.below(60));
    text.replace(random.below(text.size() + 1), random.below(random.below(4) == 0 ? 60 : 3), inserted);
  }
  return text;
}

TEST(Grammar, AnyBytesRoundTripUnderAGrammarTrainedOnAnyOthers) {
  Random random(4);
  for (uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    const auto model = grammar_for(random_format(seed), size_t{1} << seed % 9, seed);
    for (int i = 0; i < 60 && model; ++i) {
      Record record = random_format(seed + (i % 4 == 0 ? 7 : 0))(random);
      const Record other = random_format(seed)(random);
      record.text = damaged(record.text, other.text, random);
      if (i % 5 == 0) record.key = i % 10 == 0 ? "" : other.key + std::string(random.below(1000), ':');
      if (i == 0) {
        while (record.text.size() < 20'000) record.text += random_format(seed)(random).text + "x";
      }
      checked_size(*model, record);
    }
  }
}

TEST(Grammar, TextThatNearlyMatchesEverywhereRoundTrips) {
  const std::string almost(4000, '#');
  const auto model = grammar_for(keyless([&](Random& r) { return word(r) + almost + "!"; }), 50);
  std::string text;
  while (text.size() < 1'000'000) text += almost.substr(1) + "x";
  EXPECT_LT(checked_size(*model, {"", text}), text.size() + 100);
}

TEST(Grammar, ManyThreadsMayUseOneAndAnyMayFreeIt) {
  std::shared_ptr<const Grammar> model = grammar_for(order);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([model] { EXPECT_EQ(mean_size(*model, order), mean_size(*grammar_for(order), order)); });
  }
  model.reset();
}

}  // namespace
}  // namespace sardine::testing
