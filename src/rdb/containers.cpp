// listpack:  size (4), count (2), then each element and its size backwards, 0xFF
// ziplist:   size (4), last element's offset (4), count (2), then the previous size and each element, 0xFF
// zipmap:    count of pairs (1), then name's size, name, value's size, padding's size (1), value, padding, 0xFF
// intset:    bytes an integer (4), count (4), the integers
//
// A count with all bits set means that there are too many to say.
#include "rdb/containers.h"

namespace sardine::rdb {
namespace {

constexpr uint8_t kEndMark = 0xFF;
constexpr uint8_t kLongSizeMark = 0xFE;

void expect(bool condition) {
  if (!condition) throw Error("a packed collection is damaged");
}

}  // namespace

Container::Container(Kind kind, Bytes bytes) : kind_(kind), rest_(bytes) {
  if (kind == Kind::kIntset) {
    integer_bytes_ = unsigned_integer(4);
    expect(integer_bytes_ == 2 || integer_bytes_ == 4 || integer_bytes_ == 8);
    promised_count_ = unsigned_integer(4);
    return;
  }
  expect(!bytes.empty() && byte_at(bytes, bytes.size() - 1) == kEndMark);
  rest_.remove_suffix(1);
  if (kind == Kind::kZipmap) {
    if (const size_t pairs = byte(); pairs < kLongSizeMark) promised_count_ = 2 * pairs;
    return;
  }
  expect(unsigned_integer(4) == bytes.size());
  if (kind == Kind::kZiplist) expect(unsigned_integer(4) < bytes.size());
  if (const size_t count = unsigned_integer(2); count < UINT16_MAX) promised_count_ = count;
}

bool Container::has_more() {
  if (rest_.empty()) expect(promised_count_.value_or(count_) == count_);
  return !rest_.empty();
}

Bytes Container::next() {
  ++count_;
  switch (kind_) {
    case Kind::kListpack: return next_in_listpack();
    case Kind::kZiplist: return next_in_ziplist();
    case Kind::kZipmap: return next_in_zipmap();
    default: return signed_integer(integer_bytes_);
  }
}

int64_t Container::next_integer() {
  const auto value = parse_integer(next());
  expect(value.has_value());
  return *value;
}

Bytes Container::take(size_t count) {
  expect(count <= rest_.size());
  const Bytes taken(rest_.data(), count);
  rest_.remove_prefix(count);
  return taken;
}

Bytes Container::signed_integer(size_t size) {
  const size_t unused_bits = 64 - 8 * size;
  return print(static_cast<int64_t>(unsigned_integer(size) << unused_bits) >> unused_bits);
}

Bytes Container::print(int64_t value) {
  char* text = numbers_[count_ % numbers_.size()].data();
  return {text, print_integer(text, value)};
}

Bytes Container::next_in_listpack() {
  const size_t before = rest_.size();
  const Bytes element = listpack_element();
  const size_t size = before - rest_.size();
  // The element's size follows it, seven bits a byte, the highest first. Some sizes have a leading zero.
  uint64_t stated = byte();
  constexpr size_t kMaxDigits = 5;
  for (size_t digits = 1; stated < size && digits < kMaxDigits; ++digits) stated = stated << 7 | (byte() & 0x7F);
  expect(stated == size);
  return element;
}

Bytes Container::listpack_element() {
  const uint8_t first = byte();
  if (first < 0x80) return print(first);
  if (first < 0xC0) return take(first & 0x3F);
  if (first < 0xE0) {
    const int64_t bits = (first & 0x1F) << 8 | byte();
    return print(bits < 4096 ? bits : bits - 8192);
  }
  if (first < 0xF0) return take((first & 0x0FU) << 8 | byte());
  if (first == 0xF0) return take(unsigned_integer(4));
  expect(first <= 0xF4);
  return signed_integer(first == 0xF4 ? 8 : first - 0xF0 + 1);
}

Bytes Container::next_in_ziplist() {
  const size_t before = rest_.size();
  const uint8_t first = byte();
  expect(first != kEndMark && (first == kLongSizeMark ? unsigned_integer(4) : first) == previous_bytes_);
  const Bytes element = ziplist_element();
  previous_bytes_ = before - rest_.size();
  return element;
}

Bytes Container::ziplist_element() {
  const uint8_t first = byte();
  if (first < 0x40) return take(first);
  if (first < 0x80) return take((first & 0x3FU) << 8 | byte());
  if (first < 0xC0) return take(__builtin_bswap32(static_cast<uint32_t>(unsigned_integer(4))));
  switch (first) {
    case 0xC0: return signed_integer(2);
    case 0xD0: return signed_integer(4);
    case 0xE0: return signed_integer(8);
    case 0xF0: return signed_integer(3);
    case 0xFE: return signed_integer(1);
    default: expect(first > 0xF0 && first < 0xFE); return print(first - 0xF1);
  }
}

Bytes Container::next_in_zipmap() {
  const uint8_t first = byte();
  expect(first != kEndMark);
  const size_t size = first == kLongSizeMark ? unsigned_integer(4) : first;
  const size_t padding = count_ % 2 == 0 ? byte() : 0;
  const Bytes element = take(size);
  take(padding);
  return element;
}

}  // namespace sardine::rdb
