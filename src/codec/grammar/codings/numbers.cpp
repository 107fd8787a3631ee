#include "codec/grammar/codings/numbers.h"

#include <algorithm>
#include <map>

#include "base/utf8.h"
#include "codec/grammar/codings/characters.h"
#include "codec/grammar/training/bits_of.h"

namespace sardine::grammar {
namespace {

using Kind = NumberFormat::Kind;

constexpr size_t kMaxFormats = 12;
constexpr size_t kMaxBins = 256;
constexpr size_t kFormatProbes = 256;
constexpr size_t kMaxNumbersToBin = 4096;

// Stands for the numbers from `base` up that differ from it in at most `bits` bits.
struct Bin {
  uint64_t base;
  uint64_t mask;  // It has `bits` ones.
  unsigned bits;
};

// Differences are counted from the middle of the range, so that small ones of either sign are neighbours.
constexpr uint64_t kNoDifference = uint64_t{1} << 63;

std::optional<uint64_t> difference(std::optional<uint64_t> number, std::optional<uint64_t> earlier) {
  return number && earlier ? std::optional(*number - *earlier + kNoDifference) : std::nullopt;
}

// Has a symbol for each bin, and a last one for a far number, which is in none. That is coded by its distance from the
// highest bin, since ids and times grow.
template <bool IsDifference>
class Numbers final : public Coding {
 public:
  // The bins must be in rising order, and there must be one at least. Only a coding of differences has a source.
  Numbers(NumberFormat format, const std::vector<Bin>& bins, uint8_t source)
      : format_(format), source_(source), bins_(to_model_vector(bins)) {
    narrow_bins_ = static_cast<uint32_t>(
        std::ranges::find_if(bins_, [](const Bin& bin) { return bin.bits > kWindowBits; }) - bins_.begin());
  }

  bool encode(Bytes text, Encoder& encoder) const override {
    std::optional<uint64_t> number = format_.parse_padded(text);
    if constexpr (IsDifference)
      number = difference(number, format_.parse_padded(encoder.sources.get(source_, encoder.value.data())));
    if (!number) return false;
    const Bin* bin = bins_.data();
    for (size_t left = bins_.size(); left > 1; left -= left / 2) bin += bin[left / 2].base <= *number ? left / 2 : 0;
    if (const uint64_t offset = *number - bin->base; offset <= bin->mask) [[likely]] {
      encoder.choose(static_cast<size_t>(bin - bins_.data()));
      encoder.code.put_wide(offset, bin->bits);
    } else {
      encode_far(*number, encoder);
    }
    return true;
  }

  Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const override {
    const uint64_t origin =
        IsDifference ? format_.parse_padded(decoder.text_of(source_)).value_or(0) - kNoDifference : 0;
    if (symbol >= narrow_bins_) [[unlikely]] {
      return decode_wide(symbol, origin, at);
    }
    const Bin& bin = bins_[symbol];
    const uint64_t number = origin + bin.base + (at.bits.peek() & bin.mask);
    at.bits.skip(bin.bits);
    return {at.bits, format_.print(number, at.to)};
  }

  Bytes name() const override {
    if (IsDifference) return "difference";
    if (format_.kind == Kind::kIpv4) return "address";
    return format_.kind == Kind::kDate || format_.kind == Kind::kTime || format_.kind == Kind::kDateTime ? "time"
                                                                                                         : "number";
  }
  size_t memory_bytes() const override { return sizeof *this + bins_.size() * sizeof(Bin); }

 private:
  static constexpr unsigned kWidthBits = 6;

  void encode_far(uint64_t number, Encoder& encoder) const {
    const uint64_t distance = zigzag(static_cast<int64_t>(number - bins_.back().base));
    const auto bits = static_cast<unsigned>(std::bit_width(distance | 1));
    encoder.choose(bins_.size());
    encoder.code.put(bits - 1, kWidthBits);
    encoder.code.put_wide(distance, bits);
  }
  [[gnu::noinline]] Cursor decode_wide(size_t symbol, uint64_t origin, Cursor at) const {
    uint64_t number = 0;
    if (symbol < bins_.size()) {
      number = bins_[symbol].base + at.bits.get_wide(bins_[symbol].bits);
    } else {
      const auto bits = static_cast<unsigned>(at.bits.get(kWidthBits) + 1);
      number = bins_.back().base + static_cast<uint64_t>(unzigzag(at.bits.get_wide(bits)));
    }
    return {at.bits, format_.print(origin + number, at.to)};
  }

