#pragma once

#include "base/numbers.h"
#include "types/list/segment.h"
#include "types/string.h"

namespace sardine::list {

// Turns text into elements and back, and looks after what they hold. An element that is no integer is a String.
class ElementCoder {
 public:
  // `key` is needed only to encode and recode.
  explicit ElementCoder(Storage& storage, Bytes key = {}) : storage_(&storage), key_(key) {}

  void add(Bytes text, Patch& patch) const;
  void discard(const Element& element) const;

  // The result may lie in `scratch` or in the store.
  Bytes read(const Element& element, Buffer& scratch) const {
    if (element.kind == Element::Kind::kRawText) return element.bytes;
    if (element.kind == Element::Kind::kCell) return read_cell(element.bytes, scratch);
    char* text = scratch.room(kMaxIntegerChars + 1);
    return {text, print_integer(text, element.integer)};
  }

  // For every element of a segment. The two that append a segment to `out` leave the old one as it was.
  void discard_all(const Segment& segment) const;
  void duplicate_all(const Segment& segment, Buffer& out) const;
  bool recode_all(const Segment& segment, Buffer& out) const;  // Returns whether the new one must replace it.
  size_t memory_bytes_outside(const Segment& segment) const;

  // Tells whether elements are this text, mostly without decoding them.
  class Matcher {
   public:
    Matcher(Storage& storage, Bytes text)
        : storage_(&storage), text_(text), integer_(parse_integer(text)), is_coded_text_(storage.codec, text) {}

    bool operator()(const Element& element) {
      if (element.kind == Element::Kind::kInteger) return element.integer == integer_;
      if (element.kind == Element::Kind::kRawText) return element.bytes == text_;
      return !integer_ && matches_cell(element.bytes);
    }

   private:
    bool matches_cell(Bytes cell);

    Storage* storage_;
    Bytes text_;
    std::optional<int64_t> integer_;
    Codec::Matcher is_coded_text_;
  };

 private:
  Bytes read_cell(Bytes cell, Buffer& scratch) const;
  String string_of(const Element& element) const;
  void rewrite_strings(const Segment& segment, FunctionRef<Cell(String)> change, Buffer& out) const;

  Storage* storage_;
  Bytes key_;
};

}  // namespace sardine::list
