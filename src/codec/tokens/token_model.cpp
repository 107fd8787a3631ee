#include "codec/tokens/token_model.h"

#include <algorithm>
#include <utility>

namespace sardine {
namespace {

// Bit n-1 of a hint is for tokens of n bytes. Each prefix size covers the token sizes from its own up to the next one.
constexpr std::array<size_t, 4> kHintPrefixes = {2, 3, 6, 10};
constexpr std::array<uint32_t, 4> kHintedSizes = {0x0002, 0x001C, 0x01E0, 0xFE00};

constexpr size_t kHintsPerCode = 4;

constexpr uint64_t low_bytes(size_t count) { return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * count)) - 1; }

constexpr auto kPrefixMasks = [] {
  std::array<std::array<uint64_t, 2>, Token::kMaxBytes + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) {
    masks[size] = {low_bytes(size), low_bytes(size - std::min<size_t>(size, 8))};
  }
  return masks;
}();

// Returns a copy of the text, in `space`, that can be read a whole token past its end.
const char* padded(Bytes text, Buffer& space) {
  space.room(text.size() + Token::kMaxBytes);
  space.append(text);
  space.append_fixed(std::array<char, Token::kMaxBytes>{});
  return space.data();
}

}  // namespace

TokenModel::TokenModel(unsigned code_bits)
    : words_(size_t{1} << code_bits),
      sizes_(words_.size()),
      shifts_(words_.size() / 2),
      size_hints_(words_.size() * kHintsPerCode) {
  assert(code_count() <= kMaxCodes);
  for (size_t byte = 0; byte < kSingleBytes; ++byte) {
    words_[byte].low = byte;
    sizes_[byte] = 1;
  }
}

TokenModel::TokenModel(std::span<const Token> tokens)
    : TokenModel(static_cast<unsigned>(std::bit_width(std::max(kSingleBytes + tokens.size(), kMinCodes) - 1))) {
  place(tokens);
}

