// A stretch of a list's elements, packed so that it can be read and edited from either end:
//
//   segment:  lead::kList + what it may hold, varint(count), varint(zigzag(its last integer, or 0)),
//             link, body, link, body, ... link
//
// Each element has a one-byte tag, which gives its kind and the size of its body. A link is the XOR of the tags on its
// two sides (0 past the ends), so a reader that knows one tag gets the next, whichever way it is going.
//
//   tag       body
//   0-31      raw text of that size, without its lead
//   32-93     a String's cell of 1 to 62 bytes
//   94        a longer cell, with its size before and after it
//   95-255    an integer, as the zigzag of its difference from the integer before it (or from 0). The body has the low
//             bytes, and the tag the rest: five bits with a body of 0 to 3 bytes, three with 4 to 7, none with 8.
#pragma once

#include <array>

#include "base/buffer.h"
#include "codec/lead.h"

namespace sardine::list {

// It owns nothing: copying one from segment to segment moves the cell.
struct Element {
  enum class Kind : uint8_t { kInteger, kRawText, kCell };

  Kind kind;
  int64_t integer = 0;
  Bytes bytes;
};

namespace tag {

inline constexpr uint8_t kShortCell = 32;
inline constexpr uint8_t kSizedCell = 94;
inline constexpr uint8_t kInteger = 95;

struct Meaning {
  uint8_t body_bytes;  // Not for kSizedCell.
  uint8_t high_bits;
};

// An integer's tags, by the size of its body: how many bits they hold, and the first of them.
inline constexpr std::array<uint8_t, 9> kIntegerBits = {5, 5, 5, 5, 3, 3, 3, 3, 0};
inline constexpr auto kFirstInteger = [] {
  std::array<uint8_t, kIntegerBits.size()> first = {kInteger};
  for (size_t size = 1; size < first.size(); ++size) first[size] = first[size - 1] + (1 << kIntegerBits[size - 1]);
  return first;
}();
static_assert(kFirstInteger.back() == 255);

inline constexpr auto kMeanings = [] {
  std::array<Meaning, 256> meanings{};
  for (uint8_t tag = 0; tag < kSizedCell; ++tag) {
    meanings[tag].body_bytes = tag < kShortCell ? tag : tag - kShortCell + 1;
  }
  for (size_t size = 0; size < kIntegerBits.size(); ++size) {
    for (int high = 0; high < 1 << kIntegerBits[size]; ++high) {
      meanings[kFirstInteger[size] + high] = {static_cast<uint8_t>(size), static_cast<uint8_t>(high)};
    }
  }
  return meanings;
}();

}  // namespace tag

// A place between two elements, or at an end.
class Cursor {
 public:
  bool operator==(const Cursor& other) const { return link_ == other.link_; }

  // These step over one element.
  Element next() {
    const uint8_t tag = tag_after();
    const char* start = link_ + 1;
    const Bytes body(start, tag == tag::kSizedCell ? static_cast<uint8_t>(*start) + 2 : tag::kMeanings[tag].body_bytes);
    link_ = body.end();
    tag_before_ = tag;
    if (tag < tag::kInteger) return text_in(tag, body);
    integer_before_ += difference_in(tag, body);
    return {Element::Kind::kInteger, static_cast<int64_t>(integer_before_)};
  }

  Element previous() {
    const uint8_t tag = tag_before_;
    const size_t size = tag == tag::kSizedCell ? static_cast<uint8_t>(link_[-1]) + 2 : tag::kMeanings[tag].body_bytes;
    const Bytes body(link_ - size, size);
    link_ -= size + 1;
    tag_before_ ^= static_cast<uint8_t>(*link_);
    if (tag < tag::kInteger) return text_in(tag, body);
    const auto integer = static_cast<int64_t>(integer_before_);
    integer_before_ -= difference_in(tag, body);
    return {Element::Kind::kInteger, integer};
  }

 private:
  friend class Segment;
  friend class Patch;

