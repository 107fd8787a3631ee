#include "codec/grammar/codings/characters.h"

#include <algorithm>
#include <map>

#include "base/utf8.h"
#include "codec/grammar/alphabet.h"
#include "codec/grammar/training/bits_of.h"
#include "codec/grammar/training/byte_counts.h"
#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kCharacterProbes = 1024;
constexpr size_t kMinValues = 6;
constexpr size_t kMaxPlaces = 256;

// Codes text of any size from one alphabet.
class Characters final : public Coding {
 public:
  explicit Characters(const ByteSet& members) : alphabet_(members) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    const CodeWriter::Mark start = encoder.code.mark();
    encoder.choose(0);
    encoder.code.put_gamma((text.size() - 1) >> kPlainSizeBits);
    encoder.code.put((text.size() - 1) & low_mask(kPlainSizeBits), kPlainSizeBits);
    BitWriter bits = encoder.code.borrow(text.size());
    const bool fits = alphabet_.put(text, bits);
    encoder.code.commit(bits);
    if (!fits) encoder.code.rewind(start);
    return fits;
  }
  Cursor decode(size_t /*symbol*/, Cursor at, Decoder& decoder) const override {
    size_t size = 1 + (at.bits.get_gamma() << kPlainSizeBits);
    size += at.bits.get(kPlainSizeBits);
    return alphabet_.print(size, {at.bits, decoder.reserve(at.to, size)});
  }

  Bytes name() const override { return alphabet_.members().all() ? "raw" : "random"; }
  size_t memory_bytes() const override { return alphabet_.memory_bytes(); }

 private:
  static constexpr unsigned kPlainSizeBits = 3;

  Alphabet alphabet_;
};

// Codes text of one size, which has an alphabet for each place.
class Places final : public Coding {
 public:
  explicit Places(std::span<const ByteSet> places) : size_(places.size()) {
    std::vector<Run> runs;
    std::vector<Alphabet> alphabets;
    for (const ByteSet& members : places) {
      const bool follows_fixed = !runs.empty() && runs.back().fixed_size > 0;
      if (members.count() == 1) {
        if (runs.empty() || runs.back().fixed_size == sizeof(uint64_t)) runs.emplace_back();
        runs.back().fixed |= uint64_t{lowest_of(members)} << (8 * runs.back().fixed_size);
        ++runs.back().fixed_size;
        runs.back().fixed_mask = byte_mask(runs.back().fixed_size);
        continue;
      }
      const uint16_t alphabet = index_of(members, alphabets);
      if (runs.empty() || follows_fixed || runs.back().alphabet != alphabet) runs.push_back({.alphabet = alphabet});
      ++runs.back().size;
    }
    runs_ = to_model_vector(runs);
    alphabets_ = to_model_vector(alphabets);
  }

  bool encode(Bytes text, Encoder& encoder) const override {
    if (text.size() != size_) return false;
    const CodeWriter::Mark start = encoder.code.mark();
    encoder.choose(0);
    BitWriter bits = encoder.code.borrow(size_);
    const char* at = text.data();
    for (const Run& run : runs_) {
      if ((load<uint64_t>(at + run.size) & run.fixed_mask) != run.fixed ||
          (run.size > 0 && !alphabets_[run.alphabet].put({at, run.size}, bits))) {
        encoder.code.rewind(start);
        return false;
      }
      at += run.size + run.fixed_size;
    }
    encoder.code.commit(bits);
    return true;
  }
  Cursor decode(size_t /*symbol*/, Cursor at, Decoder& /*decoder*/) const override {
    static_assert(kMaxPlaces <= Decoder::kFieldRoom);
    for (const Run& run : runs_) {
      if (run.size > 0) at = alphabets_[run.alphabet].print(run.size, at);
      store(at.to, run.fixed);
      at.to += run.fixed_size;
    }
    return at;
  }

  Bytes name() const override { return "random"; }
  size_t memory_bytes() const override {
    return sizeof *this + runs_.size() * sizeof(Run) + alphabets_.size() * sizeof(Alphabet);
  }

 private:
  // Describes characters from one alphabet, and up to eight fixed ones after them.
  struct Run {
    uint64_t fixed = 0;
    uint64_t fixed_mask = 0;
    uint16_t alphabet = 0;
    uint16_t size = 0;
    uint16_t fixed_size = 0;
  };

  static uint8_t lowest_of(const ByteSet& members) {
    uint8_t byte = 0;
    while (!members[byte]) ++byte;
    return byte;
  }
  // Returns the index of the alphabet with these members, which it adds if it is new.
  static uint16_t index_of(const ByteSet& members, std::vector<Alphabet>& alphabets) {
    const auto index =
        static_cast<size_t>(std::ranges::find(alphabets, members, &Alphabet::members) - alphabets.begin());
    if (index == alphabets.size()) alphabets.emplace_back(members);
    return static_cast<uint16_t>(index);
  }

  size_t size_;
  ModelVector<Run> runs_;
  ModelVector<Alphabet> alphabets_;
};

// Returns the bytes that were seen. If there may be more, it adds the rest of each class of character that was seen.
ByteSet likely_alphabet(const ByteCounts& counts) {
  const ByteSet seen = counts.members();
  if (counts.is_complete()) return seen;
  const auto range = [](size_t first, size_t last) { return ~ByteSet() >> (255 - last + first) << first; };
  if ((seen & ~range(' ', '~')).any()) return ~ByteSet();
  ByteSet alphabet = seen;
  for (const auto& [first, last, end] :
       {std::tuple('0', '9', '9'), std::tuple('a', 'f', 'z'), std::tuple('A', 'F', 'Z')}) {
    if ((seen & range(first, end)).any()) alphabet |= range(first, last);
    if ((seen & range(first, end) & ~range(first, last)).any()) alphabet |= range(first, end);
  }
  return alphabet;
}

