#include "codec/grammar/code_stream.h"

#include <algorithm>
#include <numeric>

namespace sardine::grammar {

PrefixCode code_for_choices(std::vector<uint32_t> counts) {
  constexpr uint64_t kBitsPerSurprise = 24;
  const uint64_t total = std::reduce(counts.begin(), counts.end(), uint64_t{0});
  const auto commonest = std::ranges::max_element(counts);
  if ((total - *commonest) * kBitsPerSurprise <= total) {
    std::vector<uint32_t> only(counts.size());
    only[static_cast<size_t>(commonest - counts.begin())] = 1;
    return PrefixCode(only);
  }
  // The unseen symbols together take a place beside the rarest one, which makes its codeword a bit longer.
  const bool has_rare_symbol =
      std::ranges::any_of(counts, [&](uint32_t count) { return count > 0 && count * kBitsPerSurprise <= total; });
  constexpr uint32_t kSeenOverUnseen = 4;
  for (uint32_t& count : counts) count = count * kSeenOverUnseen + (has_rare_symbol ? 1 : 0);
  return PrefixCode(counts);
}

void CodeWriter::grow(size_t bytes) {
  body_.commit(bits_.to + 1);
  bits_.to = body_.room(bytes + 4 * kPadding) - 1;
  limit_ = body_.data() + body_.capacity() - 2 * kPadding;
}

void CodeWriter::add_surprise(size_t symbol) {
  surprises_.append_fixed(Surprise{choices_, static_cast<uint32_t>(symbol)});
}

void CodeWriter::prepend_surprises() {
  const size_t body_bits = bit_count();
  Scratch space;
  BitReader body(pad({body_.data(), bits_.to + 1}, space).data(), start_ + 1);

  restart(1);
  put_gamma(surprises_.size() / sizeof(Surprise) - 1);
  uint32_t last_choice = 0;
  for (ByteReader list(surprises_.view()); !list.done();) {
    const auto surprise = list.fixed<Surprise>();
    put_gamma(surprise.choice - last_choice - 1);
    put_gamma(surprise.symbol);
    last_choice = surprise.choice;
  }
  for (size_t left = body_bits - start_ - 1; left > 0;) {
    const auto count = static_cast<unsigned>(std::min<size_t>(left, kWindowBits));
    put(body.get(count), count);
    left -= count;
  }
}

Bytes CodeWriter::finish() {
  if (!surprises_.empty()) prepend_surprises();
  size_t size = (bit_count() + 7) / 8;
  std::memset(bits_.to + 1, 0, kPadding);
  *bits_.to = static_cast<char>(bits_.pending);
  const size_t least = size - std::min(size, ChoiceReader::kMaxDroppedBytes);
  while (size > least && body_.data()[size - 1] == 0) --size;
  return {body_.data(), size};
}

BitReader ChoiceReader::skip_surprises(BitReader bits) {
  surprises_left_ = bits.get_gamma() + 1;
  choices_to_surprise_ = bits.get_gamma() + 1;
  next_surprise_ = bits;
  for (size_t numbers = 2 * surprises_left_ - 1; numbers > 0; --numbers) bits.get_gamma();
  return bits;
}

size_t ChoiceReader::take_surprise() {
  const size_t symbol = next_surprise_.get_gamma();
  --surprises_left_;
  choices_to_surprise_ = surprises_left_ == 0 ? UINT64_MAX : next_surprise_.get_gamma() + 1;
  return symbol;
}

}  // namespace sardine::grammar
