#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace sardine {

// Bounds the text that one step of a recoding pass handles, however values are nested.
//
// A step visits its pieces of text in a fixed order. Once its bytes are spent, the remaining pieces are refused. The
// pass then tries the same step again, and this time the pieces that are already done are skipped. Outside a step there
// is no bound.
class RecodingBudget {
 public:
  // Starts a step that may handle about `bytes` of text. To repeat a step, pass the pieces_done() of its last try.
  // Otherwise pass 0.
  void begin_step(size_t pieces_done, size_t bytes) { *this = RecodingBudget(pieces_done, bytes); }
  void end_step() { *this = {}; }

  // Counts a piece, and returns whether it should be handled now. If so, charge() its size.
  bool admits() {
    if (skip(1) == 1) return false;
    was_cut_short_ = bytes_left_ == 0;
    if (!was_cut_short_) ++pieces_done_;
    return !was_cut_short_;
  }
  void charge(size_t bytes) { bytes_left_ -= std::min(bytes_left_, bytes); }

  // Skips those of the next `pieces` that an earlier try has done, and returns how many it skipped.
  size_t skip(size_t pieces) {
    const size_t skipped = std::min(pieces, pieces_to_skip_);
    pieces_to_skip_ -= skipped;
    return skipped;
  }

  // Returns whether a piece was refused for lack of bytes, so that the step must be repeated.
  bool was_cut_short() const { return was_cut_short_; }
  size_t pieces_done() const { return pieces_done_; }

  RecodingBudget() = default;

 private:
  RecodingBudget(size_t pieces_done, size_t bytes)
      : pieces_to_skip_(pieces_done), pieces_done_(pieces_done), bytes_left_(bytes) {}

  size_t pieces_to_skip_ = 0;
  size_t pieces_done_ = 0;
  size_t bytes_left_ = SIZE_MAX;
  bool was_cut_short_ = false;
};

}  // namespace sardine
