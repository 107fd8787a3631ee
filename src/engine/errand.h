#pragma once

#include "resp/writer.h"

namespace sardine {

// A command's work that is too long to do in one go. Its client waits while housekeeping does it in slices.
class Errand {
 public:
  virtual ~Errand() = default;

  // Does some tens of microseconds' worth, and returns whether more remains.
  virtual bool step() = 0;
  virtual void reply(resp::Writer& out) = 0;
};

}  // namespace sardine
