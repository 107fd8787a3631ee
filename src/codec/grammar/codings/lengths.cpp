#include "codec/grammar/codings/lengths.h"

#include <algorithm>
#include <map>

namespace sardine::grammar {
namespace {

using Kind = NumberFormat::Kind;

constexpr size_t kMaxLengthBytes = 8;
constexpr size_t kMaxRules = 4;
constexpr size_t kLengthProbes = 48;
// MessagePack adds 160 to a length, and literals lie between a length and what it measures.
constexpr int64_t kMaxExcess = 1024;

// Returns the size of the text that the length would measure, or nothing if the value ends too soon.
std::optional<size_t> measured_size(uint8_t steps_ahead, std::span<const Graph::Step> steps, size_t step,
                                    size_t value_size) {
  if (steps_ahead == Length::kToTheEnd) return value_size - steps[step].end;
  if (step + steps_ahead >= steps.size()) return std::nullopt;
  return steps[step + steps_ahead].end - steps[step].end;
}

bool holds(const Length& length, Bytes text, std::span<const Graph::Step> steps, size_t step, size_t value_size) {
  const std::optional<size_t> size = measured_size(length.steps_ahead, steps, step, value_size);
  return size && text.size() <= kMaxLengthBytes &&
         length.format.parse_padded(text) == *size - static_cast<uint64_t>(length.excess);
}

// Has a symbol for each size that the number's own text can have, since the decoder must leave room for it.
class Lengths final : public Coding {
 public:
  explicit Lengths(const Length& length) : length_(length) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    if (!holds(length_, text, encoder.steps, static_cast<size_t>(encoder.step - encoder.steps.data()),
               encoder.value.size()))
      return false;
    encoder.choose(text.size() - 1);
    return true;
  }
  Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const override {
    return {at.bits, decoder.defer(length_, symbol + 1, at.to)};
  }

  Bytes name() const override { return "length"; }
  size_t memory_bytes() const override { return sizeof *this; }

 private:
  Length length_;
};

// Returns the rule that holds for the most values, if it holds for too many different numbers to be chance.
std::optional<Length> best_rule(const Occurrences& probes, const ParsedSample& sample) {
  struct Votes {
    size_t count = 0;
    uint64_t numbers = 0;  // This has a bit for each number, modulo 64.
  };
  std::map<Length, Votes> votes;
  for (const auto& [text, example, step] : probes) {
    if (text.size() > kMaxLengthBytes) continue;
    const auto width = static_cast<uint8_t>(text.size());
    const size_t value_size = sample.example(example).text.size();
    for (const NumberFormat format :
         {NumberFormat{Kind::kDecimal}, {Kind::kLittleEndian, width}, {Kind::kBigEndian, width}}) {
      const std::optional<uint64_t> number = format.parse(text);
      if (!number || *number > value_size + kMaxExcess) continue;
      for (uint8_t ahead = 0; ahead <= Length::kMaxStepsAhead; ++ahead) {
        const std::optional<size_t> size = measured_size(ahead, sample.steps(example), step, value_size);
        if (!size) break;
        Votes& vote = votes[{format, ahead, static_cast<int32_t>(*size - *number)}];
        ++vote.count;
        vote.numbers |= uint64_t{1} << *number % 64;
      }
    }
  }
  constexpr int kLeastNumbers = 3;
  constexpr size_t kLeastShareOneIn = 3;
  std::erase_if(votes, [&](const auto& vote) {
    return std::popcount(vote.second.numbers) < kLeastNumbers || vote.second.count * kLeastShareOneIn < probes.size();
  });
  // Of equal rules, the one that looks least far ahead has the least that can change.
  const auto best = std::ranges::max_element(votes, {}, [](const auto& vote) {
    return std::pair(vote.second.count, static_cast<uint8_t>(-vote.first.steps_ahead));
  });
  return best == votes.end() ? std::nullopt : std::optional(best->first);
}

}  // namespace

bool train_lengths(Occurrences& values, const ParsedSample& sample, Field::Plan& plan) {
  size_t rules = 0;
  for (; rules < kMaxRules; ++rules) {
    const std::optional<Length> length = best_rule(spread(values, kLengthProbes), sample);
    if (!length) break;
    std::vector<uint32_t> weights(kMaxLengthBytes);
    std::erase_if(values, [&](const Occurrence& value) {
      const bool is_taken = holds(*length, value.text, sample.steps(value.example), value.step,
                                  sample.example(value.example).text.size());
      if (is_taken) ++weights[value.text.size() - 1];
      return is_taken;
    });
    plan.codings.push_back({make_model_part<Lengths>(*length), std::move(weights)});
  }
  return rules > 0;
}

}  // namespace sardine::grammar
