#include "codec/grammar/codings/phrases.h"

#include <algorithm>

namespace sardine::grammar {
namespace {

// Counts up to this have a symbol each. Larger ones share a symbol with the others that have the same first bits.
constexpr unsigned kExactCountBits = 4;

// The sizes of a segment take about a fiftieth of its code.
constexpr size_t kMinLongPhraseTokens = 320;
constexpr size_t kUsualSegmentTokens = 128;
constexpr size_t kMaxSegmentTokens = kUsualSegmentTokens * 3 / 2;
constexpr size_t kSideBySide = 4;
constexpr unsigned kSegmentSizeBits = 12;
static_assert(kMaxSegmentTokens * std::max<size_t>(PrefixCode::kMaxBits, Token::kMaxBytes) < 1U << kSegmentSizeBits);

// Returns how many of the count's low bits follow its symbol.
unsigned further_bits_of(size_t count) { return static_cast<unsigned>(std::bit_width(count >> kExactCountBits)); }

// Returns how many segments a long phrase has, which is a multiple of kSideBySide.
size_t segments_for(size_t tokens) {
  constexpr size_t kGroupTokens = kSideBySide * kUsualSegmentTokens;
  return (tokens + kGroupTokens / 2) / kGroupTokens * kSideBySide;
}

struct SegmentSize {
  static SegmentSize read(BitReader& sizes) { return {sizes.get(kSegmentSizeBits), sizes.get(kSegmentSizeBits)}; }

