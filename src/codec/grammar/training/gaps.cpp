#include "codec/grammar/training/gaps.h"

#include <algorithm>
#include <numeric>

#include "base/ascii.h"
#include "base/utf8.h"
#include "codec/grammar/training/byte_counts.h"
#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kGapProbes = 200;
constexpr size_t kMaxCommonBytes = 4096;

// These join the words of a name or a sentence, more often than they divide fields.
bool is_weak_separator(char c) { return Bytes(" -._'/").find(c) != Bytes::npos; }

// Returns the thing that over half of the items give, if there is one. Otherwise it returns any of them. This is Boyer
// and Moore's vote.
template <class Projection>
auto majority(std::span<const Bytes> texts, Projection project) {
  auto leader = project(texts[0]);
  size_t lead = 0;
  for (const Bytes text : texts) {
    if (lead == 0) leader = project(text);
    lead = project(text) == leader ? lead + 1 : lead - 1;
  }
  return leader;
}

}  // namespace

GapReader::GapReader(const MarkedSample& sample, std::span<const Gap> gaps) : sample_(sample) {
  const size_t probes = std::min(gaps.size(), kGapProbes);
  texts_.reserve(probes);
  for (size_t i = 0; i < probes; ++i) texts_.push_back(gaps[i * gaps.size() / probes].text);
}

bool GapReader::may_be_fixed(const char* byte) const {
  while (sample_.mark(byte) == Mark::kJoined) --byte;
  return sample_.mark(byte) == Mark::kByte || (sample_.mark(byte) != Mark::kLongNumber && texts_.size() >= kEnough);
}

Bytes GapReader::common_end(Side side) const {
  // Returns the address of the byte that is `depth` bytes in from this side.
  const auto at = [side](Bytes text, size_t depth) {
    return side == Side::kFront ? &text[depth] : &text[text.size() - 1 - depth];
  };
  std::vector<Bytes> agreeing = texts_;
  Bytes common;
  for (size_t depth = 0; depth < kMaxCommonBytes; ++depth) {
    std::erase_if(agreeing, [&](Bytes text) { return text.size() <= depth; });
    if (!is_nearly_all(agreeing.size())) break;
    const char byte = majority(agreeing, [&](Bytes text) { return *at(text, depth); });
    std::erase_if(agreeing, [&](Bytes text) { return *at(text, depth) != byte; });
    if (!is_nearly_all(agreeing.size())) break;

    // Binary data beside a literal joins it by chance, so a cut need not be between atoms in all of the gaps.
    const auto is_clean = [&](Bytes text) {
      return sample_.mark(at(text, depth) + (side == Side::kFront ? 1 : 0)) != Mark::kJoined;
    };
    const auto clean = static_cast<size_t>(std::ranges::count_if(agreeing, is_clean));
    if (clean * 3 < agreeing.size() * 2) continue;
    const Bytes text = *std::ranges::find_if(agreeing, is_clean);
    if (!may_be_fixed(at(text, depth))) break;
    common = side == Side::kFront ? text.substr(0, depth + 1) : text.substr(text.size() - 1 - depth);
  }
  return common;
}

std::optional<Bytes> GapReader::whole() const {
  const Bytes text = majority(texts_, std::identity());
  if (text.size() > kMaxCommonBytes || !is_nearly_all(count([&](Bytes other) { return other == text; })))
    return std::nullopt;
  const auto is_fixed = [&](const char& byte) { return sample_.mark(&byte) == Mark::kJoined || may_be_fixed(&byte); };
  return std::ranges::all_of(text, is_fixed) ? std::optional(text) : std::nullopt;
}

uint32_t GapReader::usual_size() const {
  const size_t size = majority(texts_, std::size<Bytes>);
  return is_nearly_all(count([&](Bytes text) { return text.size() == size; })) ? static_cast<uint32_t>(size)
                                                                               : Graph::kVaries;
}

bool GapReader::is_enum() const {
  constexpr size_t kLeastSightingsEach = 3;
  Tally<> distinct;
  for (const Bytes text : texts_) ++distinct[hash_padded(text)];
  return distinct.size() * kLeastSightingsEach <= texts_.size();
}

bool GapReader::starts_with_length() const {
  if (usual_size() != Graph::kVaries) return false;
  const auto excess = [](Bytes text) { return text.empty() ? SIZE_MAX / 2 : text.size() - byte_at(text, 0); };
  const size_t usual_excess = majority(texts_, excess);
  return is_nearly_all(count([&](Bytes text) {
    constexpr size_t kTextBytesToSee = 3;
    const bool leads_text = text.size() > kTextBytesToSee && sample_.mark(&text[1]) == Mark::kWord &&
                            !is_text(text.substr(0, 1)) && is_text(text.substr(1, kTextBytesToSee));
    return !text.empty() && (excess(text) == usual_excess || leads_text);
  }));
}

