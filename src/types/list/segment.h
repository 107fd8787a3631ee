// A segment holds consecutive elements of a list, packed so that they can be read and edited from either end:
//
//   segment:  lead::kList + flags, varint(count), varint(zigzag(its last integer, or 0)),
//             link, body, link, body, ... link
//
// The flags are kHoldsText and kHoldsReferences, which say whether the segment may hold text, and cells that refer to
// blocks. Each element has a one-byte tag, which gives its kind and the size of its body. A link is the XOR of the tags
// on its two sides (0 past the ends), so a reader that knows one tag gets the next, whichever way it is going.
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

// This is a view of one element. It owns nothing, so adding it to another segment moves its cell there without a deep
// copy.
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

// Describes a tag: the size of its body, and for an integer the high bits of the difference.
struct Meaning {
  uint8_t body_bytes;  // This does not apply to kSizedCell.
  uint8_t high_bits;
};

// These two tables are indexed by the size of an integer's body. They give the number of bits that the tag holds, and
// the first tag for that size.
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

// Marks a place between two elements of a segment, or at one of its ends. It is good until the segment changes.
class Cursor {
 public:
  bool operator==(const Cursor& other) const { return link_ == other.link_; }

  // next() and previous() step over one element and return it. There must be an element in that direction.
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

  // Returns the element that has this tag and body. It must not be an integer.
  static Element text_in(uint8_t tag, Bytes body) {
    if (tag < tag::kShortCell) return {Element::Kind::kRawText, 0, body};
    return {Element::Kind::kCell, 0, tag == tag::kSizedCell ? Bytes(body.data() + 1, body.size() - 2) : body};
  }

  // Returns the difference between the integer that has this tag and body and the integer before it.
  static uint64_t difference_in(uint8_t tag, Bytes body) {
    const uint64_t high = uint64_t{tag::kMeanings[tag].high_bits} << (8 * body.size() % 64);
    return static_cast<uint64_t>(unzigzag(high | read_trimmed(body)));
  }

  // This points to the link byte at the cursor's place.
  const char* link_;
  uint8_t tag_before_;
  // This is the nearest integer before the cursor, or 0. It is unsigned because differences wrap around.
  uint64_t integer_before_;
};

// Reads a segment, whose bytes it does not own.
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
  // If one of these returns false, the segment has no such element and the caller can skip a traversal. A reference is
  // a cell whose text lies outside the segment.
  bool may_hold_text() const { return (lead::of(bytes_) & kHoldsText) != 0; }
  bool may_hold_references() const { return (lead::of(bytes_) & kHoldsReferences) != 0; }

  Cursor front() const { return {first_link_, 0, 0}; }
  Cursor back() const { return {&bytes_.back(), static_cast<uint8_t>(bytes_.back()), last_integer_}; }

  // Returns the place that has `index` elements before it, stepping from the nearer end.
  Cursor seek(size_t index) const {
    const bool from_front = index <= count_ / 2;
    Cursor cursor = from_front ? front() : back();
    for (size_t steps = from_front ? index : count_ - index; steps > 0; --steps) {
      if (from_front) {
        cursor.next();
      } else {
        cursor.previous();
      }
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

// Builds an edit of a segment at one place. Drop and add elements in any order, and then finish. The patch only reads
// the segment, which must not change until the patch is finished.
class Patch {
 public:
  // Says to replace `removed` bytes at `offset` with `inserted`.
  struct Splice {
    size_t offset;
    size_t removed;
    Bytes inserted;
  };

  // Starts an edit just before the element at `index`, or at the back if `index` is the segment's count.
  Patch(const Segment& segment, size_t index) : Patch(segment, segment.seek(index)) {}

  // Drops the segment's next element and returns it. What the element owns is not freed.
  Element drop() {
    --count_;
    return rest_.next();
  }
  void add(const Element& element);

  // Returns the number of elements that the segment will have after the edit.
  size_t count() const { return count_; }

  // Ends the edit, and returns the splices that turn the old segment into the new one, in the order to apply them.
  // Their views are good for as long as the patch is.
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
  // Appends the link between the element before and an element that has this tag.
  void add_link(size_t next_tag);

  Segment segment_;
  // This points to the segment's link at which the edit begins.
  const char* start_;
  // This is just before the segment's first element after the edit, and so moves on with each drop().
  Cursor rest_;
  uint8_t lead_;
  size_t count_;
  // These are the tag of the element, and the value of the nearest integer, before the next element to be added.
  uint8_t last_tag_;
  uint64_t last_integer_;
  std::array<char, 1 + 2 * kMaxVarintBytes> header_;
  // This holds the links and bodies of the added elements.
  Scratch added_;
};

}  // namespace sardine::list
