#include "rdb/listpack_writer.h"

#include <algorithm>

#include "base/numbers.h"
#include "rdb/format.h"

namespace sardine::rdb {

void ListpackWriter::add(int64_t value) {
  const size_t start = bytes_.size();
  const auto bits = static_cast<size_t>(std::bit_width(zigzag(value)));
  if (value >= 0 && value < 128) {
    bytes_.append_byte(static_cast<uint8_t>(value));
  } else if (bits <= 13) {
    bytes_.append_fixed(__builtin_bswap16(static_cast<uint16_t>(0xC000 | (value & 0x1FFF))));
  } else {
    const size_t size = bits <= 32 ? (bits + 7) / 8 : 8;
    bytes_.append_byte(static_cast<uint8_t>(size == 8 ? 0xF4 : 0xF0 + size - 1));
    bytes_.append_fixed(value);
    bytes_.truncate(start + 1 + size);
  }
  end_element(start);
}

void ListpackWriter::add(Bytes text) {
  if (const auto number = parse_integer(text)) return add(*number);
  const size_t start = bytes_.size();
  begin_string(text.size());
  bytes_.append(text);
  end_element(start);
}

size_t ListpackWriter::add_deferred(size_t size) {
  const size_t start = bytes_.size();
  begin_string(size);
  const size_t offset = bytes_.size();
  deferred_bytes_ += size;
  end_element(start, size);
  return offset;
}

void ListpackWriter::begin_string(size_t size) {
  if (size < 64) {
    bytes_.append_byte(static_cast<uint8_t>(0x80 | size));
  } else if (size < 4096) {
    bytes_.append_fixed(__builtin_bswap16(static_cast<uint16_t>(0xE000 | size)));
  } else {
    bytes_.append_byte(0xF0);
    bytes_.append_fixed(static_cast<uint32_t>(size));
  }
}

// Appends the element's size, seven bits a byte, to be read backwards. When two or more bytes would be all ones, Redis
// 7 expects a leading zero, and Redis 8.8 and Valkey 9 expect none. No spelling suits both, so the dump's version
// decides.
void ListpackWriter::end_element(size_t start, size_t deferred_size) {
  const size_t size = bytes_.size() - start + deferred_size;
  const size_t digits = varint_size(size < 128 || version_ >= kReleasedEntryVersion ? size : size + 1);
  for (size_t left = digits; left > 0; --left) {
    const size_t digit = left - 1;
    bytes_.append_byte(static_cast<uint8_t>((size >> 7 * digit & 0x7F) | (digit + 1 < digits ? 0x80 : 0)));
  }
  ++count_;
}

Bytes ListpackWriter::finish() {
  bytes_.append_byte(0xFF);
  store(bytes_.data(), static_cast<uint32_t>(bytes_.size() + deferred_bytes_));
  store(bytes_.data() + sizeof(uint32_t), static_cast<uint16_t>(std::min<size_t>(count_, UINT16_MAX)));
  return bytes_.view();
}

}  // namespace sardine::rdb
