#include "pack/format_v1/key_format.h"

#include <isa-l/crc.h>
#include <sha1.h>
#include <sha2.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/numbers.h"
#include "pack/format_v1/checked_reader.h"
#include "pack/format_v1/placeholder.h"

namespace sardine::pack {
namespace {

enum PlaceholderKind : uint8_t {
  kNone,
  kRaw,
  kDecimal,
  kLowerUuid,
  kUpperUuid,
  kLowerHex,
  kUpperHex,
  kTwoDigits,
  kOneDigit
};

constexpr Bytes kLetters = "abcdefghijklmnopqrstuvwxyz:_-./0";
constexpr auto kLetterCodes = [] {
  std::array<int8_t, 256> codes{};
  codes.fill(-1);
  for (size_t i = 0; i < kLetters.size(); ++i) codes[static_cast<uint8_t>(kLetters[i])] = static_cast<int8_t>(i);
  return codes;
}();

constexpr size_t kMaxLetters = 15;
constexpr size_t kMinHexDigits = 12;
constexpr size_t kUuidBytes = 36;
constexpr size_t kMaxDecimalDigits = 19;
// No longer key can be packed small enough to fit a field.
constexpr size_t kMaxKeyBytes = 160;

bool is_packed_letter(char c) { return kLetterCodes[static_cast<uint8_t>(c)] >= 0; }

// Describes a stretch of a key that is worth a placeholder of its own.
struct Span {
  PlaceholderKind kind;
  size_t start;
  size_t size;
  bool is_whole_word = false;
};

// Returns whether hex text is in upper case, or nullopt if it has both cases or is not hex at all. Digits alone count
// as lower case.
std::optional<bool> is_upper_hex(Bytes text) {
  bool lower = false;
  bool upper = false;
  for (const char c : text) {
    lower = lower || (c >= 'a' && c <= 'f');
    upper = upper || (c >= 'A' && c <= 'F');
    if (!is_digit(c) && (to_lower(c) < 'a' || to_lower(c) > 'f') && (c != '-' || text.size() != kUuidBytes)) {
      return std::nullopt;
    }
  }
  return lower && upper ? std::nullopt : std::optional(upper);
}

std::optional<Span> uuid_at(Bytes key, size_t start) {
  const Bytes text = key.substr(start, kUuidBytes);
  if (text.size() < kUuidBytes || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-') {
    return std::nullopt;
  }
  const auto upper = std::ranges::count(text, '-') == 4 ? is_upper_hex(text) : std::nullopt;
  if (!upper) return std::nullopt;
  return Span{*upper ? kUpperUuid : kLowerUuid, start, kUuidBytes};
}

class Spans {
 public:
  explicit Spans(Bytes key) {
    for (size_t start = 0; start < key.size();) start = is_alphanumeric(key[start]) ? add_word(key, start) : start + 1;
  }

  std::span<const Span> all() const { return {spans_.data(), count_}; }

  // Returns the last number that is a word of its own, or else the last number that ends a word, or else null.
  const Span* id() const {
    const Span* found = nullptr;
    for (const Span& span : all()) {
      if (span.kind == kDecimal && (span.is_whole_word || found == nullptr || !found->is_whole_word)) found = &span;
    }
    return found;
  }

 private:
  size_t add_word(Bytes key, size_t start) {
    if (const auto uuid = uuid_at(key, start)) return add(*uuid);
    size_t end = start;
    size_t digits_start = start;
    size_t digits = 0;
    for (; end < key.size() && is_alphanumeric(key[end]); ++end) {
      if (is_digit(key[end])) {
        ++digits;
      } else {
        digits_start = end + 1;
      }
    }
    const Bytes word = key.substr(start, end - start);
    if (word.size() >= kMinHexDigits && (digits < word.size() || digits > kMaxDecimalDigits + 2)) {
      if (const auto upper = is_upper_hex(word)) return add({*upper ? kUpperHex : kLowerHex, start, word.size()});
    }
    if (digits > 0 && digits == end - digits_start && digits <= kMaxDecimalDigits + 2) {
      add({kDecimal, digits_start, digits, digits_start == start});
    }
    return end;
  }

  size_t add(const Span& span) {
    spans_[count_++] = span;
    return span.start + span.size;
  }

  std::array<Span, kMaxKeyBytes / 2 + 1> spans_;
  size_t count_ = 0;
};

Placeholder placeholder_for(PlaceholderKind kind, size_t size) {
  constexpr std::array kPlaceholders = {Placeholder::kDecimal, Placeholder::kLowerUuid, Placeholder::kUpperUuid,
                                        Placeholder::kLowerHex, Placeholder::kUpperHex};
  return {kPlaceholders[kind - kDecimal], static_cast<uint8_t>(size)};
}

class PieceWriter {
 public:
  explicit PieceWriter(Buffer& out) : out_(out) {}

  // Writes the pieces for literal text. The last piece announces a placeholder of this kind, which the caller then
  // writes.
  void add(Bytes literal, PlaceholderKind kind) {
    for (const char c : literal) shape_ = shape_ * 31 + static_cast<uint8_t>(c == '0' ? 0 : c);
    for (;;) {
      const auto letters = static_cast<size_t>(
          std::ranges::find_if_not(literal.substr(0, kMaxLetters), is_packed_letter) - literal.begin());
      if (letters == literal.size()) return add_piece(literal, kind);
      if (letters == kMaxLetters) {
        add_piece(literal.substr(0, letters), kNone);
        literal.remove_prefix(letters);
        continue;
      }
      // The raw bytes reach to the last byte that is not a letter, since starting a piece at each change between
      // letters and other bytes would cost more than it saves.
      const size_t end = static_cast<size_t>(
          std::find_if_not(literal.rbegin(), literal.rend(), is_packed_letter).base() - literal.begin());
      add_piece(literal.substr(0, letters), kRaw);
      out_.append_sized(literal.substr(letters, end - letters));
      literal.remove_prefix(end);
      if (literal.empty() && kind == kNone) return;
    }
  }

