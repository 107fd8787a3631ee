// A few values propose repeats, by comparison with the key and the fields before them. The likeliest proposals are then
// tried on more values.
#include "codec/grammar/training/repeat_finder.h"

#include <algorithm>
#include <map>

#include "base/ascii.h"
#include "codec/grammar/codings/text.h"
#include "codec/grammar/training/bits_of.h"
#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kProposers = 16;
constexpr size_t kJudges = 128;
constexpr size_t kProposalsTried = 10;
constexpr size_t kMaxStepsBack = 48;
// Shorter text is found by chance too often to propose anything, unless it is found outside the value.
constexpr size_t kMinProposingBytes = 2;

using Proposals = std::map<Echo, size_t>;

bool is_boundary(char c) { return !is_alphanumeric(c) && static_cast<uint8_t>(c) < 0x80; }

// Returns the text's letters and digits in lower case. Every spelling of a text has the same.
Bytes squashed(Bytes text, Repeat::Space& space) {
  return Repeat{.spelling = Spelling::kSquashed}.text_from(text, space);
}

// Proposes each spelling of this part of the source that `fits` accepts.
template <class Fits>
void propose_spellings(Echo echo, Bytes source, Fits fits, Proposals& proposals) {
  for (size_t spelling = 0; spelling < kSpellings; ++spelling) {
    Repeat::Space space;
    echo.repeat.spelling = static_cast<Spelling>(spelling);
    if (fits(echo.repeat.text_from(source, space))) ++proposals[echo];
  }
}

// Proposes the ways in which the text is a part of the source.
void propose_whole(Bytes text, Graph::NodeId node, Bytes source, Proposals& proposals) {
  const auto fits = [&](Bytes repeated) { return repeated == text; };
  propose_spellings({node}, source, fits, proposals);
  const auto found = std::ranges::search(source, text, {}, to_lower, to_lower);
  if (found.empty() || found.size() == source.size()) return;
  const auto start = static_cast<size_t>(found.begin() - source.begin());
  if (found.end() != source.end() && !is_boundary(*found.end())) return;
  const int16_t until = found.end() == source.end() ? Repeat::kNoByte : int16_t{static_cast<uint8_t>(*found.end())};
  propose_spellings({node, {.skipped = static_cast<uint16_t>(start), .until = until}}, source, fits, proposals);
  if (start > 0)
    propose_spellings({node, {.after_last = byte_at(source, start - 1), .until = until}}, source, fits, proposals);
}

// Proposes the ways in which the source, or its first or last word, is a part of the text.
void propose_inside(Bytes text, Bytes plain_text, Graph::NodeId node, Bytes source, Proposals& proposals) {
  const auto propose = [&](Repeat part) {
    Repeat::Space space;
    const Bytes plain_part = squashed(part.part_of(source), space);
    if (plain_part.size() < kMinInnerRepeatBytes || plain_text.find(plain_part) == Bytes::npos) return;
    propose_spellings(
        {node, part}, source, [&](Bytes repeated) { return text.find(repeated) != Bytes::npos; }, proposals);
  };
  propose({});
  const auto first = std::ranges::find_if(source, is_boundary);
  if (first == source.end()) return;
  propose({.until = static_cast<uint8_t>(*first)});
  propose({.after_last = static_cast<uint8_t>(*first)});
  const char last = *std::find_if(source.rbegin(), source.rend(), is_boundary);
  if (last != *first) propose({.after_last = static_cast<uint8_t>(last)});
}

