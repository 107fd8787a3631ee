#pragma once

#include "base/buffer.h"
#include "base/spill_file.h"

namespace sardine {

// What the buffers of requests, replies and replayed streams take between them, and may take before they go to disk.
struct BufferBudget {
  bool is_overdrawn() const { return heap_bytes > share; }

  size_t share = SIZE_MAX;
  size_t heap_bytes = 0;
  size_t spilled_bytes = 0;
  SpillFile file;
  const char* last_grown = nullptr;  // Only its address is used, as it may have been unmapped since.
};

// Backs a buffer: on the heap while the budget lasts, and past that in the budget's file, mapped so that the buffer is
// used as before.
class SpillingSpace final : public Buffer::Space {
 public:
  explicit SpillingSpace(BufferBudget& budget) : budget_(budget) {}
  SpillingSpace(const SpillingSpace&) = delete;
  SpillingSpace& operator=(const SpillingSpace&) = delete;
  ~SpillingSpace() override { release(); }

  std::span<char> grow(Bytes contents, size_t needed) override;
  void release() override;
  void cool() override;
  bool is_on_disk() const override { return extent_.data != nullptr; }

  size_t heap_bytes() const { return is_on_disk() ? 0 : size_; }
  // The file was needed and could not be had, so the heap was used past the budget.
  bool has_failed() const { return failed_; }

 private:
  bool may_use_heap(size_t size) const;
  bool grow_on_disk(Bytes contents, size_t size);
  void grow_on_heap(Bytes contents, size_t size);

  BufferBudget& budget_;
  char* data_ = nullptr;
  size_t size_ = 0;
  SpillFile::Extent extent_;
  bool failed_ = false;
};

// A Buffer or a Scratch with a space of its own. It must not be swapped with another.
template <class Base = Buffer>
class Spilling : public Base {
 public:
  explicit Spilling(BufferBudget& budget) : space_(budget) { this->live_in(space_); }

  const SpillingSpace& space() const { return space_; }

 private:
  SpillingSpace space_;
};

}  // namespace sardine
