#include "base/byte_scan.h"

namespace sardine {
namespace {

using Word = uint64_t;

constexpr Word in_every_byte(uint8_t byte) { return byte * Word{0x0101010101010101}; }

// Adds up the word's bytes. The sum must fit in a byte.
size_t sum_of_bytes(Word word) { return word * in_every_byte(1) >> 56; }

// Counts the set bits. std::popcount would be a library call in a build for baseline x86-64.
size_t bits_in(Word word) {
  word -= word >> 1 & in_every_byte(0x55);
  word = (word & in_every_byte(0x33)) + (word >> 2 & in_every_byte(0x33));
  return sum_of_bytes((word + (word >> 4)) & in_every_byte(0x0F));
}

size_t nonzero_bytes_in(Word word) {
  const Word carried = (word & in_every_byte(0x7F)) + in_every_byte(0x7F);
  return sum_of_bytes((carried | word) >> 7 & in_every_byte(1));
}

}  // namespace

size_t find_other_than(Bytes bytes, char filler, size_t from) {
  while (from + sizeof(Word) <= bytes.size() && load<Word>(&bytes[from]) == in_every_byte(filler)) from += sizeof(Word);
  return bytes.find_first_not_of(filler, from);
}

size_t count_other_than(Bytes bytes, char filler, size_t limit) {
  size_t count = 0;
  for (; bytes.size() >= sizeof(Word); bytes.remove_prefix(sizeof(Word))) {
    count += nonzero_bytes_in(load<Word>(bytes.data()) ^ in_every_byte(filler));
    if (count > limit) return count;
  }
  for (const char c : bytes) count += c != filler ? 1 : 0;
  return count;
}

Bytes without_trailing_zeros(Bytes bytes) {
  while (bytes.size() >= sizeof(Word) && load<Word>(bytes.end() - sizeof(Word)) == 0) bytes.remove_suffix(sizeof(Word));
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

size_t count_set_bits(Bytes bytes) {
  size_t count = 0;
  for (; bytes.size() >= sizeof(Word); bytes.remove_prefix(sizeof(Word))) count += bits_in(load<Word>(bytes.data()));
  return count + bits_in(read_trimmed(bytes));
}

}  // namespace sardine
