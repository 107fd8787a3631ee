// A model is made of thousands of small parts. On the heap they would lie among the garbage of training, and each keep
// a page from going back to the OS. So they are packed into slabs of their own, which also keeps them close for the
// cache.
#pragma once

#include <memory>
#include <span>
#include <vector>

namespace sardine {

// Each thread fills its own slab. Freed bytes are reused only if nothing later is still there, so this is meant for
// what will be kept at its final size.
void* allocate_model_bytes(size_t size);
// Any thread may free. `size` may be 0 if it is not known. A slab goes when all of its parts have, and its thread has
// moved on.
void free_model_bytes(void* bytes, size_t size);

template <class T>
struct ModelAllocator {
  using value_type = T;

  ModelAllocator() = default;
  template <class Other>
  explicit ModelAllocator(const ModelAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    static_assert(alignof(T) <= alignof(void*));
    return static_cast<T*>(allocate_model_bytes(count * sizeof(T)));
  }
  void deallocate(T* items, size_t count) { free_model_bytes(items, count * sizeof(T)); }
  bool operator==(const ModelAllocator&) const = default;
};

template <class T>
using ModelVector = std::vector<T, ModelAllocator<T>>;

template <class Range>
auto to_model_vector(const Range& items) {
  return ModelVector<typename Range::value_type>(items.begin(), items.end());
}

template <class T, class... Arguments>
std::shared_ptr<const T> make_model_part(Arguments&&... arguments) {
  return std::allocate_shared<T>(ModelAllocator<T>(), std::forward<Arguments>(arguments)...);
}

// Holds an array of plain items in the space of one pointer.
template <class T>
class ModelArray {
 public:
  ModelArray() = default;
  explicit ModelArray(size_t count) : items_(ModelAllocator<T>().allocate(count)) {
    std::uninitialized_value_construct_n(get(), count);
  }

  T* get() const { return items_.get(); }
  T& operator[](size_t index) const { return get()[index]; }

 private:
  struct Free {
    void operator()(T* items) const { free_model_bytes(items, 0); }
  };

  std::unique_ptr<T, Free> items_;
};

}  // namespace sardine
