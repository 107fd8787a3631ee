#pragma once

#include "base/function_ref.h"
#include "engine/call.h"

namespace sardine {

// Checks a command's use of memory against the limit while the command runs. It is for handlers that can produce much
// more data than they are given.
//
// expect() and check() throw NeedsRoom when the memory does not fit. A handler must have changed nothing by then, so it
// builds its result separately and stores it last.
class Allowance {
 public:
  explicit Allowance(Call& c)
      : memory_(c.keyspace.memory), arena_(c.keyspace.storage.arena), is_enforced_(c.may_be_refused) {}
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { memory_.note_heap_use(heap_bytes_); }

  // Returns whether there is so much room that any stored value could be copied.
  bool is_ample() const { return !is_enforced_ || memory_.has_room(2 * arena_.used_bytes()); }

  // Returns whether the memory taken so far, plus `more` bytes, is within the limit.
  bool fits(size_t more = 0) const {
    return !is_enforced_ || memory_.has_room(heap_bytes_ + more) || spent_bytes() + more <= kFreeBytes;
  }

  // Throws NeedsRoom unless the command can take this many more bytes. Use it when the size is known in advance.
  void expect(size_t bytes) const {
    if (!fits(bytes)) throw NeedsRoom{spent_bytes() + bytes};
  }
  // Counts working memory that the command takes from the heap. Follow it with expect() or check().
  void charge_heap(size_t bytes) { heap_bytes_ += bytes; }

  // Counts heap memory that does not grow with the work, so that check() does not scale it up.
  void charge_fixed(size_t bytes) {
    fixed_bytes_ += bytes;
    charge_heap(bytes);
  }

  // Marks all the memory taken so far as fixed. Call it between two phases of the work, so that check() does not
  // estimate the second from the first.
  void begin_phase() { fixed_bytes_ = spent_bytes(); }

  // Throws NeedsRoom if the memory taken so far does not fit. The need is estimated from the share of the work that is
  // finished, which is `done` parts of `total`. `total` is called only if the estimate is needed.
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
  // Any command may take this much. So a command with a small result need not run twice, and one with a large result
  // gets far enough to estimate its need.
  static constexpr size_t kFreeBytes = size_t{256} * 1024;

  // Returns the heap memory that has been charged, plus the arena's growth since this object was made.
  size_t spent_bytes() const {
    return heap_bytes_ + arena_.used_bytes() - std::min(arena_.used_bytes(), arena_bytes_at_start_);
  }

  MemoryLimit& memory_;
  const Arena& arena_;
  bool is_enforced_;
  size_t arena_bytes_at_start_ = arena_.used_bytes();
  size_t heap_bytes_ = 0;
  size_t fixed_bytes_ = 0;  // The part of spent_bytes() that does not grow with the work.
};

}  // namespace sardine