std::optional<char> GapReader::tag() const {
  constexpr size_t kLeastShareOneIn = 10;
  if (usual_size() != Graph::kVaries) return std::nullopt;
  ByteCounts firsts;
  ByteCounts clean_firsts;
  for (const Bytes text : texts_) {
    if (text.size() < 2 || is_digit(text[0])) continue;
    firsts.add(text[0]);
    if (sample_.mark(&text[1]) != Mark::kJoined) clean_firsts.add(text[0]);
  }
  const char byte = clean_firsts.commonest();
  const bool is_tag = clean_firsts[byte] >= std::max(kEnough, texts_.size() / kLeastShareOneIn) &&
                      clean_firsts[byte] * 3 >= firsts[byte] * 2;
  return is_tag ? std::optional(byte) : std::nullopt;
}

bool GapReader::is_binary() const { return 2 * count(is_text) < texts_.size(); }

std::optional<std::pair<size_t, char>> GapReader::fixed_place() const {
  constexpr size_t kMaxPlace = 64;
  if (usual_size() <= sizeof(uint64_t) || !is_binary()) return std::nullopt;
  for (size_t place = 1; place < kMaxPlace; ++place) {
    const auto byte_there = [&](Bytes text) { return place < text.size() ? int{byte_at(text, place)} : -1; };
    const int byte = majority(texts_, byte_there);
    if (byte < 0) continue;
    if (is_nearly_all(count([&](Bytes text) { return byte_there(text) == byte; })))
      return std::pair(place, static_cast<char>(byte));
  }
  return std::nullopt;
}

bool GapReader::is_prose() const {
  constexpr size_t kMostOthersOneIn = 4;
  const auto is_other = [&](const char& byte) {
    const Mark mark = sample_.mark(&byte);
    return mark == Mark::kByte ? !is_weak_separator(byte) : is_digit(byte);
  };
  return count([&](Bytes text) { return std::ranges::any_of(text, is_other); }) * kMostOthersOneIn < texts_.size();
}

size_t GapReader::find_separator(const MarkedSample& sample, Bytes text, char byte) {
  size_t at = text.find(byte);
  while (at != Bytes::npos && sample.mark(&text[at]) != Mark::kByte) at = text.find(byte, at + 1);
  return at;
}

std::optional<GapReader::Separator> GapReader::separator() const {
  constexpr size_t kMaxParts = 32;
  if (is_prose() || (is_binary() && usual_size() != Graph::kVaries)) return std::nullopt;
  // This says how many gaps have each byte so many times.
  std::vector<std::array<uint16_t, kMaxParts>> gaps_with(256);
  size_t bytes = 0;
  size_t digits = 0;
  for (const Bytes text : texts_) {
    std::array<uint8_t, 256> counts{};
    for (const char& byte : text) {
      uint8_t& count = counts[static_cast<uint8_t>(byte)];
      if (sample_.mark(&byte) == Mark::kByte && count + 1U < kMaxParts) ++count;
      digits += is_digit(byte) ? 1 : 0;
    }
    for (const char byte : text) {
      uint8_t& count = counts[static_cast<uint8_t>(byte)];
      if (count > 0) ++gaps_with[static_cast<uint8_t>(byte)][count];
      count = 0;
    }
    bytes += text.size();
  }

  // A steady separator beats a loop's, a strong one a weak one, and then the one that makes the fewest parts wins.
  std::optional<Separator> best;
  std::tuple<bool, bool, size_t> best_rank;
  for (size_t byte = 0; byte < gaps_with.size(); ++byte) {
    const auto& counts = gaps_with[byte];
    const auto usual = static_cast<size_t>(std::ranges::max_element(counts) - counts.begin());
    const size_t having = std::accumulate(counts.begin(), counts.end(), size_t{0});
    const bool is_steady = usual + 1 < kMaxParts && size_t{counts[usual]} * 4 >= texts_.size() * 3;
    // Tokens do well enough on a list of words, but not on a list of numbers.
    const bool is_loop =
        3 * digits > bytes && having * 4 >= texts_.size() && (having > counts[usual] || usual + 1 == kMaxParts);
    const auto rank =
        std::tuple(is_steady, !is_weak_separator(static_cast<char>(byte)), is_steady ? kMaxParts - usual : having);
    // A weak separator divides fields only where there are numbers, as in a line of a log.
    if (is_weak_separator(static_cast<char>(byte)) && digits * 4 < texts_.size()) continue;
    if ((is_steady || is_loop) && (!best || rank > best_rank)) {
      best = {static_cast<char>(byte), !is_steady};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace sardine::grammar
