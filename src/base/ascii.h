// These functions classify characters and change their case as ASCII, whatever the locale.
#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine {

constexpr bool is_digit(char c) { return static_cast<uint8_t>(c - '0') < 10; }
constexpr bool is_lower(char c) { return static_cast<uint8_t>(c - 'a') < 26; }
constexpr bool is_upper(char c) { return static_cast<uint8_t>(c - 'A') < 26; }
constexpr bool is_letter(char c) { return is_lower(static_cast<char>(c | 0x20)); }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_control(char c) { return static_cast<uint8_t>(c) < ' ' || c == 0x7F; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c | 0x20) : c; }
constexpr char to_upper(char c) { return is_lower(c) ? static_cast<char>(c & ~0x20) : c; }

// Returns the characters at the front of the text that belong to a class.
template <bool (*Belongs)(char)>
Bytes leading(Bytes text) {
  size_t size = 0;
  while (size < text.size() && Belongs(text[size])) ++size;
  return {text.data(), size};
}

inline bool equals_ignoring_case(Bytes left, Bytes right) {
  if (left.size() != right.size()) return false;
  for (size_t i = 0; i < left.size(); ++i) {
    if (to_lower(left[i]) != to_lower(right[i])) return false;
  }
  return true;
}

inline std::string lowercase(Bytes text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}

inline std::string uppercase(Bytes text) {
  std::string result(text);
  for (char& c : result) c = to_upper(c);
  return result;
}

}  // namespace sardine
