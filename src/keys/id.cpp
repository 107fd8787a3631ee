#include "keys/id.h"

#include <algorithm>
#include <array>

#include "base/lanes.h"

namespace sardine {
namespace {

// Longer ids are seldom consecutive, so their keys are better off as neighbours in time.
constexpr size_t kMaxDenseIdDigits = 12;

// In these, `#` is a digit, `-` is any mark that may divide a date, and `:` and `2` are themselves. Longer ones are
// first.
constexpr std::array<Bytes, 8> kDividedStamps = {"2###-##-##-##-##", "2###-##-##-##", "2###-##-##", "##-##-2###",
                                                 "##:##:##",         "2###-#-##",     "2###-##",    "##:##"};

// Returns the position just after the last number that is not a label, or after the last label if there is no other.
// It applies is_label() to 16 bytes at a time, because a loop over the bytes would mispredict on every hex key.
size_t last_number_end(Bytes key) {
  constexpr size_t kWindow = sizeof(lanes::Bytes16);
  std::array<char, kWindow> padded{};
  if (key.size() < kWindow) {
    copy_bytes(padded.data(), key);
    key = {padded.data(), kWindow};
  }
  size_t label_end = 0;
  // A window's first two bytes and its last need their neighbours, so windows overlap.
  size_t start = key.size() - kWindow;
  size_t judged = 0xFFFF;  // A bit for each byte of the window at which a number may be found to end.
  while (true) {
    const auto window = load<lanes::Bytes16>(&key[start]);
    const uint32_t digits = lanes::to_bits(window - '0' < 10);
    const uint32_t letters = lanes::to_bits((window | 0x20) - 'a' < 26);
    const size_t ends = digits & ~(digits >> 1) & judged & (start > 0 ? ~3U : ~0U);
    const size_t id_ends = ends & ~(letters << 1 | (letters << 2 & digits << 1));
    if (id_ends != 0) return start + static_cast<size_t>(std::bit_width(id_ends));
    if (label_end == 0 && ends != 0) label_end = start + static_cast<size_t>(std::bit_width(ends));
    if (start == 0) return label_end;
    start -= std::min(start, kWindow - 3);
    judged = 0x7FFF;
  }
}

// Returns how many characters at the end of the text belong to a class.
template <bool (*Belongs)(char)>
size_t count_trailing(Bytes text) {
  size_t count = 0;
  while (count < text.size() && Belongs(text[text.size() - 1 - count])) ++count;
  return count;
}

bool is_date_mark(char c) { return c == '-' || c == '/' || c == '.' || c == '_' || c == ':'; }

bool ends_with_stamp(Bytes text, Bytes shape) {
  if (text.size() < shape.size()) return false;
  const size_t start = text.size() - shape.size();
  const auto fits = [](char c, char wanted) {
    if (wanted == '#') return is_digit(c);
    return wanted == '-' ? is_date_mark(c) : c == wanted;
  };
  return (start == 0 || !is_digit(text[start - 1])) && std::ranges::equal(text.substr(start), shape, fits);
}

// Returns whether the digits look like 202612, 20261229 with or without a time, or a Unix time in seconds or finer.
bool is_compact_stamp(Bytes digits) {
  if (digits.size() < 6) return false;
  const bool has_year = digits.starts_with("20") && digits[2] >= '2' && digits[2] <= '4';
  if (has_year && (digits.size() == 6 || (digits.size() >= 8 && digits[4] <= '1'))) return true;
  const Bytes era = digits.substr(0, 2);
  return (digits.size() == 10 || digits.size() == 13 || digits.size() == 16) && era >= "16" && era <= "21";
}

// Returns whether the text ends in a word such as "version", and perhaps a mark after that.
bool announces_version(Bytes text) {
  if (!text.empty() && !is_alphanumeric(text.back())) text.remove_suffix(1);
  if (text.empty() || (text.back() != 'v' && text.back() != 'r' && text.back() != 'n')) return false;
  const Bytes word = text.substr(text.size() - count_trailing<is_letter>(text));
  return word == "v" || word == "ver" || word == "version" || word == "rev" || word == "revision";
}

// Returns the size of the 1.2 or 1.2.3 that ends the text, or 0. Four such parts are an address, which is an id.
size_t dotted_version_size(Bytes text) {
  constexpr size_t kMaxParts = 3;
  Bytes rest = text;
  for (size_t parts = 1; parts <= kMaxParts; ++parts) {
    rest.remove_suffix(count_trailing<is_digit>(rest));
    const bool goes_on = rest.size() >= 2 && rest.back() == '.' && is_digit(rest[rest.size() - 2]);
    if (!goes_on) return parts > 1 ? text.size() - rest.size() : 0;
    rest.remove_suffix(1);
  }
  return 0;
}

// Returns the size of the date, time or version that ends with the number at `end`, or 0 if there is none.
size_t stamp_size(Bytes key, size_t end) {
  const Bytes text = key.substr(0, end);
  const size_t digits = count_trailing<is_digit>(text);
  const Bytes before = text.substr(0, end - digits);
  if (before.size() < 2) return 0;
  if (is_date_mark(before.back()) && is_digit(before[before.size() - 2])) {
    for (const Bytes shape : kDividedStamps) {
      if (ends_with_stamp(text, shape)) return shape.size();
    }
    if (const size_t size = dotted_version_size(text); size > 0) return size;
  }
  const bool is_year_of_week = digits == 4 && key.substr(end).starts_with("-W");
  return is_year_of_week || is_compact_stamp(text.substr(before.size())) || announces_version(before) ? digits : 0;
}

// Returns whether the number at `end` may be one of a series. A piece of a hash or a UUID is not.
bool may_be_dense_id(Bytes key, size_t end) {
  const size_t digits = count_trailing<is_digit>(key.substr(0, end));
  const size_t letters = count_trailing<is_letter>(key.substr(0, end - digits));
  const size_t word_start = end - digits - letters;
  const bool is_inside_word = is_letter(key[end]) || (word_start > 0 && is_digit(key[word_start - 1]));
  return digits <= kMaxDenseIdDigits && !is_inside_word && !is_label(key, end - digits, end);
}

}  // namespace

size_t find_id_end(Bytes key) {
  const size_t last = last_number_end(key);
  size_t end = last;
  while (const size_t size = stamp_size(key, end)) end = last_number_end(key.substr(0, end - size));
  return end != last && end > 0 && may_be_dense_id(key, end) ? end : last;
}

}  // namespace sardine
