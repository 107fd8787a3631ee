#pragma once

#include "engine/args.h"

namespace sardine {

// Lets the disk have a say in writes, before they run.
class WriteGate {
 public:
  virtual ~WriteGate() = default;

  // Whether writes should wait for the disk to catch up. The host resumes held sessions once it has.
  virtual bool holds_writes() = 0;
  // The error for a write of about this size, or nothing if it may run.
  virtual Bytes refusal(size_t bytes) = 0;
};

}  // namespace sardine
