#pragma once

#include "gateway/applier.h"
#include "gateway/key_work.h"

namespace sardine::gateway {

// Answers the reads at the fronts of a step's pipelines, from the keys that the step has read. batch_executor.h
// explains steps and pipelines.
//
// A key that takes several round trips to find is read later than the keys that follow it in its pipeline. Those keys
// are then read again, and their replies count only if the keys have not changed. So on a single server, no read shows
// an earlier moment than the one before it.
class EarlyReads {
 public:
  EarlyReads(pack::Layout& layout, Applier& applier, Replies& replies)
      : layout_(layout), applier_(applier), replies_(replies) {}

  // Takes one pipeline's reads, once their keys have been read. The reads must last until answer() returns.
  void add(std::span<Operation> reads, bool keeps_order);
  // Answers the reads that were added, given all the keys of the step. A read that is left unanswered must be tried
  // again, and so must the reads behind it.
  void answer(std::span<KeyWork* const> works);

 private:
  // Checks the first read of each span in `doubts_`, by reading its key again. If the key has changed, or its large row
  // was gone, the answers to the span's reads are taken back.
  void check_again();

  pack::Layout& layout_;
  Applier& applier_;
  Replies& replies_;
  // These are the reads of large rows, which are hashes whose fields stay in the backend. The backend runs these reads.
  std::vector<pack::RowRead> row_reads_;
  // Each span starts at a read that may have been made too early or may find its large row gone, and goes on to the end
  // of that pipeline's early reads.
  std::vector<std::span<Operation>> doubts_;
};

}  // namespace sardine::gateway
