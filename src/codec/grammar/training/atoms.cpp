#include "codec/grammar/training/atoms.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/utf8.h"
#include "codec/number_format.h"
#include "codec/random_text.h"

namespace sardine::grammar {
namespace {

constexpr size_t kMinLongNumberBytes = 7;
constexpr size_t kMinBase64Bytes = 20;
constexpr size_t kUuidBytes = 36;

struct Atom {
  Mark mark;
  size_t size;
};

size_t letters_size(Bytes text) {
  size_t size = 0;
  while (size < text.size()) {
    const size_t next = is_letter(text[size]) ? 1 : multibyte_size(text.substr(size));
    if (next == 0) break;
    size += next;
  }
  return size;
}

// Returns the size of the digits at the front, with any dots between them.
size_t dotted_digits_size(Bytes text) {
  size_t size = leading<is_digit>(text).size();
  while (size + 1 < text.size() && text[size] == '.' && is_digit(text[size + 1])) {
    size += 1 + leading<is_digit>(text.substr(size + 1)).size();
  }
  return size;
}

bool starts_with_uuid(Bytes text) {
  if (text.size() < kUuidBytes) return false;
  for (const size_t dash : {8, 13, 18, 23}) {
    if (text[dash] != '-') return false;
  }
  return std::ranges::count_if(text.substr(0, kUuidBytes), is_alphanumeric) == kUuidBytes - 4;
}

// Returns the size of the date, the time or both at the front, or 0.
size_t moment_size(Bytes text) {
  for (const NumberFormat format : {NumberFormat{NumberFormat::Kind::kDateTime, 0, 'T'},
                                    {NumberFormat::Kind::kDateTime, 0, ' '},
                                    {NumberFormat::Kind::kDate},
                                    {NumberFormat::Kind::kTime}}) {
    if (Bytes rest = text; format.take(rest)) {
      const size_t last_digit = text.size() - rest.size() - 1;
      return last_digit + dotted_digits_size(text.substr(last_digit));
    }
  }
  return 0;
}

// Paths and slugs have the characters of base64 too, but more punctuation, and one case.
bool is_random_base64(Bytes chars) {
  constexpr size_t kMostPunctuationOneIn = 6;
  const auto punctuation = chars.size() - static_cast<size_t>(std::ranges::count_if(chars, is_alphanumeric));
  return chars.size() >= kMinBase64Bytes && punctuation * kMostPunctuationOneIn <= chars.size() &&
         std::ranges::any_of(chars, is_upper) && std::ranges::any_of(chars, is_lower) && looks_random(chars);
}

// Returns the atom at the front of text that starts with a letter, a digit or a multibyte character.
Atom word_or_number(Bytes text) {
  if (starts_with_uuid(text)) return {Mark::kWord, kUuidBytes};
  const bool is_number = is_digit(text[0]);
  if (const size_t size = is_number ? moment_size(text) : 0; size > 0) return {Mark::kLongNumber, size};
  // `user7` and `12px` are two atoms each, but text that switches again is an id.
  const size_t first = is_number ? dotted_digits_size(text) : letters_size(text);
  const size_t second =
      first + (is_number ? letters_size(text.substr(first)) : leading<is_digit>(text.substr(first)).size());
  if (const size_t more = leading<is_alphanumeric>(text.substr(second)).size(); more > 0)
    return {Mark::kWord, second + more};
  if (!is_number) return {Mark::kWord, first};
  return {first >= kMinLongNumberBytes ? Mark::kLongNumber : Mark::kNumber, first};
}

}  // namespace

void mark_atoms(Bytes text, std::span<Mark> marks) {
  std::ranges::fill(marks, Mark::kJoined);
  size_t base64_checked_until = 0;
  for (size_t at = 0; at < text.size();) {
    const Bytes rest = text.substr(at);
    Atom atom = {Mark::kByte, 1};
    // A letter beside a zero byte is more likely a tag or half of a length than a part of a word.
    const bool follows_zero = at > 0 && text[at - 1] == '\0';
    if (!follows_zero && (is_alphanumeric(rest[0]) || multibyte_size(rest) > 0)) {
      atom = word_or_number(rest);
      if (atom.size > 1 && atom.size < rest.size() && rest[atom.size] == '\0' && is_letter(rest[atom.size - 1]))
        --atom.size;
    } else if (rest.size() > 1 && rest[0] == '-' && is_digit(rest[1]) && (at == 0 || !is_alphanumeric(text[at - 1]))) {
      atom = word_or_number(rest.substr(1));
      ++atom.size;
    }
    if (at >= base64_checked_until && !follows_zero && is_base64(rest[0])) {
      const Bytes chars = leading<is_base64>(rest);
      base64_checked_until = at + chars.size();
      if (is_random_base64(chars))
        atom = {Mark::kWord, std::min(rest.find_first_not_of('=', chars.size()), rest.size())};
    }
    marks[at] = atom.mark;
    at += atom.size;
  }
}

}  // namespace sardine::grammar
