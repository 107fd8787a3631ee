#pragma once

#include <vector>

#include "codec/model.h"

namespace sardine {

using ModelId = uint16_t;
inline constexpr ModelId kNoModel = 0;

// Numbers the models, and keeps each for as long as a learner or a stored value uses it.
class ModelRegistry {
 public:
  static constexpr size_t kMaxIds = 1024;
  // However many kinds of value arrive, models take no more than this.
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  // Adds the model and returns its id, or kNoModel if there is no room. The model stays at least until it is retired.
  ModelId add(std::shared_ptr<const Model> model);
  // Lets forget_unused() free the model once no stored value uses it. It does nothing for kNoModel.
  void retire(ModelId id);

  // Returns the model, which must be a T. The reference is good until forget_unused() frees the model.
  template <class T>
  const T& get(ModelId id) const {
    return static_cast<const T&>(*slots_[id].model);
  }
  // Returns a pointer that keeps the model alive, or null for kNoModel.
  std::shared_ptr<const Model> share(ModelId id) const { return slots_[id].model; }

  // These count the stored values that use a model.
  void retain(ModelId id) { ++slots_[id].uses; }
  void release(ModelId id) {
    assert(slots_[id].uses > 0);
    --slots_[id].uses;
  }
  uint64_t uses(ModelId id) const { return slots_[id].uses; }

  // Frees the retired models that no value uses.
  void forget_unused();

  size_t size() const { return size_; }
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Slot {
    std::shared_ptr<const Model> model;
    uint64_t uses = 0;
    // This is true once no learner codes new values with the model.
    bool retired = false;
  };

  std::vector<Slot> slots_ = std::vector<Slot>(1);
  size_t size_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace sardine
