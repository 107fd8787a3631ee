#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Returns the distinct substrings that are worth a token each, best first, or nothing if the items do not compress.
// Each item represents `scale` similar items of the whole data. Any choice of tokens makes a valid model, so stored
// formats may use this too.
std::optional<std::vector<std::string>> choose_tokens(std::span<const Bytes> items, double scale);

}  // namespace sardine