void propose(const Occurrence& value, Extent extent, const ParsedSample& sample, const std::vector<bool>& may_be_source,
             Proposals& proposals) {
  Repeat::Space text_space;
  const Bytes plain_text = squashed(value.text.substr(0, Repeat::kMaxSourceBytes), text_space);
  const auto compare_with = [&](Graph::NodeId node, Bytes source) {
    if (source.size() > Repeat::kMaxSourceBytes) return;
    if (extent == Extent::kInside) return propose_inside(value.text, plain_text, node, source, proposals);
    Repeat::Space space;
    if (source.size() >= value.text.size() && squashed(source, space).find(plain_text) != Bytes::npos) {
      propose_whole(value.text, node, source, proposals);
    }
  };
  compare_with(Echo::kKey, sample.example(value.example).key);
  compare_with(Echo::kSibling, sample.example(value.example).sibling);
  if (value.text.size() < kMinProposingBytes) return;
  const auto steps = sample.steps(value.example);
  for (size_t step = value.step - std::min<size_t>(value.step, kMaxStepsBack); step < value.step; ++step) {
    if (may_be_source[steps[step].node] && steps[step].end - steps[step].begin >= kMinProposingBytes) {
      compare_with(steps[step].node, sample.text_of(value.example, steps[step]));
    }
  }
}

// Returns about how many bits the repeat would save on each of the values.
double saved_bits(const Echo& echo, Extent extent, const Occurrences& values, const ParsedSample& sample) {
  constexpr double kBitsPerByte = 3.3;
  // Text that is split around a repeat has two counts of tokens, and worse tokens at the steps.
  constexpr double kBitsToFrame = 8;
  Tally<> counts;
  for (const Occurrence& value : values) ++counts[hash_padded(value.text)];
  const auto total = static_cast<double>(values.size());
  double bits = 0;
  double matches = 0;
  for (const Occurrence& value : values) {
    Repeat::Space space;
    const Bytes repeated = echo.text_at(value, sample, space);
    const double as_text = kBitsPerByte * static_cast<double>(repeated.size());
    if (extent == Extent::kWhole && repeated == value.text) {
      const uint32_t count = counts[hash_padded(value.text)];
      bits += count > 1 ? bits_of(total / count) : std::max(as_text, bits_of(total));
      ++matches;
    } else if (extent == Extent::kInside && repeated.size() >= kMinInnerRepeatBytes &&
               value.text.find(repeated) != Bytes::npos) {
      bits += as_text - kBitsToFrame;
      ++matches;
    }
  }
  return matches < 2 ? 0 : (bits - matches * bits_of(total / matches)) / total;
}

}  // namespace

Bytes Echo::text_at(const Occurrence& value, const ParsedSample& sample, Repeat::Space& space) const {
  if (source == kKey) return repeat.text_from(sample.example(value.example).key, space);
  if (source == kSibling) return repeat.text_from(sample.example(value.example).sibling, space);
  const auto steps = sample.steps(value.example);
  for (size_t step = value.step; step-- > 0 && value.step - step <= 2 * kMaxStepsBack;) {
    if (steps[step].node == source) return repeat.text_from(sample.text_of(value.example, steps[step]), space);
  }
  return {};
}

std::optional<Echo> find_echo(const Occurrences& values, Extent extent, const ParsedSample& sample,
                              const std::vector<bool>& may_be_source) {
  constexpr double kMinSavedBits = 1;
  Proposals proposals;
  for (const Occurrence& value : spread(values, kProposers)) propose(value, extent, sample, may_be_source, proposals);
  std::vector<std::pair<Echo, size_t>> likeliest(proposals.begin(), proposals.end());
  std::ranges::sort(likeliest, std::greater(), [](const auto& proposal) {
    return std::tuple(proposal.second, proposal.first.repeat.spelling == Spelling::kSame, -proposal.first.source);
  });
  likeliest.resize(std::min(likeliest.size(), kProposalsTried));

  const Occurrences judges = spread(values, kJudges);
  std::optional<Echo> best;
  double best_bits = kMinSavedBits;
  for (const auto& [echo, votes] : likeliest) {
    // A source inside the value is better, since it does not tie the value to its place.
    constexpr double kOutsideDiscount = 0.95;
    if (const double bits =
            saved_bits(echo, extent, judges, sample) * (echo.source >= Echo::kSibling ? kOutsideDiscount : 1);
        bits > best_bits) {
      best = echo;
      best_bits = bits;
    }
  }
  return best;
}

}  // namespace sardine::grammar
