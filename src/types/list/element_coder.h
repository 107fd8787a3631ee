#pragma once

#include "base/numbers.h"
#include "types/list/segment.h"
#include "types/string/string.h"

namespace sardine::list {

// Turns text into list elements and back, and manages the memory that the elements own. An element that is not an
// integer is stored as a String.
class ElementCoder {
 public:
  // `key` is needed only to encode and recode.
  explicit ElementCoder(Storage& storage, Bytes key = {}) : storage_(&storage), key_(key) {}

  // Codes the text, and adds it to the patch as a new element.
  void add(Bytes text, Patch& patch) const;
  // Frees what the element owns.
  void discard(const Element& element) const;

  // Returns the element's text, which may lie in `scratch`, the element's segment or the store.
  Bytes read(const Element& element, Buffer& scratch) const {
    if (element.kind == Element::Kind::kRawText) return element.bytes;
    if (element.kind == Element::Kind::kCell) return read_cell(element.bytes, scratch);
    char* text = scratch.room(kMaxIntegerChars + 1);
    return {text, print_integer(text, element.integer)};
  }

  // Frees what all the elements of a segment own.
  void discard_all(const Segment& segment) const;
  // Appends to `out` a segment that holds deep copies of the elements.
  void duplicate_all(const Segment& segment, Buffer& out) const;
  // Recodes the elements into a new segment in the empty `out`, without changing the bytes of `segment`. Returns true
  // if the new segment differs, in which case it must replace the old one.
  bool recode_all(const Segment& segment, Buffer& out) const;
  // Returns the memory that the elements own outside the segment.
  size_t memory_bytes_outside(const Segment& segment) const;

  // Tests whether elements equal a given text, mostly without decoding them. The text must outlive the matcher.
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
    // This tests whether a coded payload stands for `text_`.
    Codec::Matcher is_coded_text_;
  };

 private:
  Bytes read_cell(Bytes cell, Buffer& scratch) const;
  String string_of(const Element& element) const;
  // Appends to `out` a copy of the segment in which each element that is not an integer has the cell that `change`
  // returns for it.
  void rewrite_strings(const Segment& segment, FunctionRef<Cell(String)> change, Buffer& out) const;

  Storage* storage_;
  Bytes key_;
};

}  // namespace sardine::list
