#include "codec/kinds.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "codec/row_model.h"
#include "codec/token_trainer.h"
#include "codec/zstd_model.h"

namespace sardine {
namespace {

constexpr size_t kFirstAttemptBytes = size_t{32} * 1024;
// Long text is compressed without a model meanwhile, and a dictionary takes some hundreds of kilobytes.
constexpr size_t kFirstLongAttemptBytes = size_t{1} << 20;
constexpr size_t kMaxWordBytes = 32;

std::unique_ptr<Model> train_token_model(std::span<const Bytes> items, double scale) {
  return train_tokens(items, scale);
}

// Tokens suit text whose words recur, and a dictionary text whose passages do.
std::unique_ptr<Model> train_long_text_model(std::span<const Bytes> items, double scale) {
  constexpr size_t kJudgedOneIn = 8;
  std::vector<Bytes> training;
  std::vector<Bytes> judged;
  for (size_t i = 0; i < items.size(); ++i) (i % kJudgedOneIn == 1 ? judged : training).push_back(items[i]);
  const auto cost = [&](const Model& model) {
    size_t coded = 0;
    for (const Bytes item : judged) coded += model.coded_size(item);
    return scale * static_cast<double>(coded * kJudgedOneIn) + static_cast<double>(model.memory_bytes());
  };
  auto dictionary = train_zstd_dictionary(training, scale);
  auto tokens = train_token_model(training, scale);
  return tokens && (!dictionary || cost(*tokens) < cost(*dictionary)) ? std::move(tokens) : std::move(dictionary);
}

template <UseTokens Use>
std::unique_ptr<Model> train_row_model(std::span<const Bytes> rows, double scale) {
  return train_rows(rows, scale, Use);
}

bool is_separator(char c) { return c == ':' || c == '/' || c == '_' || c == '.' || c == '|' || c == '#'; }

// Takes a word that a separator or a number ends, and returns its hash. Returns 0 if the key does not start with one.
uint32_t take_word(Bytes& key) {
  uint32_t hash = 0;
  size_t size = 0;
  for (; size < std::min(key.size(), kMaxWordBytes) && is_letter(key[size]); ++size)
    hash = hash * 31 + byte_at(key, size);
  const Bytes rest = key.substr(size);
  if (rest.empty() || !(is_separator(rest[0]) || (rest.size() < 20 && std::ranges::all_of(rest, is_digit)))) return 0;
  key = rest.substr(1);
  return hash;
}

// The word after the last separator, if a digit comes before that.
uint32_t word_after_id(Bytes key) {
  uint32_t hash = 0;
  size_t start = key.size();
  for (; start > 0 && key.size() - start < kMaxWordBytes && is_letter(key[start - 1]); --start) {
    hash = hash * 31 + byte_at(key, start - 1);
  }
  return start >= 2 && is_separator(key[start - 1]) && std::ranges::any_of(key.substr(0, 64), is_digit) ? hash : 0;
}

}  // namespace

Kind::Kind(Workshop& workshop)
    : keys(workshop, {train_token_model, kFirstAttemptBytes}),
      short_text(workshop, {train_token_model, kFirstAttemptBytes}),
      long_text(workshop, {train_long_text_model, kFirstLongAttemptBytes}),
      rows(workshop, {train_row_model<UseTokens::kYes>, kFirstAttemptBytes, train_row_model<UseTokens::kNo>}) {}

Kinds::Kinds(Workshop& workshop) : workshop_(workshop), names_(1) {
  kinds_.push_back(std::make_unique<Kind>(workshop));
}

Kinds::Name Kinds::name_of(Bytes key) {
  // Django's keys start ":1:", and a hash tag starts "{".
  for (size_t skipped = 0; skipped < 4 && !key.empty() && !is_letter(key[0]); ++skipped) key.remove_prefix(1);
  const uint32_t family = take_word(key);
  if (family == 0) return {};
  const uint32_t second = take_word(key);
  return {family, second * 37 + word_after_id(key)};
}

Kind& Kinds::of(Bytes key) {
  if (const Name name = name_of(key); name != last_name_) {
    last_index_ = index_of(name);
    last_name_ = name;
  }
  return *kinds_[last_index_];
}

size_t Kinds::index_of(Name name) {
  const auto index = static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
  if (index < names_.size()) return index;
  const bool family_is_full =
      name.detail != 0 &&
      std::cmp_greater_equal(std::ranges::count(names_, name.family, &Name::family), kMaxKindsInFamily);
  if (family_is_full || names_.size() == kMaxKinds) {
    turned_one_away_ = true;
    return name.detail != 0 ? index_of({name.family}) : 0;
  }
  names_.push_back(name);
  kinds_.push_back(std::make_unique<Kind>(workshop_));
  return index;
}

void Kinds::forget_unused(bool even_with_room) {
  if (!std::exchange(turned_one_away_, false) && !even_with_room) return;
  for (size_t index = kinds_.size(); index-- > 0;) {
    if (!std::ranges::all_of(kinds_[index]->learners(), &Learner::is_unused)) continue;
    if (index == 0) {
      if (even_with_room) kinds_[0] = std::make_unique<Kind>(workshop_);
    } else if (names_[index].detail != 0 || names_.size() == kMaxKinds || even_with_room) {
      names_.erase(names_.begin() + static_cast<ptrdiff_t>(index));
      kinds_.erase(kinds_.begin() + static_cast<ptrdiff_t>(index));
    }
  }
  last_name_ = {};
  last_index_ = 0;
}

}  // namespace sardine
