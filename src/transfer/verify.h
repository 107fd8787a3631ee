#pragma once

#include "transfer/ends.h"

namespace sardine::transfer {

// Compares the sources with the target, and changes neither. It prints a line for each key or library that differs,
// and a summary if none does. Throws std::runtime_error if any differs, or if an end cannot be read.
void verify(const EndOptions& options);

}  // namespace sardine::transfer
