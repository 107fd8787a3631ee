#pragma once

#include <vector>

#include "codec/model.h"

namespace sardine {

using ModelId = uint16_t;
inline constexpr ModelId kNoModel = 0;

// Numbers the models, and keeps each for as long as a learner or a stored value uses it.
class ModelRegistry {
 public:
  static constexpr size_t kMaxIds = 8192;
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

  // Adds text that the model has coded to its totals, or takes the text off if `change` is -1.
  void count_text(ModelId id, size_t text_bytes, size_t coded_bytes, int change) {
    slots_[id].text_bytes += change * static_cast<int64_t>(text_bytes);
    slots_[id].coded_bytes += change * static_cast<int64_t>(coded_bytes);
  }
  // Returns the part of the model's total of text that falls to some of its coded bytes. This stands in for the size of
  // a text that is being dropped, which only decoding could tell.
  size_t share_of_text(ModelId id, size_t coded_bytes) const {
    const Slot& slot = slots_[id];
    const double share = static_cast<double>(coded_bytes) / static_cast<double>(slot.coded_bytes);
    const auto halves = static_cast<size_t>(2 * share * static_cast<double>(slot.text_bytes));
    return (halves + 1) / 2;
  }

  // Returns whether a value should grow by this much in order to stop using the model. Values may grow by as much, in
  // all, as freeing the model would save. So a few odd values never keep a model, in whatever order they are met.
  bool pay_to_leave(ModelId id, size_t growth_bytes);

  // Counts a recoding pass. Returns true now and then if a retired model has outlasted several.
  bool note_pass();

  // Frees the retired models that no value uses.
  void forget_unused();

  size_t size() const { return size_; }
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Slot {
    std::shared_ptr<const Model> model;
    uint64_t uses = 0;
    int64_t text_bytes = 0;
    int64_t coded_bytes = 0;
    size_t growth_bytes = 0;  // This is what pay_to_leave() has allowed so far.
    // This is true once no learner codes new values with the model.
    bool retired = false;
    size_t passes_since_retired = 0;
  };

  std::vector<Slot> slots_ = std::vector<Slot>(1);
  size_t size_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace sardine