  Cursor(const char* link, uint8_t tag_before, uint64_t integer_before)
      : link_(link), tag_before_(tag_before), integer_before_(integer_before) {}

  uint8_t tag_after() const { return tag_before_ ^ static_cast<uint8_t>(*link_); }

  static Element text_in(uint8_t tag, Bytes body) {
    if (tag < tag::kShortCell) return {Element::Kind::kRawText, 0, body};
    return {Element::Kind::kCell, 0, tag == tag::kSizedCell ? Bytes(body.data() + 1, body.size() - 2) : body};
  }

  static uint64_t difference_in(uint8_t tag, Bytes body) {
    const uint64_t high = uint64_t{tag::kMeanings[tag].high_bits} << (8 * body.size() % 64);
    return static_cast<uint64_t>(unzigzag(high | read_trimmed(body)));
  }

  const char* link_;
  uint8_t tag_before_;
  uint64_t integer_before_;  // The nearest one. Differences wrap around.
};

// A view of a segment's bytes.
class Segment {
 public:
  static constexpr Bytes kEmpty{"\xC8\0\0\0", 4};
  static_assert(static_cast<uint8_t>(kEmpty[0]) == lead::kList);

  explicit Segment(Bytes bytes) : bytes_(bytes) {
    ByteReader header(bytes.substr(1));
    count_ = header.varint();
    last_integer_ = static_cast<uint64_t>(unzigzag(header.varint()));
    first_link_ = header.position();
  }

  Bytes bytes() const { return bytes_; }
  size_t count() const { return count_; }
  // False spares a walk over the elements.
  bool may_hold_text() const { return (lead::of(bytes_) & kHoldsText) != 0; }
  bool may_hold_references() const { return (lead::of(bytes_) & kHoldsReferences) != 0; }

  Cursor front() const { return {first_link_, 0, 0}; }
  Cursor back() const { return {&bytes_.back(), static_cast<uint8_t>(bytes_.back()), last_integer_}; }

  // The place with this many elements before it, reached from the nearer end.
  Cursor seek(size_t index) const {
    const bool from_front = index <= count_ / 2;
    Cursor cursor = from_front ? front() : back();
    for (size_t steps = from_front ? index : count_ - index; steps > 0; --steps) {
      from_front ? cursor.next() : cursor.previous();
    }
    return cursor;
  }

 private:
  friend class Patch;

  static constexpr uint8_t kHoldsText = 1;
  static constexpr uint8_t kHoldsReferences = 2;  // Cells whose text lies elsewhere.

  Bytes bytes_;
  size_t count_;
  uint64_t last_integer_;
  const char* first_link_;
};

// An edit of a segment at one place: drop and add elements in any order, then finish. The segment itself is only read.
class Patch {
 public:
  struct Splice {
    size_t offset;
    size_t removed;
    Bytes inserted;
  };

  Patch(const Segment& segment, size_t index) : Patch(segment, segment.seek(index)) {}

  // Drops the segment's next element.
  Element drop() {
    --count_;
    return rest_.next();
  }
  void add(const Element& element);

  // The segment's new count.
  size_t count() const { return count_; }

  // Ends the edit, and returns what turns the old segment into the new one, in the order to do it.
  std::array<Splice, 2> finish();
  // Ends the edit, and appends the new segment to `out`.
  void finish_into(Buffer& out);

 private:
  Patch(const Segment& segment, const Cursor& start)
      : segment_(segment),
        start_(start.link_),
        rest_(start),
        lead_(lead::of(segment.bytes())),
        count_(segment.count()),
        last_tag_(start.tag_before_),
        last_integer_(start.integer_before_) {}

  void add_integer(uint64_t integer);
  void add_cell(Bytes cell);
  void add_link(size_t next_tag);

  Segment segment_;
  const char* start_;
  Cursor rest_;
  uint8_t lead_;
  size_t count_;
  uint8_t last_tag_;
  uint64_t last_integer_;
  std::array<char, 1 + 2 * kMaxVarintBytes> header_;
  Scratch added_;
};

}  // namespace sardine::list
