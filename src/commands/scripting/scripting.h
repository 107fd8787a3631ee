// These helpers are shared by the commands for scripts (EVAL, SCRIPT) and for functions (FCALL, FUNCTION).
#pragma once

#include "commands/services.h"
#include "script/scripts.h"

namespace sardine {

// Every command that runs a script or a function has these flags.
inline constexpr CommandFlags kRunsScript = kNoScript | kStale | kSkipMonitor | kNoMandatoryKeys | kRunsLong;

inline script::Scripts& scripts_of(Call& c) { return *c.services->scripts; }

// Consumes "numkeys key..." and returns the keys, leaving the other arguments. Throws CommandError if the count is
// invalid, with `bad_count_error` as the message if it is not an integer.
Words take_script_keys(Args& args, const char* bad_count_error);

// Handles SCRIPT KILL and FUNCTION KILL. Throws CommandError if nothing is running or it may not be killed.
void kill_script(Call& c, script::Kind kind);

}  // namespace sardine
