#pragma once

#include "base/ascii.h"

namespace sardine {

// Returns whether the character is a digit of any spelling of base64.
constexpr bool is_base64(char c) { return is_alphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_'; }

// Returns whether the text switches between upper case, lower case and digits far more often than names do.
inline bool looks_random(Bytes text) {
  constexpr size_t kMinSwitchesInTen = 3;
  size_t switches = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    const char before = text[i - 1];
    const char after = text[i];
    const bool is_same_class = is_digit(before) == is_digit(after) && is_upper(before) == is_upper(after);
    switches += is_alphanumeric(before) && is_alphanumeric(after) && !is_same_class ? 1 : 0;
  }
  return switches * 10 >= text.size() * kMinSwitchesInTen;
}

}  // namespace sardine
