#include "keys/id.h"

#include <algorithm>
#include <array>

#include "base/lanes.h"

namespace sardine {
namespace {

// Shorter ids are too few to fill a run, and longer ones are seldom consecutive. The keys of either are better off as
// neighbours in time.
constexpr size_t kMinDenseIdDigits = 3;
constexpr size_t kMaxDenseIdDigits = 10;

// Describes the last 16 bytes of a date or a time that is divided by marks. Each mask has a bit for each of those
// bytes.
struct DividedStamp {
  // In `shape`, `#` is a digit, `-` is any mark that may divide a date, and `:` and `2` are themselves.
  consteval DividedStamp(const char* shape) : size(Bytes(shape).size()) {  // NOLINT(google-explicit-constructor)
    for (size_t i = 0; i < size; ++i) {
      const uint32_t bit = 1U << (16 - size + i);
      if (shape[i] == '#') digits |= bit;
      if (shape[i] == '-') marks |= bit;
      if (shape[i] == ':') colons |= bit;
      if (shape[i] == '2') twos |= bit;
    }
  }

  size_t size;
  uint32_t digits = 0;
  uint32_t marks = 0;
  uint32_t colons = 0;
  uint32_t twos = 0;
};

// The longer ones are first.
constexpr std::array<DividedStamp, 8> kDividedStamps = {"2###-##-##-##-##", "2###-##-##-##", "2###-##-##", "##-##-2###",
                                                        "##:##:##",         "2###-#-##",     "2###-##",    "##:##"};

constexpr size_t kWindow = sizeof(lanes::Bytes16);

uint32_t digit_bits(lanes::Bytes16 window) { return lanes::to_bits(window - '0' < 10); }

// Returns the position just after the last number that is not a label, or after the last label if there is no other.
// It applies is_label() to 16 bytes at a time, because a loop over the bytes would mispredict on every hex key.
[[gnu::always_inline]] inline size_t last_number_end(Bytes key) {
  size_t label_end = 0;
  // A window's first two bytes and its last need their neighbours, so windows overlap.
  size_t start = std::max(key.size(), kWindow) - kWindow;
  size_t judged = 0xFFFF;  // A bit for each byte of the window at which a number may be found to end.
  while (true) {
    const lanes::Bytes16 window = lanes::load_padded(key, start);
    const uint32_t digits = digit_bits(window);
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

bool is_hex_letter(char c) { return static_cast<uint8_t>((c | 0x20) - 'a') < 6; }

// Returns the size of the first of kDividedStamps that ends the text, or 0.
size_t divided_stamp_size(Bytes text) {
  const size_t start = std::max(text.size(), kWindow) - kWindow;
  const lanes::Bytes16 window = lanes::load_padded(text, start);
  const size_t padding = kWindow - (text.size() - start);
  const uint32_t digits = digit_bits(window) << padding;
  const uint32_t colons = lanes::to_bits(window == ':') << padding;
  const uint32_t marks = colons | lanes::to_bits((window - '-' < 3) | (window == '_')) << padding;
  const uint32_t twos = lanes::to_bits(window == '2') << padding;
#pragma GCC unroll 8
  for (const DividedStamp& stamp : kDividedStamps) {
    const uint32_t missing =
        (stamp.digits & ~digits) | (stamp.marks & ~marks) | (stamp.colons & ~colons) | (stamp.twos & ~twos);
    if (missing == 0 && (text.size() == stamp.size || !is_digit(text[text.size() - stamp.size - 1]))) return stamp.size;
  }
  return 0;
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
    if (const size_t size = divided_stamp_size(text); size > 0) return size;
    if (before.back() == '.') return dotted_version_size(text);
  }
  // One digit is a version, a page or a shard more often than an id.
  if (digits == 1) return digits;
  const bool is_year_of_week = digits == 4 && key.substr(end).starts_with("-W");
  return is_year_of_week || is_compact_stamp(text.substr(before.size())) || announces_version(before) ? digits : 0;
}

// Returns the number before the dates, times and versions that end with `last`, if it may be one of a series. A piece
// of a hash or a UUID is not. Otherwise it returns `last`.
[[gnu::noinline]] Id id_before_stamps(Bytes key, Id last) {
  size_t end = last.end;
  while (const size_t size = stamp_size(key, end)) end = last_number_end(key.substr(0, end - size));
  if (end == last.end || end == 0) return last;
  const size_t digits = count_trailing<is_digit>(key.substr(0, end));
  const size_t letters = count_trailing<is_letter>(key.substr(0, end - digits));
  const size_t word_start = end - digits - letters;
  const bool is_inside_word = is_letter(key[end]) || (word_start > 0 && is_digit(key[word_start - 1]));
  return digits < kMinDenseIdDigits || digits > kMaxDenseIdDigits || is_inside_word ? last : Id{end, digits};
}

}  // namespace

// Most keys have only one number, or are random, and need no closer look.
Id find_id(Bytes key) {
  const size_t end = last_number_end(key);
  if (end == 0) return {};
  const size_t start = std::max(end, kWindow) - kWindow;
  const uint32_t digits_up_to_end = digit_bits(lanes::load_padded(key, start)) << (32 - (end - start));
  const Id last = {end, static_cast<size_t>(std::countl_one(digits_up_to_end))};
  const uint32_t earlier_digits =
      digits_up_to_end << last.digits |
      (start > 0 ? digit_bits(lanes::load_padded(key, 0)) & ((1U << std::min(start, kWindow)) - 1) : 0);
  if ((earlier_digits == 0 && start <= kWindow) || last.digits == end) return last;
  // Stamps follow a mark or a `v`, and have no more hex after them.
  const char before = key[end - last.digits - 1];
  const char after = key[std::min(end, key.size() - 1)];
  const bool is_in_hex = (static_cast<int>(is_hex_letter(before)) | static_cast<int>(is_hex_letter(after))) != 0;
  return is_in_hex ? last : id_before_stamps(key, last);
}

}  // namespace sardine
