#include "codec/grammar/codings/nested.h"

#include <algorithm>

#include "codec/grammar/base64.h"
#include "codec/grammar/training/byte_counts.h"

namespace sardine::grammar {
namespace {

constexpr size_t kBase64Probes = 64;
constexpr size_t kMinTextBytes = 24;

class Nested final : public Coding {
 public:
  Nested(Base64 spelling, std::unique_ptr<Grammar> grammar) : spelling_(spelling), grammar_(std::move(grammar)) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    Scratch inner;
    if (text.size() < kMinTextBytes || !spelling_.parse(text, inner)) return false;
    encoder.choose(0);
    inner.room(kPadding);
    grammar_->write(inner.view(), encoder.sources.outside(), encoder.code);
    return true;
  }
  Cursor decode(size_t /*symbol*/, Cursor at, Decoder& decoder) const override {
    Scratch inner;
    const BitReader end = grammar_->read(at.bits, decoder.choices, decoder.sources.outside(), inner);
    std::memset(inner.room(kPadding), 0, kPadding);
    return {end, spelling_.print(inner.view(), decoder.reserve(at.to, 2 * inner.size()))};
  }

  Bytes name() const override { return "base64"; }
  size_t memory_bytes() const override { return sizeof *this + grammar_->memory_bytes(); }

 private:
  Base64 spelling_;
  std::unique_ptr<Grammar> grammar_;
};

// Returns the spelling that the most values have, if most have it and what they stand for is not random.
std::optional<Base64> spelling_of(const Occurrences& probes) {
  // Hex and words are valid base64 too, but of bytes that have at least this much information.
  constexpr double kMaxBitsPerByte = 6.3;
  std::optional<Base64> best;
  size_t best_count = probes.size() / 2;
  for (const Base64 spelling : {Base64{true, false}, {false, true}, {true, true}, {false, false}}) {
    ByteCounts counts;
    size_t count = 0;
    for (const Occurrence& probe : probes) {
      Scratch inner;
      if (probe.text.size() < kMinTextBytes || !spelling.parse(probe.text, inner)) continue;
      counts.add(inner.view());
      ++count;
    }
    if (count > best_count && counts.entropy() < kMaxBitsPerByte) {
      best = spelling;
      best_count = count;
    }
  }
  return best;
}

}  // namespace

const Grammar* train_nested(Occurrences& values, const ParsedSample& sample, NestedTrainer train, Field::Plan& plan) {
  const std::optional<Base64> spelling = spelling_of(spread(values, kBase64Probes));
  if (!spelling) return nullptr;
  Buffer texts;
  std::vector<Example> examples;
  Occurrences others;
  size_t outer_bytes = 0;
  for (const Occurrence& value : values) {
    Scratch inner;
    if (value.text.size() >= kMinTextBytes && spelling->parse(value.text, inner)) {
      examples.push_back(sample.example(value.example));
      texts.append_sized(inner.view());
      outer_bytes += value.text.size();
    } else {
      others.push_back(value);
    }
  }
  texts.room(kPadding);
  ByteReader reader(texts.view());
  for (Example& example : examples) example.text = reader.sized();
  std::unique_ptr<Grammar> grammar = train(examples);
  if (!grammar) return nullptr;

  // The grammar must beat four bits a character, which is what hex takes without it.
  const std::vector<Example> probes = spread(examples, kBase64Probes);
  CodeWriter code;
  for (const Example& probe : probes) grammar->write(probe.text, {probe.key, probe.sibling}, code);
  if (code.bit_count() * examples.size() > 4 * outer_bytes * probes.size()) return nullptr;

  const Grammar* nested = grammar.get();
  plan.codings.push_back(
      {make_model_part<Nested>(*spelling, std::move(grammar)), {static_cast<uint32_t>(examples.size())}});
  values = std::move(others);
  return nested;
}

}  // namespace sardine::grammar
