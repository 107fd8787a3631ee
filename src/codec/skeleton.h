#pragma once

#include "base/buffer.h"

namespace sardine {

// Guesses from one string which of its parts vary, and appends the skeleton of a Template that packs it. Returns false
// for text that is too long, binary or has too many parts. A wrong guess costs space, never correctness.
bool infer_skeleton(Bytes text, Buffer& skeleton);

}  // namespace sardine
