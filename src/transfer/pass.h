#pragma once

#include "transfer/ends.h"

namespace sardine::transfer {

// Reads all of a source's keys that the ends cover, a batch at a time, within the limit on the rate.
class Pass {
 public:
  // Removes from a batch the records that are not wanted. Their values may not have been read yet.
  using Filter = std::function<void(Batch&)>;

  virtual ~Pass() = default;

  // Starts a pass. The ends and the source must outlive it. With `wants_only_streams`, it may leave out other keys.
  static std::unique_ptr<Pass> begin(Ends& ends, Source& source, Filter filter = {}, bool wants_only_streams = false);

  // Replaces the batch with the next one, which may be empty. Its database is the source's. Returns false at the end.
  virtual bool next(Batch& batch) = 0;
  // Returns the part that has been read, from 0 to 1, if that is known.
  virtual std::optional<double> progress() const = 0;
  // Returns the source's functions. Call it after the last batch.
  virtual Libraries libraries() = 0;
};

// Returns the work of having read these records, for the limit on the rate.
size_t work_of(std::span<const Record> records);

}  // namespace sardine::transfer
