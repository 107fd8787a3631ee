// This file parses the shebang, which is the first line of a script or a library, and the flags that scripts declare.
#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine::script {

enum Flag : uint8_t {
  kNoWrites = 1U << 0,
  kAllowOom = 1U << 1,
  kAllowStale = 1U << 2,
  kNoCluster = 1U << 3,
  kAllowCrossSlotKeys = 1U << 4,
  // This marks a script without a shebang. It is checked at each command that it calls, and not before it starts.
  kUndeclared = 1U << 5,
};
using Flags = uint8_t;

struct FlagName {
  Flag flag;
  Bytes name;
};
inline constexpr FlagName kFlagNames[] = {{kNoWrites, "no-writes"},
                                          {kAllowOom, "allow-oom"},
                                          {kAllowStale, "allow-stale"},
                                          {kNoCluster, "no-cluster"},
                                          {kAllowCrossSlotKeys, "allow-cross-slot-keys"}};

// Returns the flag of this name, or 0 if the name is unknown.
Flags flag_named(Bytes name);

// Returns the flags in a script's shebang, or kUndeclared if it has none. Throws CommandError if the shebang is wrong.
Flags script_flags(Bytes source);
// Returns the name in a library's shebang. Throws CommandError if the shebang is missing or wrong.
std::string library_name(Bytes source);

// Returns a view of the source without its shebang, in which the lines keep their numbers. The shebang must have been
// checked by one of the functions above.
Bytes code_of(Bytes source);

// Throws CommandError unless a library or a function may have this name.
void check_name(Bytes name);

}  // namespace sardine::script
