#include <gtest/gtest.h>

#include <set>

#include "codec/grammar/training/grammar_trainer.h"
#include "codec/rows/row_trainer.h"
#include "codec/tokens/token_trainer.h"
#include "codec/zstd/zstd_model.h"
#include "sample_text.h"
#include "settle.h"

namespace sardine::testing {
namespace {

std::vector<std::string> some_items(size_t count, FunctionRef<std::string()> make) {
  std::vector<std::string> items(count);
  for (std::string& item : items) item = make();
  return items;
}

std::vector<Bytes> views_of(const std::vector<std::string>& items) { return {items.begin(), items.end()}; }

std::vector<Example> examples_of(const std::vector<std::string>& items) {
  std::vector<Example> examples;
  examples.reserve(items.size());
  for (const std::string& item : items) examples.push_back({.text = item});
  return examples;
}

// Text that the model was made for, text that it was not, and the two spliced together.
std::string any_text(Random& random, uint64_t dialect) {
  const std::string known = sample_prose(random, dialect, random.below(random.below(10) == 0 ? 900 : 30));
  const std::string foreign = random.below(2) == 0 ? sample_text(random) : random_bytes(random, random.below(40));
  const size_t cut = random.below(known.size() + 1);
  return random.below(2) == 0 ? known.substr(0, cut) : known.substr(0, cut) + foreign + known.substr(cut);
}

void expect_round_trips(const TextModel& model, uint64_t dialect) {
  Random random(2);
  size_t taken = 0;
  for (int i = 0; i < 2000; ++i) {
    const std::string text = any_text(random, dialect);
    Buffer coded;
    if (!model.encode(text, {}, coded)) continue;
    ++taken;
    // A heap copy of the exact size lets ASan see a read past the end.
    const std::vector<char> exact(coded.data(), coded.data() + coded.size());
    Buffer decoded;
    model.decode({exact.data(), exact.size()}, {}, decoded);
    ASSERT_EQ(decoded.view(), text);
    ASSERT_EQ(model.text_size({exact.data(), exact.size()}, {}), text.size());
    ASSERT_LT(coded.size(), text.size());
  }
  EXPECT_GT(taken, 100);
}

TEST(Tokens, ModelsOfEverySizeRoundTripAnyBytes) {
  std::set<size_t> sizes;
  for (const double scale : {0.1, 0.4, 1.0, 1000.0}) {
    Random random(1);
    const auto items = some_items(1500, [&] { return sample_prose(random, 1, 20); });
    sizes.insert(train_tokens(views_of(items), scale)->code_count());
    expect_round_trips(*train_grammar(examples_of(items), scale, UseTokens::kYes), 1);
  }
  EXPECT_GE(sizes.size(), 3);
}

TEST(Tokens, LearnNothingFromNoiseOrFromOneValueAlone) {
  Random random(1);
  EXPECT_EQ(train_tokens(views_of(some_items(500, [&] { return random_bytes(random, 100); })), 1000), nullptr);

  auto items = some_items(300, [&] { return sample_prose(random, 1, 20); });
  for (int i = 0; i < 500; ++i) items[7] += "<SECRET>";
  const auto model = train_tokens(views_of(items), 1000);
  for (size_t code = 0; code < model->code_count(); ++code) EXPECT_EQ(model->token(code).find("SE"), Bytes::npos);
}

TEST(Zstd, RoundTripsWithAndWithoutADictionary) {
  Random random(1);
  const auto items = some_items(200, [&] { return sample_prose(random, 1, 300); });
  expect_round_trips(plain_zstd(), 1);
  expect_round_trips(*train_zstd_dictionary(examples_of(items)), 1);
  EXPECT_FALSE(looks_incompressible(items[0]));
  EXPECT_TRUE(looks_incompressible(random_bytes(random, 2000)));
}

TEST(Rows, EachColumnGetsTheCodingThatSuitsIt) {
  Random random(1);
  const auto row = [&] {
    return std::vector<std::pair<std::string, std::string>>{
        {"os", random.below(2) == 0 ? "android" : "ios"},
        {"visits", std::to_string(1000 + random.below(60'000))},
        {"seen", fmt::format("2026-{:02}-{:02}", 1 + random.below(12), 1 + random.below(28))},
        {"hash", pick_chars(random, "0123456789abcdef", 32)},
        {"bio", sample_prose(random, 1, 20)},
        {std::to_string(random.below(3)), "under an id"}};
  };
  const auto items = some_items(2000, [&] {
    Buffer item;
    Example().to_item(item);
    for (const auto& [name, value] : row()) SampledField{name, value}.append_to(item);
    return std::string(item.view());
  });
  const auto model = train_rows(views_of(items), 100, UseTokens::kYes);
  ASSERT_EQ(model->size(), 5);

  const auto fields = row();
  const std::array<size_t, 5> most_bytes = {1, 3, 3, 17, fields[4].second.size() * 3 / 5};
  for (size_t i = 0; i < model->size(); ++i) {
    Buffer coded;
    EXPECT_EQ((*model)[i].name(), fields[i].first);
    ASSERT_TRUE((*model)[i].encode(fields[i].second, {}, UseTokens::kYes, coded));
    EXPECT_LE(coded.size(), most_bytes[i]) << fields[i].first;
  }
  for (int i = 0; i < 5000; ++i) {
    const Column& column = (*model)[random.below(model->size())];
    const std::string text = random.below(2) == 0 ? sample_text(random) : any_text(random, 1);
    Buffer coded;
    if (!column.encode(text, {}, UseTokens::kYes, coded)) continue;
    ByteReader reader(coded.view());
    const uint8_t header = reader.byte();
    Scratch scratch;
    ASSERT_LT(header, RowModel::kHeaders - model->size());
    ASSERT_EQ(column.decode(header, column.take_payload(header, reader), {}, scratch), text);
    ASSERT_TRUE(reader.done());
  }
}

TEST(Learning, ValuesStayExactWhileModelsAreSwapped) {
  struct Held {
    std::string key;
    std::string text;
    std::string coded;
  };
  Codec codec(true);
  Random random(4);
  std::vector<Held> held(400);
  size_t recoded = 0;
  const auto recode_all = [&] {
    for (Held& value : held) {
      if (Scratch better; !value.coded.empty() && codec.recode_value(value.coded, {value.key, value.key}, better)) {
        value.coded = better.view();
        ++recoded;
      }
    }
  };
  for (uint64_t step = 0; step < 8000; ++step) {
    auto& [key, text, coded] = held[random.below(held.size())];
    Scratch scratch;
    if (!coded.empty()) {
      ASSERT_EQ(codec.decode(coded, scratch, key), text);
      codec.release(coded);
    }
    key = fmt::format("{}:{}", pick_chars(random, "ab", 1), random.next());
    text = key[0] == 'a' ? any_text(random, step / 1000)
                         : fmt::format("<{} id={}>{}", step / 1000, key, sample_text(random));
    scratch.clear();
    codec.encode_value(text, {key, key}, scratch);
    coded = scratch.view();
    if (step % 40 == 0) run_housekeeping(codec, recode_all);
    if (step % 1000 == 999) settle(codec, recode_all);
  }
  EXPECT_GT(recoded, 1000);
  for (const Held& value : held) codec.release(value.coded);
  expect_nothing_held(codec);
}

}  // namespace
}  // namespace sardine::testing
