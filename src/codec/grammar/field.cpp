#include "codec/grammar/field.h"

#include "codec/grammar/codings/characters.h"

namespace sardine::grammar {

Field::Field(Plan plan) : source_(plan.source) {
  plan.codings.push_back({raw_bytes(), {plan.raw_weight}});
  std::vector<uint32_t> weights = {plan.empty_weight};
  std::vector<uint8_t> coding_of_symbol = {0};
  codings_.reserve(plan.codings.size());
  for (WeightedCoding& member : plan.codings) {
    coding_of_symbol.insert(coding_of_symbol.end(), member.weights.size(), static_cast<uint8_t>(codings_.size()));
    codings_.push_back({std::move(member.coding), static_cast<uint32_t>(weights.size())});
    weights.insert(weights.end(), member.weights.begin(), member.weights.end());
  }
  coding_of_symbol_ = to_model_vector(coding_of_symbol);
  code_ = code_for_choices(std::move(weights));
  if (code_.likeliest() == kEmpty) return;
  const Member& likeliest = codings_[coding_of_symbol_[code_.likeliest()]];
  likeliest_coding_ = likeliest.coding.get();
  likeliest_symbol_ = static_cast<uint32_t>(code_.likeliest() - likeliest.first_symbol);
}

size_t Field::memory_bytes() const {
  size_t bytes = code_.memory_bytes() + codings_.size() * sizeof(Member) + coding_of_symbol_.size();
  for (const Member& member : std::span(codings_).first(codings_.size() - 1)) bytes += share_of_memory(member.coding);
  return bytes;
}

}  // namespace sardine::grammar
