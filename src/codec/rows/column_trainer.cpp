// Training has three stages, each for the values that the earlier ones leave: enum values, then templates, then tokens.
#include "codec/rows/column_trainer.h"

#include <algorithm>
#include <map>

#include "codec/templates/skeleton.h"
#include "codec/templates/template.h"
#include "codec/tokens/huffman_tokens.h"
#include "codec/tokens/token_trainer.h"

namespace sardine {
namespace {

using Coding = Column::Coding;

constexpr size_t kMinRepeats = 3;
constexpr size_t kMaxTemplates = 10;
// Skeletons are inferred from at most this many values, which is enough to show any that is common.
constexpr size_t kSkeletonSample = 512;
// An enum value or a template must save this much in all, to be worth its memory and the time to try it.
constexpr double kMinSavedBytes = 128;
// An enum value or a template must match at least one in this many values.
constexpr size_t kRarestEnumOneIn = 1000;
constexpr size_t kRarestTemplateOneIn = 100;

template <class Thing>
struct Scored {
  double score;
  Thing thing;
};

template <class Thing>
void keep_best(std::vector<Scored<Thing>>& things, size_t limit) {
  std::ranges::stable_sort(things, std::greater(), &Scored<Thing>::score);
  if (things.size() > limit) things.resize(limit);
}

// Returns at most `limit` values that repeat enough to be enum values, and removes their occurrences from `values`.
std::vector<std::string> take_enum_values(std::vector<Bytes>& values, double scale, size_t limit) {
  std::vector<Bytes> sorted = values;
  std::ranges::sort(sorted);
  std::vector<Scored<Bytes>> repeated;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last = std::find_if(first, sorted.end(), [&](Bytes value) { return value != *first; });
    const auto count = static_cast<size_t>(last - first);
    // The other codings would save about half, and give the empty string no header of its own.
    const size_t saved_each = first->size() / 2 + 1;
    const double saved = scale * static_cast<double>(count * saved_each);
    if (count >= kMinRepeats && count * kRarestEnumOneIn >= values.size() &&
        saved >= kMinSavedBytes + static_cast<double>(first->size())) {
      repeated.push_back({saved, *first});
    }
    first = last;
  }
  keep_best(repeated, limit);
  std::vector<std::string> chosen;
  chosen.reserve(repeated.size());
  for (const auto& [saved, value] : repeated) chosen.emplace_back(value);
  std::ranges::sort(chosen);
  std::erase_if(values, [&](Bytes value) { return std::binary_search(chosen.begin(), chosen.end(), value); });
  return chosen;
}

std::vector<Scored<std::string>> common_skeletons(std::span<const Bytes> values, double scale) {
  const size_t stride = values.size() / kSkeletonSample + 1;
  std::map<std::string, size_t> counts;
  for (size_t i = 0; i < values.size(); i += stride) {
    Scratch skeleton;
    if (infer_skeleton(values[i], skeleton) && skeleton.size() != 1 + values[i].size()) {
      ++counts[std::string(skeleton.view())];
    }
  }
  std::vector<Scored<std::string>> common;
  for (const auto& [skeleton, count] : counts) {
    const double stands_for = scale * static_cast<double>(count * stride);
    if (count >= kMinRepeats && count * stride * kRarestTemplateOneIn >= values.size() &&
        stands_for >= kMinSavedBytes / 2) {
      common.push_back({stands_for, skeleton});
    }
  }
  keep_best(common, kMaxTemplates);
  return common;
}

// Holds a coding, and the sizes of the payloads that it made from the sample.
struct Trial {
  Coding coding;
  std::vector<size_t> sizes;
};

// Tries `pack` on each value, and removes from `values` those that it accepts.
template <class Packer>
Trial take_packed(Coding coding, std::vector<Bytes>& values, Packer pack) {
  Trial trial{std::move(coding), {}};
  std::erase_if(values, [&](Bytes value) {
    Scratch payload;
    const bool packed = pack(value, payload);
    if (packed) trial.sizes.push_back(payload.size());
    return packed;
  });
  return trial;
}

size_t total(std::span<const Bytes> values) {
  size_t bytes = 0;
  for (const Bytes value : values) bytes += value.size();
  return bytes;
}

// Trains tokens on the values, and returns null unless they save more than they cost. Otherwise it adds their trial,
// and removes the values that they code.
std::unique_ptr<HuffmanTokens> try_tokens(std::vector<Bytes>& values, double scale, std::vector<Trial>& trials) {
  // The text, and then the saving, must be this many times the model's memory.
  constexpr double kMinTextPerModelByte = 4;
  constexpr double kMinSavedPerModelByte = 2;
  constexpr double kSmallestModelBytes = TokenModel::kMinCodes * TokenModel::kBytesPerCode;
  if (scale * static_cast<double>(total(values)) < kMinTextPerModelByte * kSmallestModelBytes) return nullptr;
  const auto unweighted = train_tokens(values, scale);
  if (!unweighted) return nullptr;
  auto tokens = std::make_unique<HuffmanTokens>(std::move(*unweighted), values);
  std::vector<Bytes> left = values;
  Trial trial =
      take_packed({Coding::kTokens}, left, [&](Bytes text, Buffer& out) { return tokens->encode(text, out); });
  size_t saved = total(values) - total(left);
  for (const size_t size : trial.sizes) saved -= size;
  if (scale * static_cast<double>(saved) < kMinSavedPerModelByte * static_cast<double>(tokens->memory_bytes())) {
    return nullptr;
  }
  values = std::move(left);
  trials.push_back(std::move(trial));
  return tokens;
}

// Gives headers to the window of at most `limit` sizes that holds the most payloads. Returns how many headers it used.
size_t choose_sizes(Trial& trial, size_t limit) {
  constexpr size_t kLargest = 250;
  std::vector<size_t>& sizes = trial.sizes;
  std::erase_if(sizes, [](size_t size) { return size > kLargest; });
  if (sizes.empty() || limit == 0) return 0;
  std::ranges::sort(sizes);
  std::span<const size_t> best;
  for (auto first = sizes.begin(); first != sizes.end(); first = std::upper_bound(first, sizes.end(), *first)) {
    const std::span<const size_t> window(first, std::lower_bound(first, sizes.end(), *first + limit));
    if (window.size() > best.size()) best = window;
  }
  // One more size is included, since ids and counters grow.
  const size_t count = std::min(best.back() - best.front() + 2, limit);
  trial.coding.min_size = static_cast<uint8_t>(best.front());
  trial.coding.size_count = static_cast<uint8_t>(count);
  return count;
}

}  // namespace

