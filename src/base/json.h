#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine {

// Appends the text as a JSON string, quoted and escaped. The text must be UTF-8.
void append_json_string(std::string& out, Bytes text);

}  // namespace sardine
