#include "codec/token_model.h"

#include <algorithm>
#include <utility>

namespace sardine {
namespace {

// Bit n-1 of a hint is for tokens of n bytes. Each prefix answers for the sizes from its own up to the next prefix's.
constexpr std::array<size_t, 4> kHintPrefixes = {2, 3, 6, 10};
constexpr std::array<uint32_t, 4> kHintedSizes = {0x0002, 0x001C, 0x01E0, 0xFE00};

constexpr uint64_t low_bytes(size_t count) { return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * count)) - 1; }

constexpr auto kPrefixMasks = [] {
  std::array<std::array<uint64_t, 2>, Token::kMaxBytes + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size)
    masks[size] = {low_bytes(size), low_bytes(size - std::min<size_t>(size, 8))};
  return masks;
}();

// A copy of the text that can be read a whole token past its end.
const char* padded(Bytes text, Buffer& space) {
  space.room(text.size() + Token::kMaxBytes);
  space.append(text);
  space.append_fixed(std::array<char, Token::kMaxBytes>{});
  return space.data();
}

}  // namespace

TokenModel::TokenModel(std::span<const Token> tokens)
    : code_bits_(static_cast<unsigned>(std::bit_width(std::max(kSingleBytes + tokens.size(), kMinCodes) - 1))),
      words_(size_t{1} << code_bits_),
      sizes_(words_.size()),
      shifts_(words_.size() / 2),
      size_hints_(words_.size() * 2) {
  assert(code_count() <= kMaxCodes);
  for (size_t byte = 0; byte < kSingleBytes; ++byte) {
    words_[byte].low = byte;
    sizes_[byte] = 1;
  }
  place(tokens);
}

uint64_t TokenModel::hash_of(Words words, size_t size) {
  const __uint128_t product = __uint128_t{words.low ^ 0x9E3779B97F4A7C15} * ((words.high + size) ^ 0xD1B54A32D192ED03);
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

size_t TokenModel::hint_slot(Words words, size_t prefix) const {
  const uint64_t mixed = (words.low & kPrefixMasks[prefix][0]) + (words.high & kPrefixMasks[prefix][1]) * 0x10001000193;
  return mixed * 0x9E3779B97F4A7C15 >> (63 - code_bits_);
}

// The fullest buckets go first, while many codes are free.
void TokenModel::place(std::span<const Token> tokens) {
  struct Member {
    size_t bucket;
    size_t home;
    const Token* token;
  };
  std::vector<Member> members;
  for (const Token& token : tokens) {
    const uint64_t hash = hash_of(std::bit_cast<Words>(token.bytes), token.size);
    members.push_back({bucket_of(hash), hash & (code_count() - 1), &token});
  }
  std::ranges::stable_sort(members, {}, &Member::bucket);
  std::vector<std::span<Member>> buckets;
  for (auto first = members.begin(); first != members.end();) {
    const auto last = std::find_if(first, members.end(), [&](const Member& m) { return m.bucket != first->bucket; });
    buckets.emplace_back(std::exchange(first, last), last);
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
  size_hints_[hint_slot(words_[code], prefix)] |= static_cast<uint16_t>(1U << (token.size - 1));
}

inline TokenModel::Match TokenModel::longest_match(const char* text, size_t max_bytes) const {
  const auto words = load<Words>(text);
  uint32_t sizes = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kHintPrefixes.size(); ++i)
    sizes |= size_hints_[hint_slot(words, kHintPrefixes[i])] & kHintedSizes[i];
  sizes &= (1U << std::min(max_bytes, Token::kMaxBytes)) - 1;
  while (sizes != 0) {
    const auto size = static_cast<uint32_t>(std::bit_width(sizes));
    const Words prefix = {words.low & kPrefixMasks[size][0], words.high & kPrefixMasks[size][1]};
    const uint64_t hash = hash_of(prefix, size);
    const size_t code = (hash ^ shifts_[bucket_of(hash)]) & (code_count() - 1);
    if (((words_[code].low ^ prefix.low) | (words_[code].high ^ prefix.high) | (sizes_[code] ^ size)) == 0) {
      return {static_cast<uint32_t>(code), size};
    }
    sizes ^= 1U << (size - 1);
  }
  return {static_cast<uint8_t>(words.low), 1};
}

void TokenModel::parse(Bytes text, size_t max_bytes, std::vector<uint16_t>& codes) const {
  Scratch space;
  const char* start = padded(text, space);
  for (size_t at = 0; at < text.size();) {
    const Match match = longest_match(start + at, std::min(text.size() - at, max_bytes));
    codes.push_back(static_cast<uint16_t>(match.code));
    at += match.size;
  }
}

bool TokenModel::encode(Bytes text, Buffer& out) const {
  // Text that the model does not know is given up on once it has grown by this much.
  constexpr size_t kHopelessGrowth = 48;
  Scratch space;
  const char* start = padded(text, space);
  char* const first = out.room(text.size() + kHopelessGrowth + 2 * sizeof(uint64_t));
  char* to = first;
  uint64_t pending = 0;
  unsigned pending_bits = 0;
  for (size_t at = 0; at < text.size();) {
    const Match match = longest_match(start + at, text.size() - at);
    at += match.size;
    pending |= uint64_t{match.code} << pending_bits;
    pending_bits += code_bits_;
    store(to, pending);
    to += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
    if (to > first + at + kHopelessGrowth) return false;
  }
  to += pending_bits > 0 ? 1 : 0;
  if (to >= first + text.size()) return false;
  out.commit(to);
  return true;
}

// The padding is shorter than a code, so the size tells how many there are.
template <class Visitor>
void TokenModel::for_each_code(Bytes coded, Visitor visit) const {
  const size_t bits = code_bits_;
  const size_t mask = code_count() - 1;
  size_t bit = 0;
  for (; bit / 8 + sizeof(uint64_t) <= coded.size(); bit += 4 * bits) {
    const uint64_t four = load<uint64_t>(&coded[bit / 8]) >> bit % 8;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) visit(four >> (i * bits) & mask);
  }
  uint64_t rest = read_trimmed(coded.substr(bit / 8)) >> bit % 8;
  for (; bit + bits <= 8 * coded.size(); bit += bits, rest >>= bits) visit(rest & mask);
}

void TokenModel::decode(Bytes coded, Buffer& out) const {
  // Room for the longest reading would push most values off the stack, so those that might not fit are measured.
  const size_t most = coded.size() * Token::kMaxBytes;
  char* to = out.room((most <= out.capacity() - out.size() ? most : text_size(coded) + Token::kMaxBytes));
  const Words* words = words_.data();
  const uint8_t* sizes = sizes_.data();
  for_each_code(coded, [&](size_t code) {
    store(to, words[code]);
    to += sizes[code];
  });
  out.commit(to);
}

size_t TokenModel::text_size(Bytes coded) const {
  size_t size = 0;
  for_each_code(coded, [&](size_t code) { size += sizes_[code]; });
  return size;
}

}  // namespace sardine
