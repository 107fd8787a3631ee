#include "codec/grammar/codings/constants.h"

#include <algorithm>

#include "codec/grammar/text_index.h"
#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kMaxConstants = 4096;
constexpr double kBytesPerConstant = 16;  // Without its text.

class Constants final : public Coding {
 public:
  explicit Constants(std::span<const Bytes> texts) : texts_(texts) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    const std::optional<size_t> symbol = texts_.find(text);
    if (symbol) encoder.choose(*symbol);
    return symbol.has_value();
  }
  Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const override {
    const Bytes text = texts_[symbol];
    return {at.bits, copy_padded(decoder.reserve(at.to, text.size()), text)};
  }

  Bytes name() const override { return "enum"; }
  size_t memory_bytes() const override { return sizeof *this + texts_.memory_bytes(); }

 private:
  TextIndex texts_;
};

struct Seen {
  // Returns the bytes that a symbol would save in the whole data, given that other codings save about two thirds. One
  // sighting is left out, since every text in a sample was lucky to be drawn.
  double saved_bytes(double scale) const {
    const auto size = static_cast<double>(text.size());
    return (count - 1) * scale * (size / 3 + 0.5) - size - kBytesPerConstant;
  }

  Bytes text;
  uint32_t count = 0;
  bool is_chosen = false;
};

}  // namespace

void train_constants(Occurrences& values, double scale, Field::Plan& plan) {
  Tally<Seen> tally;
  for (const Occurrence& value : values) {
    Seen& seen = tally[hash_padded(value.text)];
    seen.text = value.text;
    ++seen.count;
  }
  std::vector<Seen*> chosen;
  tally.for_each([&](Seen& seen) {
    if (seen.saved_bytes(scale) > 0) chosen.push_back(&seen);
  });
  if (chosen.empty()) return;
  std::ranges::sort(chosen, std::greater(), [&](const Seen* seen) { return seen->saved_bytes(scale); });
  chosen.resize(std::min(chosen.size(), kMaxConstants));

  std::vector<Bytes> texts;
  std::vector<uint32_t> weights;
  for (Seen* seen : chosen) {
    seen->is_chosen = true;
    texts.push_back(seen->text);
    weights.push_back(seen->count);
  }
  plan.codings.push_back({make_model_part<Constants>(texts), std::move(weights)});
  std::erase_if(values, [&](const Occurrence& value) { return tally[hash_padded(value.text)].is_chosen; });
}

}  // namespace sardine::grammar
