#pragma once

#include "base/buffer.h"

namespace sardine {

// Says what becomes of the first random-looking id in a text, such as hex or a UUID. It may be the same in every key,
// as the digest of a Rails template is.
enum class FirstId : uint8_t { kPlaceholder, kLiteral };

// Guesses from one string which of its parts vary, and appends the skeleton of a Template that packs it. A skeleton is
// the byte string that defines a template. Returns false for text that is too long, is binary apart from an id at its
// end, or has too many parts, and may have appended part of a skeleton by then. A wrong guess costs space, never
// correctness.
bool infer_skeleton(Bytes text, Buffer& skeleton, FirstId first_id = FirstId::kPlaceholder);

}  // namespace sardine
