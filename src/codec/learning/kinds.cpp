#include "codec/learning/kinds.h"

#include <algorithm>
#include <utility>

#include "codec/learning/holdout.h"
#include "codec/rows/row_model.h"
#include "codec/tokens/token_trainer.h"
#include "codec/zstd/zstd_model.h"
#include "keys/kind.h"

namespace sardine {
namespace {

constexpr size_t kFirstAttemptBytes = size_t{32} * 1024;
// The first model for long text can wait, since zstd compresses such text without one, and a dictionary takes some
// hundreds of kilobytes.
constexpr size_t kFirstLongAttemptBytes = size_t{1} << 20;

std::unique_ptr<Model> train_token_model(std::span<const Bytes> items, double scale) {
  return train_tokens(items, scale);
}

// Tokens suit text whose words recur, and a dictionary suits text whose passages recur. This trains both and returns
// the better.
std::unique_ptr<Model> train_long_text_model(std::span<const Bytes> items, double scale) {
  const Holdout holdout(items);
  const auto cost = [&](const Model& model) {
    size_t coded = 0;
    for (const Bytes item : holdout.test) coded += model.coded_size(item);
    return scale * static_cast<double>(coded * Holdout::kTestedOneIn) + static_cast<double>(model.memory_bytes());
  };
  auto dictionary = train_zstd_dictionary(holdout.training, scale);
  auto tokens = train_token_model(holdout.training, scale);
  return tokens && (!dictionary || cost(*tokens) < cost(*dictionary)) ? std::move(tokens) : std::move(dictionary);
}

template <UseTokens Use>
std::unique_ptr<Model> train_row_model(std::span<const Bytes> rows, double scale) {
  return train_rows(rows, scale, Use);
}

uint32_t hash_of(Bytes word) {
  uint32_t hash = 0;
  for (const char c : word) hash = hash * 31 + static_cast<uint8_t>(c);
  return hash;
}

}  // namespace

Kind::Kind(LearnerContext& context)
    : keys(context, {train_token_model, kFirstAttemptBytes}),
      short_text(context, {train_token_model, kFirstAttemptBytes}),
      long_text(context, {train_long_text_model, kFirstLongAttemptBytes}),
      rows(context, {train_row_model<UseTokens::kYes>, kFirstAttemptBytes, train_row_model<UseTokens::kNo>}) {}

Kinds::Kinds(LearnerContext& context) : context_(context), names_(1) {
  kinds_.push_back(std::make_unique<Kind>(context));
}

Kinds::Name Kinds::name_of(Bytes key) {
  const KeyKind kind = kind_of(key);
  return {hash_of(kind.family), 37 * hash_of(kind.qualifier) + hash_of(kind.suffix)};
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
    has_lacked_room_ = true;
    return name.detail != 0 ? index_of({name.family}) : 0;
  }
  names_.push_back(name);
  kinds_.push_back(std::make_unique<Kind>(context_));
  return index;
}

void Kinds::forget_unused(bool even_with_room) {
  if (!has_lacked_room_ && !even_with_room) return;
  has_lacked_room_ = false;
  for (size_t index = kinds_.size(); index-- > 0;) {
    if (!std::ranges::all_of(kinds_[index]->learners(), &Learner::is_unused)) continue;
    if (index == 0) {
      if (even_with_room) kinds_[0] = std::make_unique<Kind>(context_);
    } else if (names_[index].detail != 0 || names_.size() == kMaxKinds || even_with_room) {
      names_.erase(names_.begin() + static_cast<ptrdiff_t>(index));
      kinds_.erase(kinds_.begin() + static_cast<ptrdiff_t>(index));
    }
  }
  last_name_ = {};
  last_index_ = 0;
}

}  // namespace sardine
