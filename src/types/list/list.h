#pragma once

#include <span>

#include "types/list/segmented_value.h"
#include "types/stored_text.h"

namespace sardine {

// This is a handle on a list of strings. The cost of reaching an element grows with its distance from the nearer end.
//
// Indexes count from the front, and must lie within the list. Text that is passed in must not be a view of the list.
class List : public list::SegmentedValue {
 public:
  using SegmentedValue::SegmentedValue;
  static bool accepts(Type type) { return type == Type::kList; }

  enum class End : uint8_t { kFront, kBack };

  // Starts at one end, skips `skipped` elements and visits the next `count`. The visitor must not change the list.
  void for_each(End from, size_t skipped, size_t count, FunctionRef<void(Bytes text)> visit) const;
  // Visits the same elements as for_each(), but decodes each only if the visitor asks for its text.
  void for_each_stored(End from, size_t skipped, size_t count, StoredTextVisitor visit) const;
  // Visits one segment, and returns the next cursor, or 0 after the last. The list must not change between calls.
  uint64_t visit_part(uint64_t cursor, StoredTextVisitor visit) const;
  // Looks at up to `most` elements from one end, and calls `found` with the index of each that equals `text`. Stops
  // when `found` returns false.
  void search(Bytes text, End from, size_t most, FunctionRef<bool(size_t index)> found) const;

  // Pushes the texts as if one at a time, so at the front they end up in reverse order.
  void push(End end, std::span<const Bytes> texts);
  void push(End end, Bytes text) { push(end, {&text, 1}); }
  // Moves the element at one end to an end of a list, which may be this one, without decoding it. There must be one.
  void move(End from, List& destination, End to);
  // Removes `count` elements from one end. The list must have that many.
  void pop(End end, size_t count) { erase(end == End::kFront ? 0 : size() - count, count); }

  // Inserts the text before the element at `index`, or at the back if `index` is size().
  void insert(size_t index, Bytes text);
  void set(size_t index, Bytes text);
  void erase(size_t index, size_t count);
  // Erases up to `most` elements that equal `text`, starting from one end, and returns how many it erased.
  size_t remove(Bytes text, End from, size_t most);

 private:
  // Locates an element by the index of its segment and its index within that segment.
  struct Place {
    size_t segment;
    size_t index;
  };

  Place locate(size_t index) const;
  // Calls `visit` with the element, which is decoded only if the visitor asks for its text.
  void visit_stored(const list::Element& element, Buffer& scratch, StoredTextVisitor visit) const;
  // Visits the same elements as for_each(), without decoding them, until `visit` returns false.
  template <List::End From, class Visitor>
  void traverse(size_t skipped, size_t count, Visitor visit) const;

  // Adds an element for each text at one end. `add(text, patch)` makes the element.
  template <class Add>
  void push_each(End end, std::span<const Bytes> texts, Add add);
  // Erases `count` elements from `place` on, which must all lie in that segment.
  void erase_within(Place place, size_t count);
  // Removes up to `most` matching elements from the segment at `at`, and returns how many. It may be left empty.
  size_t remove_within(size_t at, list::ElementCoder::Matcher& matches, End from, size_t most);
  // Moves the elements from `place` to the end of their segment onto the back of another segment.
  void move_tail(Place place, size_t to_segment);
  void split_if_overfull(size_t at);
  // Looks at the segments in [first, end) and the one on each side. Drops those that are empty, and joins neighbours
  // that together are no more than half full.
  void merge_sparse_segments(size_t first, size_t end);
};

}  // namespace sardine
