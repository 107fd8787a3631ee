#pragma once

#include <vector>

#include "codec/model.h"

namespace sardine {

using ModelId = uint16_t;
inline constexpr ModelId kNoModel = 0;

// Numbers the models, and keeps each for as long as a learner or a stored value has it.
class ModelShelf {
 public:
  static constexpr size_t kMaxIds = 1024;
  // However many kinds of value arrive, models take no more than this.
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  // Returns kNoModel if there is no room. The model stays until it is retired.
  ModelId add(std::shared_ptr<const Model> model);
  void retire(ModelId id);

  template <class T>
  const T& get(ModelId id) const {
    return static_cast<const T&>(*slots_[id].model);
  }
  std::shared_ptr<const Model> share(ModelId id) const { return slots_[id].model; }

  void retain(ModelId id) { ++slots_[id].uses; }
  void release(ModelId id) {
    assert(slots_[id].uses > 0);
    --slots_[id].uses;
  }
  uint64_t uses(ModelId id) const { return slots_[id].uses; }

  // Frees the retired models that no value has.
  void forget_unused();

  size_t size() const { return size_; }
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Slot {
    std::shared_ptr<const Model> model;
    uint64_t uses = 0;
    bool retired = false;
  };

  std::vector<Slot> slots_ = std::vector<Slot>(1);
  size_t size_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace sardine
