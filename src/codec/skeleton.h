#pragma once

#include "base/buffer.h"

namespace sardine {

// Guesses from one string which of its parts vary, and appends the skeleton of a Template that packs it. Returns false
// for text that is too long or has too many parts. A wrong guess costs space, never correctness.
bool infer_skeleton(Bytes text, Buffer& skeleton);

// One or two digits straight after a letter are part of a name ("v2", "md5"), not an id.
bool is_label_number(Bytes text, size_t start, size_t end);

}  // namespace sardine
