// The frequent values become enum values, and a grammar is trained on the rest.
#include "codec/rows/column_trainer.h"

#include <algorithm>

#include "codec/grammar/training/grammar_trainer.h"
#include "codec/grammar/training/parsed_sample.h"
#include "codec/grammar/training/tally.h"

namespace sardine {
namespace {

constexpr size_t kMinRepeats = 3;
// An enum value must save this much in all, and be at least one in so many values.
constexpr double kMinSavedBytes = 32;
constexpr size_t kRarestEnumOneIn = 1000;
constexpr size_t kLayoutProbes = 400;

// Returns at most `limit` values that repeat enough to be enum values, and removes their occurrences from `values`.
std::vector<Bytes> take_enum_values(std::vector<Example>& values, double scale, size_t limit) {
  struct Seen {
    // A grammar would save about half, and give the empty string no header of its own.
    size_t saved() const { return count * (text.size() / 2 + 1); }

    Bytes text;
    size_t count = 0;
    bool is_chosen = false;
  };
  grammar::Tally<Seen> tally;
  const auto seen_of = [&](Bytes text) -> Seen& { return tally[std::hash<Bytes>()(text)]; };
  for (const Example& value : values) {
    Seen& seen = seen_of(value.text);
    seen.text = value.text;
    ++seen.count;
  }
  std::vector<Seen*> frequent;
  tally.for_each([&](Seen& seen) {
    if (seen.count >= kMinRepeats && seen.count * kRarestEnumOneIn >= values.size() &&
        scale * static_cast<double>(seen.saved()) >= kMinSavedBytes + static_cast<double>(seen.text.size())) {
      frequent.push_back(&seen);
    }
  });
  std::ranges::sort(frequent, std::greater(), &Seen::saved);
  frequent.resize(std::min(frequent.size(), limit));
  std::vector<Bytes> chosen;
  chosen.reserve(frequent.size());
  for (Seen* seen : frequent) {
    seen->is_chosen = true;
    chosen.push_back(seen->text);
  }
  if (!chosen.empty()) std::erase_if(values, [&](const Example& value) { return seen_of(value.text).is_chosen; });
  return chosen;
}

// Returns the use of this many headers that makes the payloads smallest.
Column::Layout choose_layout(const Grammar& model, const std::vector<Example>& values, size_t headers) {
  std::vector<size_t> code_bits;
  for (const Example& value : grammar::spread(values, kLayoutProbes)) {
    Scratch space;
    grammar::CodeWriter code;
    model.write(grammar::pad(value.text, space), {value.key, value.sibling}, code);
    code_bits.push_back(code.bit_count());
  }
  std::ranges::sort(code_bits);

  Column::Layout best;
  size_t best_bytes = SIZE_MAX;
  for (unsigned bits = 0; bits < 8 && headers >> bits > 0; ++bits) {
    const auto payload_size = [&](size_t count) { return (count - std::min<size_t>(count, bits) + 7) / 8; };
    // The usual sizes start at the smallest, or at one of the sample's first deciles.
    for (size_t decile = 0; decile < 5; ++decile) {
      const size_t min_size = std::min(payload_size(code_bits[decile * code_bits.size() / 10]), Column::kMaxUsualSize);
      const size_t size_count = std::min(headers >> bits, Column::kMaxUsualSize + 1 - min_size);
      size_t bytes = 0;
      for (const size_t count : code_bits) {
        const size_t size = payload_size(count);
        bytes += size < min_size + size_count ? std::max(size, min_size) : size + 2;
      }
      if (bytes < best_bytes) {
        best = {bits, min_size, size_count};
        best_bytes = bytes;
      }
    }
  }
  return best;
}

}  // namespace

Column train_column(Bytes name, std::vector<Example> values, double scale, size_t max_headers, UseTokens use_tokens) {
  std::erase_if(values, [](const Example& value) { return value.text.size() > Column::kMaxText; });
  const std::vector<Bytes> enum_values = take_enum_values(values, scale, max_headers / 2);
  std::unique_ptr<Grammar> grammar = train_grammar(values, scale, use_tokens);
  const Column::Layout layout =
      grammar ? choose_layout(*grammar, values, max_headers - enum_values.size() - 1) : Column::Layout();
  return {name, enum_values, std::move(grammar), layout};
}

}  // namespace sardine
