#include "analyze/key_mask.h"

#include <algorithm>

#include "base/ascii.h"

namespace sardine::analyze {
namespace {

// A segment lies between separators. Its words are joined by the joiners.
constexpr Bytes kSeparators = ":/|,;={}[]()#?& ";
constexpr Bytes kJoiners = "_-.*";
constexpr size_t kFewKeys = 3;
constexpr size_t kMaxSegmentBytes = 48;
constexpr size_t kMaxWordBytes = 16;
constexpr size_t kMaxConsonantsInARow = 4;
constexpr size_t kMaxDigitsInWord = 2;
// In camelCase, a capital is followed by at least this many small letters.
constexpr size_t kMinHumpLetters = 2;
// An IPv6 or a MAC address has at least this many colons, or two together.
constexpr size_t kColonsInAddress = 5;

bool is_vowel(char c) { return Bytes("aeiouyAEIOUY").find(c) != Bytes::npos; }
bool is_beyond_ascii(char c) { return static_cast<uint8_t>(c) > INT8_MAX; }

bool is_pronounceable(Bytes letters) {
  size_t consonants = 0;
  for (const char c : letters) {
    consonants = is_vowel(c) ? 0 : consonants + 1;
    if (consonants > kMaxConsonantsInARow) return false;
  }
  return letters.size() <= kMaxWordBytes;
}

// A word is in small letters, in capitals, in camelCase or in another script, and may end in a digit or two, as "v2".
bool is_plain_word(Bytes word) {
  if (std::ranges::all_of(word, is_beyond_ascii)) return word.size() <= kMaxWordBytes;
  Bytes letters = leading<is_letter>(word);
  const Bytes digits = word.substr(letters.size());
  if (digits.size() > kMaxDigitsInWord || leading<is_digit>(digits) != digits) return false;
  if (leading<is_upper>(letters) == letters) return is_pronounceable(letters);
  for (bool is_first = true; !letters.empty(); is_first = false) {
    const size_t small = leading<is_lower>(letters.substr(1)).size();
    if ((small < kMinHumpLetters && !is_first) || !is_pronounceable(letters.substr(0, 1 + small))) return false;
    letters.remove_prefix(1 + small);
  }
  return true;
}

// Returns whether it looks like a host's or a person's name, unlike "cache.users.*" and a class such as
// "com.acme.Order".
bool has_dotted_name(Bytes segment) {
  const size_t last_dot = segment.rfind('.');
  if (last_dot == Bytes::npos || segment.ends_with(".*")) return false;
  const bool is_class = segment.find('.') < last_dot && !leading<is_upper>(segment.substr(last_dot + 1)).empty() &&
                        !leading<is_lower>(segment.substr(last_dot + 2)).empty();
  return !is_class;
}

bool is_plain_segment(Bytes segment) {
  // Letters after a `*` are what is left of a token whose digits have been taken out.
  for (size_t at = segment.find('*'); at != Bytes::npos; at = segment.find('*', at + 1)) {
    if (at + 1 < segment.size() && is_alphanumeric(segment[at + 1])) return false;
  }
  if (has_dotted_name(segment)) return false;
  if (segment.size() > kMaxSegmentBytes) return false;
  for (size_t start = 0; start < segment.size();) {
    const size_t end = std::min(segment.find_first_of(kJoiners, start), segment.size());
    if (!is_plain_word(segment.substr(start, end - start))) return false;
    start = end + 1;
  }
  return true;
}

bool is_hex_group(Bytes segment) {
  return segment.size() <= 4 && segment.find_first_not_of("0123456789abcdefABCDEF*") == Bytes::npos;
}

}  // namespace

std::string masked_pattern(Bytes pattern, size_t key_count) {
  const bool is_telling = key_count <= kFewKeys || pattern.find('*') == Bytes::npos;
  const bool may_have_address =
      static_cast<size_t>(std::ranges::count(pattern, ':')) >= kColonsInAddress || pattern.find("::") != Bytes::npos;
  std::string masked;
  for (Bytes rest = pattern;;) {
    const size_t end = rest.find_first_of(kSeparators);
    const Bytes segment = rest.substr(0, end);
    const bool is_shown = is_plain_segment(segment) && !(may_have_address && !segment.empty() && is_hex_group(segment));
    masked += is_shown && (end != Bytes::npos || !is_telling) ? segment : "*";
    if (end == Bytes::npos) return masked;
    masked += rest[end];
    rest.remove_prefix(end + 1);
    // What follows "https:" is an address.
    if ((is_telling && !segment.empty()) || rest.starts_with("//")) return masked + "*";
  }
}

}  // namespace sardine::analyze
