#pragma once

#include "engine/args.h"

namespace sardine {

// Lets the state of the disk delay or refuse writes before they run.
class WriteGate {
 public:
  virtual ~WriteGate() = default;

  // Returns whether writes should wait for the disk to catch up. The host resumes held sessions once it has.
  virtual bool holds_writes() = 0;
  // Returns the error for a write of about this size. The result is empty if the write may run.
  virtual Bytes refusal(size_t bytes) = 0;
};

}  // namespace sardine
