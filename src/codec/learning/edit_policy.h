#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sardine {

// Decides when a recoding pass should code the text that edits such as APPEND have left raw. Coding it at every edit
// would be slow, so the pass waits until the edits pause. If the raw text is taking too much memory, the pass is due at
// once.
class EditPolicy {
 public:
  static constexpr size_t kMinBytes = size_t{64} * 1024;
  // While edits go on, a pass is due once the edited bytes exceed half of all the stored bytes plus this many.
  static constexpr size_t kBusyBytes = size_t{1} << 20;

  explicit EditPolicy(bool is_eager) : min_bytes_(is_eager ? 1 : kMinBytes) {}

  void note_edit(size_t bytes) { edited_bytes_ += bytes; }
  // Call this once a second.
  void note_second() {
    have_paused_ = edited_bytes_ == edited_bytes_at_last_second_;
    edited_bytes_at_last_second_ = edited_bytes_;
  }
  // Limits the raw text that may wait for a pass, given the memory that is left and the memory limit.
  void set_headroom(size_t headroom_bytes, size_t limit_bytes) { max_bytes_ = headroom_bytes / 2 + limit_bytes / 64; }

  size_t edited_bytes() const { return edited_bytes_; }
  // Returns whether there is enough raw text for a pass, now or later.
  bool has_work() const { return edited_bytes_ >= min_bytes_; }
  bool wants_pass(size_t stored_bytes) const {
    // Edits that replace earlier ones, as when a result is stored again and again, leave no more raw text.
    const size_t grown_bytes = std::min(edited_bytes_, stored_bytes - std::min(stored_bytes, stored_after_pass_));
    return has_work() && (have_paused_ || edited_bytes_ > max_bytes_ || grown_bytes > stored_bytes / 2 + kBusyBytes);
  }
  void note_pass_begun() { edited_bytes_ = 0; }
  void note_pass_ended(size_t stored_bytes) {
    stored_after_pass_ = stored_bytes - std::min(stored_bytes, edited_bytes_);
  }

 private:
  // Fewer edited bytes than the minimum are not worth a pass. More than the maximum do not wait for a pause.
  size_t min_bytes_;
  size_t max_bytes_ = SIZE_MAX;
  size_t edited_bytes_ = 0;
  size_t edited_bytes_at_last_second_ = 0;
  size_t stored_after_pass_ = 0;
  // This is true if no edit came between the last two calls of note_second().
  bool have_paused_ = false;
};

}  // namespace sardine
