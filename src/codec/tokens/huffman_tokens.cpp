#include "codec/tokens/huffman_tokens.h"

#include <algorithm>
#include <numeric>

namespace sardine {
namespace {

// Returns the Huffman code lengths for weights that are in rising order. Merged nodes come out in rising order too, so
// two queues are enough and no heap is needed.
std::vector<uint8_t> code_lengths(std::vector<uint64_t> weights) {
  const size_t leaves = weights.size();
  std::vector<size_t> parents(2 * leaves - 1);
  for (size_t leaf = 0, merged = leaves; weights.size() < parents.size();) {
    uint64_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool leaf_is_lighter = leaf < leaves && (merged == weights.size() || weights[leaf] <= weights[merged]);
      const size_t node = leaf_is_lighter ? leaf++ : merged++;
      parents[node] = weights.size();
      sum += weights[node];
    }
    weights.push_back(sum);
  }
  std::vector<uint8_t> depths(parents.size());
  for (size_t node = parents.size() - 1; node-- > 0;) depths[node] = static_cast<uint8_t>(depths[parents[node]] + 1);
  depths.resize(leaves);
  return depths;
}

}  // namespace

HuffmanTokens::HuffmanTokens(TokenModel tokens, std::span<const Bytes> items)
    : tokens_(std::move(tokens)), codewords_(tokens_.code_count()), by_rank_(tokens_.code_count()) {
  std::vector<uint16_t> codes;
  for (const Bytes item : items) tokens_.parse(item, Token::kMaxBytes, codes);
  // With no weight under about 2^-15 of the total, even a Fibonacci tree stays within kMaxBits.
  std::vector<uint64_t> uses(by_rank_.size(), 1 + (codes.size() >> 13));
  for (const uint16_t code : codes) uses[code] += 3;
  std::iota(by_rank_.begin(), by_rank_.end(), 0);
  std::ranges::stable_sort(by_rank_, std::greater(), [&](uint16_t code) { return uses[code]; });
  std::ranges::sort(uses);
  assign_codewords(code_lengths(std::move(uses)));
}

void HuffmanTokens::assign_codewords(std::span<const uint8_t> lengths) {
  uint32_t rank = 0;
  for (uint32_t length = 1, next = 0; length <= kMaxBits; ++length) {
    tiers_[length].base = next - rank;
    for (; rank < lengths.size() && lengths[lengths.size() - 1 - rank] == length; ++rank) {
      codewords_[by_rank_[rank]] = {next++, length};
    }
    tiers_[length].end = next << (kMaxBits - length);
    next <<= 1;
  }
  assert(rank == lengths.size());
  for (size_t start = 0, length = 1; start < least_length_.size(); ++start) {
    while (start << (kMaxBits - 10) >= tiers_[length].end) ++length;
    least_length_[start] = static_cast<uint8_t>(length);
  }
}

bool HuffmanTokens::encode(Bytes text, Buffer& out) const {
  thread_local std::vector<uint16_t> codes;
  codes.clear();
  tokens_.parse(text, Token::kMaxBytes, codes);
  char* const first = out.room(codes.size() * kMaxBits / 8 + sizeof(uint64_t) + 1);
  char* to = first;
  uint64_t pending = 0;
  size_t pending_bits = 0;
  for (const uint16_t code : codes) {
    const Codeword word = codewords_[code];
    pending = pending << word.length | word.bits;
    pending_bits += word.length;
    store(to, __builtin_bswap64(~(~pending << (64 - pending_bits))));
    to += pending_bits / 8;
    pending_bits %= 8;
  }
  to += pending_bits > 0 ? 1 : 0;
  if (to >= first + text.size()) return false;
  out.commit(to);
  return true;
}

// The last codeword is all ones and is longer than the padding, so the padding never reads as a whole codeword.
void HuffmanTokens::decode(Bytes coded, Buffer& out) const {
  Scratch padded;
  padded.append(coded);
  padded.append_fixed(uint64_t{0});
  const char* bytes = padded.data();
  for (size_t bit = 0;;) {
    const auto ahead =
        static_cast<uint32_t>(__builtin_bswap64(load<uint64_t>(bytes + bit / 8)) << bit % 8 >> (64 - kMaxBits));
    size_t length = least_length_[ahead >> (kMaxBits - 10)];
    while (ahead >= tiers_[length].end) ++length;
    bit += length;
    if (bit > 8 * coded.size()) return;
    const Bytes token = tokens_.token(by_rank_[(ahead >> (kMaxBits - length)) - tiers_[length].base]);
    char* to = out.room(Token::kMaxBytes);
    std::memcpy(to, token.data(), Token::kMaxBytes);
    out.commit(to + token.size());
  }
}

size_t HuffmanTokens::text_size(Bytes coded) const {
  Scratch text;
  decode(coded, text);
  return text.size();
}

size_t HuffmanTokens::memory_bytes() const {
  return sizeof *this + tokens_.memory_bytes() + codewords_.size() * (sizeof(Codeword) + sizeof(uint16_t));
}

}  // namespace sardine
