#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Gives access to the function libraries, which are saved and loaded with the data.
class Libraries {
 public:
  virtual ~Libraries() = default;

  // Returns the source code of every library.
  virtual std::vector<std::string> sources() = 0;
  // Adds a library from its source, replacing any of the same name. Throws CommandError.
  virtual void load(Bytes source) = 0;
  virtual void clear() = 0;
};

}  // namespace sardine
