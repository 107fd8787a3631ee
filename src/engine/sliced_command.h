#pragma once

#include "resp/writer.h"

namespace sardine {

// Holds a command's work that is too long to do in one go. The client waits while housekeeping does it in slices.
class SlicedCommand {
 public:
  virtual ~SlicedCommand() = default;

  // Does some tens of microseconds of work, and returns whether more remains.
  virtual bool step() = 0;
  // Writes the command's reply. It is called once step() has returned false.
  virtual void reply(resp::Writer& out) = 0;
};

}  // namespace sardine