  size_t bits = 0;
  size_t text_bytes = 0;
};

}  // namespace

size_t Phrases::symbol_of(size_t count) {
  const unsigned further_bits = further_bits_of(count);
  return (size_t{further_bits} << (kExactCountBits - 1)) + (count >> further_bits);
}

Phrases::Phrases(const TokenCode& tokens, std::vector<uint32_t> count_weights)
    : tokens_(*tokens.tokens),
      code_(tokens.code),
      max_symbol_(count_weights.size() - 1),
      counts_(code_for_choices(std::move(count_weights))) {}

void Phrases::write(Bytes text, CodeWriter& code) const {
  Scratch space;
  char* const first = space.room(text.size() * sizeof(uint16_t));
  const char* const end = tokens_.parse_padded(text, first);
  const size_t count = static_cast<size_t>(end - first) / sizeof(uint16_t);
  code.choose(counts_, std::min(symbol_of(count), max_symbol_));
  if (symbol_of(count) < max_symbol_) {
    code.put(count & low_mask(further_bits_of(count)), further_bits_of(count));
  } else {
    code.put_gamma(count);
  }
  if (count >= kMinLongPhraseTokens) write_segment_sizes({first, end}, code);
  BitWriter bits = code.borrow(count * PrefixCode::kMaxBits / 8);
  const PrefixCode::Codeword* const codewords = code_.codewords();
  for (const char* at = first; at != end; at += sizeof(uint16_t)) {
    const PrefixCode::Codeword codeword = codewords[load<uint16_t>(at)];
    bits.put(codeword.bits, codeword.size);
  }
  code.commit(bits);
}

void Phrases::write_segment_sizes(Bytes tokens, CodeWriter& code) const {
  const size_t count = tokens.size() / sizeof(uint16_t);
  const size_t segments = segments_for(count);
  ByteReader reader(tokens);
  for (size_t segment = 0; segment < segments; ++segment) {
    SegmentSize size;
    for (size_t left = count / segments; left > 0; --left) {
      const auto token = reader.fixed<uint16_t>();
      size.bits += code_.codewords()[token].size;
      size.text_bytes += tokens_.token(token).size();
    }
    code.put(size.bits, kSegmentSizeBits);
    code.put(size.text_bytes, kSegmentSizeBits);
  }
}

inline size_t Phrases::read_count(BitReader& bits, Decoder& decoder) const {
  const size_t symbol = decoder.choices.choose(counts_, bits);
  if (symbol == max_symbol_) return bits.get_gamma();
  if (symbol < size_t{1} << kExactCountBits) return symbol;
  const auto further_bits = static_cast<unsigned>((symbol >> (kExactCountBits - 1)) - 1);
  return (symbol - (size_t{further_bits} << (kExactCountBits - 1))) << further_bits | bits.get(further_bits);
}

inline Cursor Phrases::read_tokens(size_t count, Cursor at) const {
  // These copies stay in registers, whereas writing the text might have changed the originals.
  const PrefixCode::Table table = code_.table();
  const TokenModel::Table tokens = tokens_.table();
  for (; count > 0; --count) at.to = tokens.print(table.read(at.bits), at.to);
  return at;
}

Cursor Phrases::read(Cursor at, Decoder& decoder) const {
  size_t count = read_count(at.bits, decoder);
  if (count >= kMinLongPhraseTokens) [[unlikely]] {
    at = read_segments(count, at, decoder);
    count %= segments_for(count);
  }
  return read_tokens(count, {at.bits, decoder.reserve(at.to, count * Token::kMaxBytes)});
}

// Printing a token overwrites the bytes after it, so the tokens are printed in order once all have been read.
Cursor Phrases::read_side_by_side(size_t tokens_each, BitReader sizes, Cursor at) const {
  std::array<BitReader, kSideBySide> readers = {at.bits, at.bits, at.bits, at.bits};
  for (BitReader& reader : readers) {
    reader = at.bits;
    at.bits.skip(SegmentSize::read(sizes).bits);
  }
  std::array<std::array<uint16_t, kMaxSegmentTokens>, kSideBySide> codes;
  const PrefixCode::Table table = code_.table();
  for (size_t index = 0; index < tokens_each; ++index) {
#pragma GCC unroll 4
    for (size_t segment = 0; segment < kSideBySide; ++segment) {
      codes[segment][index] = static_cast<uint16_t>(table.read(readers[segment]));
    }
  }
  const TokenModel::Table tokens = tokens_.table();
  for (const auto& segment : codes) {
#pragma GCC unroll 4
    for (size_t index = 0; index < tokens_each; ++index) at.to = tokens.print(segment[index], at.to);
  }
  return at;
}

[[gnu::noinline]] Cursor Phrases::read_segments(size_t count, Cursor at, Decoder& decoder) const {
  constexpr size_t kTokensBetweenChecks = 8;
  const size_t segments = segments_for(count);
  const size_t tokens_each = count / segments;
  BitReader sizes = at.bits;
  size_t text_bytes = 0;
  for (size_t segment = 0; segment < segments; ++segment) text_bytes += SegmentSize::read(at.bits).text_bytes;
  at.to = decoder.reserve(at.to, text_bytes);

  // Text that a later field may repeat is needed whether it is wanted or not.
  const size_t start = decoder.offset_of(at.to);
  if (text_bytes <= Repeat::kMaxSourceBytes || 2 * decoder.wanted.overlap(start, text_bytes) > text_bytes) {
    for (size_t segment = 0; segment < segments; segment += kSideBySide) {
      at = read_side_by_side(tokens_each, sizes, at);
      sizes.skip(kSideBySide * 2 * kSegmentSizeBits);
    }
    return at;
  }
  for (size_t segment = 0; segment < segments; ++segment) {
    const SegmentSize size = SegmentSize::read(sizes);
    const char* const end = at.to + size.text_bytes;
    Cursor part = at;
    for (size_t left = tokens_each; decoder.wanted.overlap(decoder.offset_of(part.to), end - part.to) > 0;) {
      const size_t some = std::min(left, kTokensBetweenChecks);
      part = read_tokens(some, part);
      left -= some;
    }
    at.bits.skip(size.bits);
    at.to += size.text_bytes;
  }
  return at;
}

}  // namespace sardine::grammar
