#include "codec/learning/kinds.h"

#include <algorithm>
#include <utility>

#include "codec/grammar/training/grammar_trainer.h"
#include "codec/learning/holdout.h"
#include "codec/rows/row_trainer.h"
#include "codec/zstd/zstd_model.h"
#include "keys/kind.h"

namespace sardine {
namespace {

constexpr size_t kFirstSampleBytes = size_t{8} * 1024;
// The first model for long text can wait, since zstd compresses such text without one, and a dictionary takes some
// hundreds of kilobytes.
constexpr size_t kFirstLongSampleBytes = size_t{256} * 1024;

std::vector<Example> examples_of(std::span<const Bytes> items) {
  std::vector<Example> examples;
  examples.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(examples), Example::of_item);
  return examples;
}

template <UseTokens Use>
std::unique_ptr<Model> train_text_model(std::span<const Bytes> items, double scale) {
  return train_grammar(examples_of(items), scale, Use);
}

// A grammar suits text that has a format or whose words recur, and a dictionary suits text whose passages recur. This
// returns the better of the two.
std::unique_ptr<Model> train_long_text_model(std::span<const Bytes> items, double scale) {
  // zstd is slower, and seldom does better than this.
  constexpr double kGoodRatio = 1.0 / 6;
  const Holdout holdout(items);
  const std::vector<Example> examples = examples_of(holdout.training);
  const auto cost = [&](const Model& model) {
    size_t coded = 0;
    for (const Bytes item : holdout.test) coded += model.coded_size(item);
    return scale * static_cast<double>(coded * Holdout::kTestedOneIn) + static_cast<double>(model.memory_bytes());
  };
  std::unique_ptr<Model> grammar = train_grammar(examples, scale, UseTokens::kYes);
  if (!grammar) return nullptr;
  const double grammar_cost = cost(*grammar);
  if (grammar_cost < kGoodRatio * scale * static_cast<double>(text_bytes(examples))) return grammar;
  std::unique_ptr<Model> dictionary = train_zstd_dictionary(examples);
  return dictionary && cost(*dictionary) < grammar_cost ? std::move(dictionary) : std::move(grammar);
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

Kind::Kind(LearnerContext& context, const Kind* widest)
    : keys(context, {train_text_model<UseTokens::kYes>, kFirstSampleBytes}),
      short_text(context, {train_text_model<UseTokens::kYes>, kFirstSampleBytes, train_text_model<UseTokens::kNo>}),
      long_text(context, {train_long_text_model, kFirstLongSampleBytes}),
      rows(context, {train_row_model<UseTokens::kYes>, kFirstSampleBytes, train_row_model<UseTokens::kNo>}) {
  if (widest == nullptr) return;
  keys.fall_back_on(widest->keys);
  short_text.fall_back_on(widest->short_text);
  rows.fall_back_on(widest->rows);
}

Kinds::Kinds(LearnerContext& context) : context_(context) { last_kind_ = &add(0); }

Kinds::Name Kinds::name_of(Bytes key) {
  const KeyKind kind = kind_of(key);
  return Name{hash_of(kind.family)} << 32 | (37 * hash_of(kind.qualifier) + hash_of(kind.suffix));
}

Kind& Kinds::of(Bytes key) {
  if (const Name name = last_key_.is_like(key) ? last_key_name_ : remember(key); name != last_name_) {
    last_kind_ = &find(name);
    last_name_ = name;
  }
  return *last_kind_;
}

Kinds::Name Kinds::remember(Bytes key) {
  last_key_ = KeyLikeness(key);
  last_key_name_ = name_of(key);
  return last_key_name_;
}

Kind& Kinds::find(Name name) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) return *known->second;
  const bool is_family = name == family_of(name);
  if (names_.size() < kFreeKinds &&
      (is_family || std::cmp_less(std::ranges::count(names_, family_of(name), family_of), kFreeKindsInFamily))) {
    return add(name);
  }
  has_guests_ = true;
  return find(is_family ? 0 : family_of(name));
}

Kind& Kinds::add(Name name) {
  names_.push_back(name);
  kinds_.push_back(std::make_unique<Kind>(context_, name == 0 ? nullptr : kinds_[0].get()));
  by_name_[name] = kinds_.back().get();
  return *kinds_.back();
}

void Kinds::credit(Bytes key, Learner Kind::* learner) {
  const Name name = name_of(key);
  if (by_name_.contains(name) || kinds_.size() == kMaxKinds) return;
  if (credits_.size() == 2 * kMaxKinds) credits_.clear();
  ++credits_[name];
  if (credits_[name] < kCreditsForKind) return;
  credits_.erase(name);
  last_name_ = name;
  last_kind_ = &add(name);
  (last_kind_->*learner).expect_stored_items();
}

void Kinds::forget_unused(bool even_with_room) {
  if (kinds_.size() < kMaxKinds && !even_with_room) return;
  const auto is_unused = [&](size_t index) {
    return std::ranges::all_of(kinds_[index]->learners(), &Learner::is_unused);
  };
  for (size_t index = kinds_.size() - 1; index > 0; --index) {
    if (!is_unused(index)) continue;
    by_name_.erase(names_[index]);
    names_.erase(names_.begin() + static_cast<ptrdiff_t>(index));
    kinds_.erase(kinds_.begin() + static_cast<ptrdiff_t>(index));
  }
  if (even_with_room && kinds_.size() == 1 && is_unused(0)) {
    kinds_[0] = std::make_unique<Kind>(context_, nullptr);
    by_name_[0] = kinds_[0].get();
    credits_ = {};
    has_guests_ = false;
  }
  last_name_ = 0;
  last_kind_ = kinds_[0].get();
}

}  // namespace sardine
