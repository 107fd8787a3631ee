#include "codec/learning/model_registry.h"

#include <algorithm>

namespace sardine {

ModelId ModelRegistry::add(std::shared_ptr<const Model> model) {
  const auto vacant = std::find_if(slots_.begin() + 1, slots_.end(), [](const Slot& slot) { return !slot.model; });
  const auto id = static_cast<ModelId>(vacant - slots_.begin());
  if (id == kMaxIds || memory_bytes_ + model->memory_bytes() > kMaxBytes) return kNoModel;
  if (vacant == slots_.end()) slots_.emplace_back();
  ++size_;
  memory_bytes_ += model->memory_bytes();
  slots_[id] = {.model = std::move(model)};
  return id;
}

void ModelRegistry::retire(ModelId id) {
  if (id != kNoModel) slots_[id].retired = true;
}

bool ModelRegistry::pay_to_leave(ModelId id, size_t growth_bytes) {
  Slot& slot = slots_[id];
  if (slot.growth_bytes + growth_bytes > slot.model->memory_bytes()) return false;
  slot.growth_bytes += growth_bytes;
  return true;
}

bool ModelRegistry::note_pass() {
  constexpr size_t kUsualPasses = 4;
  bool is_any_overdue = false;
  for (Slot& slot : slots_) {
    if (!slot.retired) continue;
    ++slot.passes_since_retired;
    is_any_overdue |= slot.passes_since_retired >= kUsualPasses && std::has_single_bit(slot.passes_since_retired);
  }
  return is_any_overdue;
}

void ModelRegistry::forget_unused() {
  for (Slot& slot : slots_) {
    if (!slot.retired || slot.uses > 0) continue;
    --size_;
    memory_bytes_ -= slot.model->memory_bytes();
    slot = {};
  }
}

}  // namespace sardine