  NumberFormat format_;
  uint8_t source_;
  uint32_t narrow_bins_;  // The bins before this one can be read with one load.
  ModelVector<Bin> bins_;
};

// Finds the bins that code a sample of numbers in the fewest bits, by halving ranges for as long as that pays.
class Binning {
 public:
  Binning(std::vector<uint64_t> numbers, double scale) : numbers_(std::move(numbers)) {
    // A bin must pay for its memory, and gain more than chance would give it.
    constexpr double kMemoryBits = 8 * 32;
    constexpr double kChanceBits = 16;
    std::ranges::sort(numbers_);
    for (bin_cost_ = kChanceBits + kMemoryBits / scale; groups_.empty() || groups_.size() > kMaxBins; bin_cost_ *= 2) {
      groups_.clear();
      bits_ = split(numbers_);
    }
  }
  Binning(const Binning&) = delete;
  Binning& operator=(const Binning&) = delete;

  double bits_each() const { return bits_ / static_cast<double>(numbers_.size()); }

  // Returns the coding. Its weights add up to about `count`.
  Field::WeightedCoding finish(NumberFormat format, size_t count, std::optional<uint8_t> source = {}) const {
    std::vector<Bin> bins;
    std::vector<uint32_t> weights;
    bins.reserve(groups_.size());
    uint64_t lowest_free = 0;
    uint32_t far_weight = 0;
    for (const Group group : groups_) {
      // A quarter of a bin's spare room goes below its numbers, and the rest above.
      const unsigned bits = bits_for(group);
      const uint64_t mask = bits == 64 ? UINT64_MAX : low_mask(bits);
      const uint64_t spare = mask - (group.back() - group.front());
      bins.push_back({group.front() - std::min(spare / 4, group.front() - lowest_free), mask, bits});
      weights.push_back(static_cast<uint32_t>(group.size() * count / numbers_.size()));
      lowest_free = group.back() + 1;
      far_weight += group.size() < kFewNumbers ? 1 : 0;
    }
    weights.push_back(far_weight +
                      static_cast<uint32_t>(!source && is_clock(format) ? count / kLaterTimesOneIn + 1 : 0));
    if (source) return {make_model_part<Numbers<true>>(format, bins, *source), std::move(weights)};
    return {make_model_part<Numbers<false>>(format, bins, Sources::kNone), std::move(weights)};
  }

 private:
  using Group = std::span<const uint64_t>;

  // A bin that was drawn around so few numbers is likely to miss their neighbours.
  static constexpr size_t kFewNumbers = 16;
  // This share of a clock's readings is expected to be later than all those in the sample.
  static constexpr size_t kLaterTimesOneIn = 16;

  static unsigned bits_for(Group group) { return static_cast<unsigned>(std::bit_width(group.back() - group.front())); }

  // Returns whether the numbers are large and close together, as recent times are.
  bool is_clock(NumberFormat format) const {
    constexpr uint64_t kLeastTime = 1'000'000'000;
    constexpr uint64_t kSpreadOneIn = 64;
    return format.kind != Kind::kIpv4 && numbers_.front() > kLeastTime &&
           numbers_.back() - numbers_.front() < numbers_.front() / kSpreadOneIn;
  }

  // Appends the best groups for these numbers, and returns their cost in bits.
  double split(Group group) {
    const auto count = static_cast<double>(group.size());
    const unsigned bits = bits_for(group);
    const double whole = count * (bits + bits_of(static_cast<double>(numbers_.size()) / count)) + bin_cost_;
    const size_t groups_before = groups_.size();
    if (bits > 0 && count * bits > bin_cost_) {
      const auto middle = std::ranges::lower_bound(group, group.front() + (uint64_t{1} << (bits - 1)));
      double halves = split({group.begin(), middle});
      halves += split({middle, group.end()});
      // A prefix code spends at least a bit on the first split, however uneven it is.
      const double least_gain = group.size() == numbers_.size() ? count / 2 : 0;
      if (halves + least_gain < whole) return halves;
    }
    groups_.resize(groups_before);
    groups_.push_back(group);
    return whole;
  }

