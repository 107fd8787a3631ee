#pragma once

#include "base/buffer.h"
#include "base/spill_file.h"

namespace sardine {

// Counts the memory that the buffers of requests, replies and replayed streams take together, and limits how much they
// may take before they go to disk.
struct BufferBudget {
  bool is_overdrawn() const { return heap_bytes > share; }

  size_t share = SIZE_MAX;  // The limit on `heap_bytes`.
  size_t heap_bytes = 0;
  size_t spilled_bytes = 0;
  SpillFile file;
  // This is the buffer that last grew on disk. It is never dereferenced, as it may have been unmapped since.
  const char* last_grown = nullptr;
};

// Supplies a buffer's memory from the heap while the budget lasts, and after that from the budget's file. The file is
// mapped, so the buffer is used in the same way in both cases.
class SpillingSpace final : public Buffer::Space {
 public:
  explicit SpillingSpace(BufferBudget& budget) : budget_(budget) {}
  SpillingSpace(const SpillingSpace&) = delete;
  SpillingSpace& operator=(const SpillingSpace&) = delete;
  ~SpillingSpace() override { release(); }

  std::span<char> grow(Bytes contents, size_t needed) override;
  void release() override;
  void drop_resident_pages() override;
  bool is_on_disk() const override { return extent_.data != nullptr; }

  size_t heap_bytes() const { return is_on_disk() ? 0 : size_; }
  // Returns whether the file was ever needed and could not be used, so that the heap was used beyond the budget.
  bool has_failed() const { return failed_; }

 private:
  // Returns whether the budget lets this buffer take `size` bytes of heap in all.
  bool may_use_heap(size_t size) const;
  // Grows the space to `size` bytes in the budget's file. Returns false if the file cannot supply them.
  bool grow_on_disk(Bytes contents, size_t size);
  void grow_on_heap(Bytes contents, size_t size);

  BufferBudget& budget_;
  char* data_ = nullptr;
  // This is the room at `data_`, which the budget is charged for.
  size_t size_ = 0;
  SpillFile::Extent extent_;
  bool failed_ = false;
};

// Gives a Buffer or a Scratch a SpillingSpace of its own. Such a buffer must not be swapped with another.
template <class Base = Buffer>
class Spilling : public Base {
 public:
  explicit Spilling(BufferBudget& budget) : space_(budget) { this->live_in(space_); }

  const SpillingSpace& space() const { return space_; }

 private:
  SpillingSpace space_;
};

}  // namespace sardine
