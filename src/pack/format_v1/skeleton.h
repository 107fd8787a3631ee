// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's skeleton code in src/codec, which is free to change.
#pragma once

#include "base/buffer.h"

namespace sardine::pack {

// Guesses from one string which of its parts vary, and appends the skeleton of a Template that packs it. A skeleton is
// a template written as bytes (see template.h). Returns false if the text is too long, is binary or has too many parts,
// and may then have appended part of a skeleton. A wrong guess costs space, never correctness.
bool infer_skeleton(Bytes text, Buffer& skeleton);

}  // namespace sardine::pack
