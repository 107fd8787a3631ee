#pragma once

#include "base/buffer.h"
#include "engine/memory_limit.h"

namespace sardine {

// Backs one of a client's buffers: on the heap while the clients' share of memory lasts, and past that in a private
// temporary file, mapped so that the buffer is used as before. Only the part in use is resident.
class SpillingSpace final : public Buffer::Space {
 public:
  explicit SpillingSpace(ClientBudget& budget) : budget_(budget) {}
  SpillingSpace(const SpillingSpace&) = delete;
  SpillingSpace& operator=(const SpillingSpace&) = delete;
  ~SpillingSpace() override { release(); }

  std::span<char> grow(Bytes contents, size_t needed) override;
  void release() override;
  void cool() override;
  bool is_on_disk() const override { return file_ >= 0; }

  size_t heap_bytes() const { return is_on_disk() ? 0 : size_; }
  // A file was needed and could not be had, so the heap was used past the budget.
  bool has_failed() const { return failed_; }

 private:
  bool grow_on_disk(Bytes contents, size_t size);
  void grow_on_heap(Bytes contents, size_t size);

  ClientBudget& budget_;
  char* data_ = nullptr;
  size_t size_ = 0;
  int file_ = -1;
  bool failed_ = false;
};

}  // namespace sardine
