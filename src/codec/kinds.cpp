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
constexpr size_t kMaxNameBytes = 256;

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

Bytes leading_word(Bytes text) {
  size_t size = 0;
  while (size < std::min(text.size(), kMaxWordBytes) && is_letter(text[size])) ++size;
  return text.substr(0, size);
}

uint32_t hash_of(Bytes word) {
  uint32_t hash = 0;
  for (const char c : word) hash = hash * 31 + static_cast<uint8_t>(c);
  return hash;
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
  const Bytes family = leading_word(key);
  const Bytes rest = key.substr(family.size());
  if (family.empty() || rest.empty()) return {};
  // In `user7` the word is a name; in `bead7f…` it is the start of an id.
  if (!is_separator(rest[0])) return {rest.size() < 20 && std::ranges::all_of(rest, is_digit) ? hash_of(family) : 0};

  const size_t last_separator = rest.substr(0, kMaxNameBytes).rfind(rest[0]);
  if (last_separator == 0) return {hash_of(family)};
  const Bytes second = leading_word(rest.substr(1));
  const Bytes last = rest.substr(last_separator + 1);
  const bool second_is_word = rest[1 + second.size()] == rest[0];
  const bool ends_in_word = leading_word(last) == last && std::ranges::any_of(rest.substr(0, last_separator), is_digit);
  return {hash_of(family), (second_is_word ? 37 * hash_of(second) : 0) + (ends_in_word ? hash_of(last) : 0)};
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