  std::vector<uint64_t> numbers_;
  std::vector<Group> groups_;
  double bin_cost_ = 0;
  double bits_ = 0;
};

std::vector<uint64_t> numbers_in(const Occurrences& values, NumberFormat format) {
  std::vector<uint64_t> numbers;
  for (const Occurrence& value : values) {
    if (const auto number = format.parse_padded(value.text)) numbers.push_back(*number);
  }
  return numbers;
}

// Returns the written formats that are worth a coding, the commonest first.
std::vector<NumberFormat> written_formats(const Occurrences& probes) {
  // Fewer numbers than this are there by chance, as in short hex.
  constexpr size_t kLeastShareOneIn = 4;
  std::map<NumberFormat, size_t> counts;
  size_t total = 0;
  for (const Occurrence& probe : probes) {
    if (const auto format = NumberFormat::of(probe.text)) {
      ++counts[*format];
      ++total;
    }
  }
  std::vector<NumberFormat> formats;
  if (total * kLeastShareOneIn < probes.size()) return formats;
  formats.reserve(counts.size());
  for (const auto& [format, count] : counts) formats.push_back(format);
  std::ranges::sort(formats, std::greater(), [&](NumberFormat format) { return counts[format]; });
  formats.resize(std::min(formats.size(), kMaxFormats));
  return formats;
}

// Returns the byte order that suits the values, if they are binary numbers of one size.
std::optional<NumberFormat> binary_format(const Occurrences& probes, double scale) {
  const size_t size = usual_size(probes);
  const auto is_binary = [](const Occurrence& probe) { return !is_text(probe.text); };
  constexpr size_t kLeastBinaryOneIn = 10;
  if (size == 0 || size > sizeof(uint64_t) ||
      static_cast<size_t>(std::ranges::count_if(probes, is_binary)) * kLeastBinaryOneIn < probes.size()) {
    return std::nullopt;
  }
  const NumberFormat little = {Kind::kLittleEndian, static_cast<uint8_t>(size)};
  const NumberFormat big = {Kind::kBigEndian, static_cast<uint8_t>(size)};
  const double little_bits = Binning(numbers_in(probes, little), scale).bits_each();
  const double big_bits = Binning(numbers_in(probes, big), scale).bits_each();
  // Packed dates and the like do better a byte at a time.
  if (static_cast<double>(bits_by_places(probes, size)) + 1 < std::min(little_bits, big_bits)) return std::nullopt;
  return little_bits < big_bits ? little : big;
}

std::vector<NumberFormat> formats_of(const Occurrences& probes, double scale) {
  const std::optional<NumberFormat> binary = binary_format(probes, scale);
  return binary ? std::vector{*binary} : written_formats(probes);
}

}  // namespace

void train_differences(Occurrences& values, double scale, const ParsedSample& sample,
                       const std::vector<bool>& may_be_source, FunctionRef<Repeat(Echo)> adopt, Field::Plan& plan) {
  constexpr size_t kMinDifferences = 32;
  constexpr size_t kMaxStepsBack = 8;
  // A difference takes longer to decode, and choosing between it and the plain number takes a bit.
  constexpr double kMinSavedBits = 4;
  if (values.size() < kMinDifferences) return;
  const Occurrences probes = spread(values, kFormatProbes);
  const std::vector<NumberFormat> formats = formats_of(probes, scale);
  if (formats.empty()) return;
  const NumberFormat format = formats[0];
  const auto difference_at = [&](const Occurrence& value, const Echo& echo) {
    Repeat::Space space;
    return difference(format.parse_padded(value.text), format.parse(echo.text_at(value, sample, space)));
  };
  const auto differences_in = [&](const Occurrences& some, const Echo& echo) {
    std::vector<uint64_t> found;
    for (const Occurrence& value : some) {
      if (const auto number = difference_at(value, echo)) found.push_back(*number);
    }
    return found;
  };

  std::vector<bool> is_near(may_be_source.size());
  for (const Occurrence& probe : spread(probes, kMinDifferences)) {
    const auto before = sample.steps(probe.example).first(probe.step);
    for (const Graph::Step& step : before.last(std::min(before.size(), kMaxStepsBack)))
      is_near[step.node] = may_be_source[step.node];
  }
  const double plain_bits = Binning(numbers_in(probes, format), scale).bits_each();
  std::optional<Echo> best;
  double best_saved = kMinSavedBits * static_cast<double>(probes.size());
  for (size_t node = 0; node < is_near.size() && plain_bits > kMinSavedBits; ++node) {
    const Echo echo = {static_cast<Graph::NodeId>(node)};
    const std::vector<uint64_t> found = is_near[node] ? differences_in(probes, echo) : std::vector<uint64_t>();
    if (2 * found.size() < probes.size()) continue;
    if (const double saved = (plain_bits - Binning(found, scale).bits_each()) * static_cast<double>(found.size());
        saved > best_saved) {
      best = echo;
      best_saved = saved;
    }
  }
  if (!best) return;
  std::vector<uint64_t> binned = differences_in(spread(values, kMaxNumbersToBin), *best);
  if (binned.empty()) return;
  const Binning binning(std::move(binned), scale);
  const size_t taken =
      std::erase_if(values, [&](const Occurrence& value) { return difference_at(value, *best).has_value(); });
  plan.codings.push_back(binning.finish(format, taken, adopt(*best).source));
}

void train_numbers(Occurrences& values, double scale, Field::Plan& plan) {
  if (values.empty()) return;
  for (const NumberFormat format : formats_of(spread(values, kFormatProbes), scale)) {
    const std::vector<uint64_t> numbers = numbers_in(values, format);
    if (numbers.empty()) continue;
    std::vector<uint64_t> binned = spread(numbers, kMaxNumbersToBin);
    const double stands_for = scale * static_cast<double>(numbers.size()) / static_cast<double>(binned.size());
    plan.codings.push_back(Binning(std::move(binned), stands_for).finish(format, numbers.size()));
    if (numbers.size() == values.size()) values.clear();
    std::erase_if(values, [&](const Occurrence& value) { return format.parse_padded(value.text).has_value(); });
  }
}

}  // namespace sardine::grammar