  uint32_t shape() const { return shape_; }

 private:
  void add_piece(Bytes letters, PlaceholderKind kind) {
    out_.append_byte(static_cast<uint8_t>(kind << 4 | letters.size()));
    __uint128_t bits = 0;
    for (size_t i = 0; i < letters.size(); ++i) {
      bits |= __uint128_t(kLetterCodes[static_cast<uint8_t>(letters[i])]) << (5 * i);
    }
    store(out_.room(sizeof bits), bits);
    out_.extend((5 * letters.size() + 7) / 8);
  }

  Buffer& out_;
  uint32_t shape_ = 0;
};

// Appends the packed key, and returns its shape.
uint32_t pack_key(Bytes key, Buffer& out) {
  const Spans spans(key);
  const Span* id = spans.id();
  const size_t member_digits = id == nullptr ? 0 : std::min<size_t>(id->size, 2);
  if (id != nullptr) {
    const char* last = &key[id->start + id->size - 1];
    out.append_byte(
        static_cast<uint8_t>(kFirstMemberMark + (*last - '0') + (member_digits == 2 ? 10 * (last[-1] - '0') : 0)));
  }
  PieceWriter pieces(out);
  size_t done = 0;
  for (const Span& span : spans.all()) {
    Bytes text = key.substr(span.start, span.size - (&span == id ? member_digits : 0));
    // Leading zeros, and digits beyond what 64 bits hold, go with the literal.
    while (span.kind == kDecimal && !text.empty() && (text[0] == '0' || text.size() > kMaxDecimalDigits)) {
      text.remove_prefix(1);
    }
    if (!text.empty()) {
      pieces.add({&key[done], text.data()}, span.kind);
      done = static_cast<size_t>(text.end() - key.begin());
      if (span.kind >= kLowerHex) out.append_byte(static_cast<uint8_t>(text.size()));
      placeholder_for(span.kind, text.size()).pack(text, false, out);
    }
    if (&span != id) continue;
    pieces.add(key.substr(done, span.start + span.size - member_digits - done),
               member_digits == 2 ? kTwoDigits : kOneDigit);
    done = span.start + span.size;
  }
  if (done < key.size() || key.empty()) pieces.add(key.substr(done), kNone);
  return pieces.shape();
}

void print_placeholder(PlaceholderKind kind, CheckedReader& packed, std::string& key) {
  if (kind == kDecimal) {
    key += std::to_string(packed.varint());
    return;
  }
  const size_t size = kind >= kLowerHex ? packed.byte() : 32;
  ByteReader digits(packed.take((size + 1) / 2));
  std::array<char, 256 + kMaxIntegerChars> text;
  key.append(text.data(), placeholder_for(kind, size).print(digits, false, text.data()));
}

}  // namespace

Field::Field(Bytes key) {
  Scratch packed;
  if (key.size() <= kMaxKeyBytes) shape_ = pack_key(key, packed);
  if (packed.empty() || packed.size() > kMaxBytes) {
    SHA2_CTX digest;
    SHA256Init(&digest);
    SHA256Update(&digest, reinterpret_cast<const uint8_t*>(key.data()), key.size());
    packed.clear();
    packed.append_byte(kDigestMark);
    SHA256Final(reinterpret_cast<uint8_t*>(packed.extend(SHA256_DIGEST_LENGTH)), &digest);
    shape_ = 0;
  }
  copy_bytes(bytes_.data(), packed.view());
  size_ = static_cast<uint8_t>(packed.size());
}

// Eight bands of tags get an eighth of the groups each, so the last tags fill over three times as fast as the first.
// Were they alike, all leaves would grow through the backend's size classes together, and leave their slabs half empty.
size_t Field::tag() const {
  constexpr std::array<size_t, 9> kBands = {0, 869, 1600, 2214, 2731, 3165, 3530, 3837, kTags};
  const uint32_t hash = crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(group().data()), group().size());
  const size_t band = hash % 8;
  return kBands[band] + hash / 8 % (kBands[band + 1] - kBands[band]);
}

std::string key_of(Bytes field) {
  CheckedReader packed(field);
  const size_t member = !field.empty() && byte_at(field, 0) >= kFirstMemberMark ? packed.byte() - kFirstMemberMark : 0;
  std::string key;
  while (!packed.done()) {
    const uint8_t head = packed.byte();
    const size_t letters = head & kMaxLetters;
    __uint128_t bits = 0;
    packed.take((5 * letters + 7) / 8).copy(reinterpret_cast<char*>(&bits), sizeof bits);
    for (size_t i = 0; i < letters; ++i) {
      key += kLetters[static_cast<size_t>(bits & 31)];
      bits >>= 5;
    }

    const auto kind = static_cast<PlaceholderKind>(head >> 4);
    if (kind > kOneDigit) throw_damaged();
    if (kind == kRaw) key += packed.sized();
    if (kind >= kDecimal && kind <= kUpperHex) print_placeholder(kind, packed, key);
    if (kind == kTwoDigits) key += static_cast<char>('0' + member / 10);
    if (kind >= kTwoDigits) key += static_cast<char>('0' + member % 10);
  }
  return key;
}

Path::Path(Bytes group) {
  SHA1_CTX digest;
  SHA1Init(&digest);
  SHA1Update(&digest, reinterpret_cast<const uint8_t*>(group.data()), group.size());
  SHA1Final(digest_.data(), &digest);
}

}  // namespace sardine::pack
