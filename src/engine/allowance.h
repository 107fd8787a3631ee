#pragma once

#include "base/function_ref.h"
#include "engine/call.h"

namespace sardine {

// Charges a command for what it makes, as it makes it. It is for handlers that can make much more than they are given.
//
// When that does not fit, it throws NeedsRoom. So a handler must have changed nothing by then: it builds its result
// apart, and stores it last.
class Allowance {
 public:
  explicit Allowance(Call& c)
      : memory_(c.engine.memory()), arena_(c.engine.storage().arena), is_enforced_(c.may_be_refused) {}
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { memory_.note_heap_use(heap_bytes_); }

  // Whether nothing that is already stored could be too large to copy.
  bool is_ample() const { return !is_enforced_ || memory_.has_room(2 * arena_.used_bytes()); }

  // Whether what has been made so far, and this much more, is within the limit.
  bool fits(size_t more = 0) const {
    return !is_enforced_ || memory_.has_room(heap_bytes_ + more) || spent_bytes() + more <= kFreeBytes;
  }

  // For what the command is about to store, where that is known.
  void expect(size_t bytes) const {
    if (!fits(bytes)) throw NeedsRoom{spent_bytes() + bytes};
  }
  // For working memory that the command takes from the heap. Follow it with one of the checks.
  void charge_heap(size_t bytes) { heap_bytes_ += bytes; }

  // The same for memory that does not grow with the work.
  void charge_fixed(size_t bytes) {
    fixed_bytes_ += bytes;
    charge_heap(bytes);
  }

  // Call between two parts of the work, so that the first is not taken for a measure of the second.
  void begin_phase() { fixed_bytes_ = spent_bytes(); }

  // Checks what has been made so far, which is `done` parts of `total`. The total is asked for only if needed.
  void check(size_t done, FunctionRef<size_t()> total) const {
    if (fits()) return;
    const double scale = static_cast<double>(std::max(done, total())) / static_cast<double>(std::max<size_t>(done, 1));
    throw NeedsRoom{
        fixed_bytes_ +
        static_cast<size_t>(static_cast<double>(std::max(spent_bytes(), fixed_bytes_) - fixed_bytes_) * scale)};
  }
  void check(size_t done, size_t total) const {
    check(done, [&] { return total; });
  }

 private:
  // Any command may take this much. It spares small results a second try, and gives large ones a start to judge by.
  static constexpr size_t kFreeBytes = size_t{256} * 1024;

  size_t spent_bytes() const {
    return heap_bytes_ + arena_.used_bytes() - std::min(arena_.used_bytes(), arena_bytes_at_start_);
  }

  MemoryLimit& memory_;
  const Arena& arena_;
  bool is_enforced_;
  size_t arena_bytes_at_start_ = arena_.used_bytes();
  size_t heap_bytes_ = 0;
  size_t fixed_bytes_ = 0;  // A part of that.
};

}  // namespace sardine
