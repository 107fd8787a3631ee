#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Splits an inline command or a line of redis.conf. "Double quotes" take \n, \xff and the like; 'single quotes' take
// only \'. Returns nothing when a quote is left open, or is closed in the middle of a word.
std::optional<std::vector<std::string>> split_words(Bytes line);

// Returns the word in a form that split_words() reads back as one word. A word that needs no quotes is left as it is.
std::string quote_word(Bytes word);

}  // namespace sardine