// Returns whether the bytes are spread so evenly over their alphabet that tokens would gain nothing.
bool is_even(const ByteCounts& counts) {
  constexpr double kLeastShareOfBits = 0.94;
  return counts.total() == 0 ||
         counts.entropy() >= kLeastShareOfBits * bits_of(static_cast<double>(likely_alphabet(counts).count()));
}

// Returns whether the text is made of words that recur. Tokens then suit it, however evenly its letters are spread.
bool has_recurring_words(const Occurrences& probes) {
  constexpr size_t kProbedBytes = 256;
  constexpr size_t kMinWordBytes = 4;
  Tally<uint32_t> tally;
  size_t bytes = 0;
  size_t repeated_bytes = 0;
  for (const Occurrence& probe : probes) {
    Bytes rest = probe.text.substr(0, kProbedBytes);
    bytes += rest.size();
    for (size_t size = rest.find(' '); size != Bytes::npos; size = rest.find(' ')) {
      if (size >= kMinWordBytes && ++tally[hash_padded(rest.substr(0, size))] > 1) repeated_bytes += size;
      rest.remove_prefix(size + 1);
    }
  }
  return 4 * repeated_bytes > bytes;
}

// Holds the alphabet of each place in values of one size.
struct Shape {
  Shape(const Occurrences& values, size_t size) {
    std::vector<ByteCounts> counts(size);
    for (const Occurrence& value : values) {
      for (size_t at = 0; at < size && value.text.size() == size; ++at) counts[at].add(value.text[at]);
    }
    ByteSet varying;
    for (const ByteCounts& place : counts) {
      places.push_back(place.members());
      if (places.back().count() > 1) varying |= places.back();
    }
    // Most places share one alphabet, which they show better together. A clearly smaller one stays apart.
    const auto shares = [&](size_t at) {
      return !counts[at].is_complete() || 4 * places[at].count() > 3 * varying.count();
    };
    for (size_t at = 0; at < size; ++at) {
      if (shares(at)) shared.add(counts[at]);
    }
    const ByteSet alphabet = likely_alphabet(shared);
    for (size_t at = 0; at < size; ++at) {
      if (shares(at)) places[at] = alphabet;
    }
  }

  std::vector<ByteSet> places;
  ByteCounts shared;
};

// Returns the few sizes that nearly all the values have, the commonest first, or none if their sizes vary more.
std::vector<size_t> common_sizes(const Occurrences& values, size_t most) {
  std::map<size_t, size_t> counts;
  for (const Occurrence& value : values) ++counts[value.text.size()];
  std::vector<size_t> sizes;
  for (size_t covered = 0; covered * 10 < values.size() * 9;) {
    const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (sizes.size() == most) return {};
    sizes.push_back(commonest->first);
    covered += commonest->second;
    counts.erase(commonest);
  }
  return sizes;
}

// Adds the coding, with a weight for the values that `fits` accepts, and removes those.
template <class Fits>
void take(std::shared_ptr<const Coding> coding, Fits fits, Occurrences& values, Field::Plan& plan) {
  const size_t taken = std::erase_if(values, [&](const Occurrence& value) { return fits(value.text); });
  plan.codings.push_back({std::move(coding), {static_cast<uint32_t>(taken)}});
}

}  // namespace

std::shared_ptr<const Coding> raw_bytes() {
  static const auto coding = std::make_shared<const Characters>(~ByteSet());
  return coding;
}

size_t usual_size(const Occurrences& values) {
  const std::vector<size_t> sizes = common_sizes(values, 1);
  return sizes.empty() ? 0 : sizes[0];
}

size_t bits_by_places(const Occurrences& values, size_t size) {
  size_t bits = 0;
  for (const ByteSet& place : Shape(values, size).places) bits += std::bit_width(place.count() - 1);
  return bits;
}

void train_characters(Occurrences& values, Field::Plan& plan) {
  constexpr size_t kMaxSizes = 3;
  constexpr size_t kMinRandomBytes = 8;
  const Occurrences probes = spread(values, kCharacterProbes);
  // Each place of a word in another script has a small, even alphabet, but its characters are far from random.
  const auto is_other_script = [](const Occurrence& probe) {
    return std::ranges::any_of(probe.text, [](char c) { return static_cast<uint8_t>(c) >= 0x80; }) &&
           is_text(probe.text);
  };
  if (probes.size() < kMinValues ||
      2 * static_cast<size_t>(std::ranges::count_if(probes, is_other_script)) > probes.size()) {
    return;
  }

  if (has_recurring_words(probes)) return;

  bool has_places = false;
  for (const size_t size : common_sizes(probes, kMaxSizes)) {
    if (size > kMaxPlaces) continue;
    const Shape shape(probes, size);
    if (!is_even(shape.shared)) continue;
    const auto fits = [&](Bytes text) {
      return std::ranges::equal(text, shape.places,
                                [](char c, const ByteSet& place) { return place[static_cast<uint8_t>(c)]; });
    };
    take(make_model_part<Places>(shape.places), fits, values, plan);
    has_places = true;
  }

  // This also catches the values whose places have moved on, as the first characters of a ULID do with time.
  ByteCounts counts;
  for (const Occurrence& probe : probes) counts.add(probe.text.substr(0, kMaxPlaces));
  if (!has_places && (counts.total() < kMinRandomBytes * probes.size() || !is_even(counts))) return;
  const ByteSet alphabet = likely_alphabet(counts);
  const auto fits = [&](Bytes text) {
    return std::ranges::all_of(text, [&](char c) { return alphabet[static_cast<uint8_t>(c)]; });
  };
  take(make_model_part<Characters>(alphabet), fits, values, plan);
}

}  // namespace sardine::grammar
