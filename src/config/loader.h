#pragma once

#include <span>

#include "config/syntax.h"

namespace sardine::config {

// Reads redis-server's command line, without the program's name: [file] [--name value...]... [-]. The file comes
// first, then standard input if there is a "-", then the options, and a later value replaces an earlier one.
//
// As in Redis, `dir` changes the working directory at once, which matters to a relative `include` after it.
// Throws Error, with the file and line in its message.
Settings load(std::span<const Bytes> arguments, Settings defaults = {});

}  // namespace sardine::config
