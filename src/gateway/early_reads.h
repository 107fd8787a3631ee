#pragma once

#include "gateway/applier.h"
#include "gateway/key_work.h"

namespace sardine::gateway {

// Answers the reads at the fronts of a step's pipelines, from the keys that the step has read.
//
// A key that is hard to find is read later than the keys behind it in its pipeline. Those are then read again, and
// count only if they have not changed. So on a single server, no read shows an earlier moment than the one before it.
class EarlyReads {
 public:
  EarlyReads(pack::Layout& layout, Applier& applier, Replies& replies)
      : layout_(layout), applier_(applier), replies_(replies) {}

  // Takes one pipeline's reads, once their keys have been read.
  void add(std::span<Operation> reads, bool keeps_order);
  // A read that is left unanswered must be tried again, and so must those behind it.
  void answer(std::span<KeyWork* const> works);

 private:
  void check_again();

  pack::Layout& layout_;
  Applier& applier_;
  Replies& replies_;
  std::vector<pack::RowRead> row_reads_;
  // From each read that may be too early or may find its large row gone, to the end of its pipeline's.
  std::vector<std::span<Operation>> doubts_;
};

}  // namespace sardine::gateway