Column train_column(Bytes name, std::vector<Bytes> values, double scale, size_t max_headers, UseTokens use_tokens) {
  std::erase_if(values, [](Bytes value) { return value.size() > Column::kMaxText; });
  std::vector<std::string> enum_values = take_enum_values(values, scale, max_headers / 2);

  std::vector<Trial> trials;
  for (const auto& [count, skeleton] : common_skeletons(values, scale)) {
    const Template shape(skeleton);
    Trial trial = take_packed({Coding::kTemplate, skeleton}, values,
                              [&](Bytes text, Buffer& out) { return shape.pack(text, out); });
    if (!trial.sizes.empty()) trials.push_back(std::move(trial));
  }
  auto tokens = use_tokens == UseTokens::kYes ? try_tokens(values, scale, trials) : nullptr;
  // With no coding of its own, a value goes to the general codec. That has a byte more of overhead, which is worth it
  // for long text, where it may have a model that this column was too small to pay for.
  constexpr size_t kShortText = 12;
  if (tokens || use_tokens == UseTokens::kNo || (!values.empty() && total(values) < kShortText * values.size())) {
    trials.push_back(take_packed({Coding::kRaw}, values, [](Bytes text, Buffer& out) {
      out.append(text);
      return true;
    }));
  }

  std::vector<Trial*> by_use;
  by_use.reserve(trials.size());
  for (Trial& trial : trials) by_use.push_back(&trial);
  std::ranges::stable_sort(by_use, std::greater(), [](const Trial* trial) { return trial->sizes.size(); });
  size_t spare = max_headers - enum_values.size() - trials.size();
  for (Trial* trial : by_use) spare -= choose_sizes(*trial, spare * 2 / 3);

  std::vector<Coding> codings;
  codings.reserve(trials.size());
  for (Trial& trial : trials) codings.push_back(std::move(trial.coding));
  return {std::string(name), std::move(enum_values), std::move(codings), std::move(tokens)};
}

}  // namespace sardine
