#pragma once

#include "gateway/applier.h"
#include "gateway/key_work.h"

namespace sardine::gateway {

// Answers the reads at the fronts of a step's pipelines, from the keys that the step has read. batch_executor.h
// explains steps and pipelines.
//
// A key that takes several round trips to find is read later than the keys that follow it in its pipeline. Those keys
// are then read again, and their replies count only if the keys have not changed. So on a single server, no read shows
// an earlier moment than the one before it. If the keys of an atomic request were not all found at one
// moment, one script checks that they still hold what was read.
class EarlyReads {
 public:
  EarlyReads(pack::Layout& layout, Applier& applier) : layout_(layout), applier_(applier) {}

  // Takes one pipeline's reads, once their keys have been read. The reads must last until answer() returns. It
  // stops at the first request that has to be diverted, and marks that.
  void add(std::span<Operation> reads, bool keeps_order);
  // Answers the reads that were added, given all the keys of the step. A read that is left unanswered must be tried
  // again, and so must the reads behind it.
  void answer(std::span<KeyWork* const> works);

 private:
  // Names a read that may have been made too early, or may find its large row gone.
  struct Doubt {
    const Operation* read;
    // These go from the start of that read's request to the end of its pipeline's early reads.
    std::span<Operation> dependents;
  };

  // Takes the first request of `reads`. `latest` is the latest moment that its pipeline has seen so far.
  void add_request(std::span<Operation> reads, bool keeps_order, uint64_t& latest);
  // Checks each doubtful read, by reading its key again. If the key has changed, or its large row was gone, the answers
  // to its dependents are taken back.
  void check_again();
  // Checks the requests in `scattered_`, and takes back the answers from the first that fails in each pipeline.
  void check_at_once();

  pack::Layout& layout_;
  Applier& applier_;
  // These are the reads of large rows, which are hashes whose fields stay in the backend. The backend runs these reads.
  std::vector<pack::RowRead> row_reads_;
  std::vector<Doubt> doubts_;
  // Each of these starts with an atomic request whose keys were read at different moments, and has its dependents.
  std::vector<std::span<Operation>> scattered_;
};

}  // namespace sardine::gateway
