#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine {

// Returns the bytes as printable ASCII in double quotes, which split_words() reads back as one word.
std::string quote(Bytes word);

}  // namespace sardine