uint64_t TokenModel::hash_of(Words words, size_t size) {
  const __uint128_t product = __uint128_t{words.low ^ 0x9E3779B97F4A7C15} * ((words.high + size) ^ 0xD1B54A32D192ED03);
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

size_t TokenModel::hint_slot(Words words, size_t prefix, size_t code_mask) {
  // Shifting the unwanted bytes out through the multiplier saves masking them.
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const uint64_t mixed = prefix <= 8 ? words.low * (kOdd << (64 - 8 * prefix))
                                     : words.low * kOdd + words.high * (kOdd << (128 - 8 * prefix));
  return mixed >> (64 - std::bit_width(kMaxCodes * kHintsPerCode - 1)) & ((code_mask + 1) * kHintsPerCode - 1);
}

// Gives the tokens their codes. The fullest buckets go first, while many codes are free.
void TokenModel::place(std::span<const Token> tokens) {
  struct Member {
    size_t bucket;
    size_t home;
    const Token* token;
  };
  std::vector<Member> members;
  for (const Token& token : tokens) {
    const uint64_t hash = hash_of(std::bit_cast<Words>(token.bytes), token.size);
    members.push_back({bucket_of(hash, code_count() - 1), hash & (code_count() - 1), &token});
  }
  std::ranges::stable_sort(members, {}, &Member::bucket);
  std::vector<std::span<Member>> buckets;
  for (auto first = members.begin(); first != members.end();) {
    const auto last = std::find_if(first, members.end(), [&](const Member& m) { return m.bucket != first->bucket; });
    buckets.emplace_back(first, last);
    first = last;
  }
  std::ranges::stable_sort(buckets, std::greater(), &std::span<Member>::size);

  size_t first_free = kSingleBytes;
  for (const std::span<Member> bucket : buckets) {
    while (sizes_[first_free] != 0) ++first_free;
    const auto fits = [&](size_t shift) {
      return std::ranges::all_of(bucket, [&](const Member& member) { return sizes_[member.home ^ shift] == 0; });
    };
    // If no shift fits them all, the last one tried takes those that it can.
    size_t code = first_free;
    while (code + 1 < code_count() && !fits(code ^ bucket[0].home)) ++code;
    const size_t shift = code ^ bucket[0].home;
    shifts_[bucket[0].bucket] = static_cast<uint16_t>(shift);
    for (const Member& member : bucket) {
      if (sizes_[member.home ^ shift] == 0) add(*member.token, member.home ^ shift);
    }
  }
}

void TokenModel::add(const Token& token, size_t code) {
  words_[code] = std::bit_cast<Words>(token.bytes);
  sizes_[code] = token.size;
  const size_t prefix = *(std::ranges::upper_bound(kHintPrefixes, token.size) - 1);
  size_hints_[hint_slot(words_[code], prefix, code_count() - 1)] |= static_cast<uint16_t>(1U << (token.size - 1));
}

// Splits text into tokens. It keeps its own copies of the tables' addresses, so that the compiler need not assume that
// writing the output changes them.
struct TokenModel::Matcher {
  explicit Matcher(const TokenModel& model)
      : words(model.words_.data()),
        sizes(model.sizes_.data()),
        shifts(model.shifts_.data()),
        size_hints(model.size_hints_.data()),
        code_mask(model.code_count() - 1) {}

  // Returns the longest token that the text starts with. `allowed` has bit n-1 set for each size n that may be taken.
  // The first size tried is usually right, so the processor starts the next token's search on that prediction while
  // this one is still being checked.
  [[gnu::always_inline]] Match longest(const char* text, uint32_t allowed) const {
    const auto ahead = load<Words>(text);
    uint32_t candidates = 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < kHintPrefixes.size(); ++i) {
      candidates |= size_hints[hint_slot(ahead, kHintPrefixes[i], code_mask)] & kHintedSizes[i];
    }
    for (candidates &= allowed;;) {
      const auto size = static_cast<uint32_t>(32 - __builtin_clz(candidates));
      const Words prefix = {ahead.low & kPrefixMasks[size][0], ahead.high & kPrefixMasks[size][1]};
      const uint64_t hash = hash_of(prefix, size);
      const size_t hashed_code = (hash ^ shifts[bucket_of(hash, code_mask)]) & code_mask;
      const size_t single = 0 - size_t{size == 1};
      const size_t code = (prefix.low & single) | (hashed_code & ~single);
      if (((words[code].low ^ prefix.low) | (words[code].high ^ prefix.high) | (sizes[code] ^ size)) == 0) {
        return {static_cast<uint32_t>(code), size};
      }
      candidates ^= 1U << (size - 1);
    }
  }

  // Calls `visit` with the code of each token. The text must be padded.
  template <class Visitor>
  [[gnu::always_inline]] void parse(Bytes text, size_t max_bytes, Visitor visit) const {
    const char* end = text.data() + text.size();
    for (const char* at = text.data(); at != end;) {
      const Match match = longest(at, (1U << std::min(max_bytes, static_cast<size_t>(end - at))) - 1);
      at += match.size;
      visit(static_cast<uint16_t>(match.code));
    }
  }

  const Words* words;
  const uint8_t* sizes;
  const uint16_t* shifts;
  const uint16_t* size_hints;
  size_t code_mask;
};

void TokenModel::parse(Bytes text, size_t max_bytes, std::vector<uint16_t>& codes) const {
  Scratch space;
  Matcher(*this).parse({padded(text, space), text.size()}, max_bytes, [&](uint16_t code) { codes.push_back(code); });
}

char* TokenModel::parse_padded(Bytes text, char* codes) const {
  Matcher(*this).parse(text, Token::kMaxBytes, [&](uint16_t code) {
    store(codes, code);
    codes += sizeof code;
  });
  return codes;
}

}  // namespace sardine
