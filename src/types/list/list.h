#pragma once

#include <span>

#include "types/list/segmented_value.h"
#include "types/stored_text.h"

namespace sardine {

// A list of strings. Reaching an element costs its distance from the nearer end.
//
// Indexes count from the front, and must lie within the list. Text that is passed in must not be a view of the list.
class List : public list::SegmentedValue {
 public:
  using SegmentedValue::SegmentedValue;
  static bool accepts(Type type) { return type == Type::kList; }

  enum class End : uint8_t { kFront, kBack };

  // Visits `count` elements, after skipping some, going inwards from one end. The visitor must not change the list.
  void for_each(End from, size_t skipped, size_t count, FunctionRef<void(Bytes text)> visit) const;
  void for_each_stored(End from, size_t skipped, size_t count, StoredTextVisitor visit) const;
  // Visits one segment, and returns the next cursor, or 0 after the last. The list must not change between calls.
  uint64_t visit_part(uint64_t cursor, StoredTextVisitor visit) const;
  // Gives the index of each element that is `text`, among the first `most` from one end, while `found` returns true.
  void search(Bytes text, End from, size_t most, FunctionRef<bool(size_t index)> found) const;

  // As if one at a time, so at the front they end up in reverse.
  void push(End end, std::span<const Bytes> texts);
  void push(End end, Bytes text) { push(end, {&text, 1}); }
  void pop(End end, size_t count) { erase(end == End::kFront ? 0 : size() - count, count); }

  // `index` may be the size.
  void insert(size_t index, Bytes text);
  void set(size_t index, Bytes text);
  void erase(size_t index, size_t count);
  // Erases up to `most` elements that are `text`, the nearest to one end first, and returns how many.
  size_t remove(Bytes text, End from, size_t most);

 private:
  struct Place {
    size_t segment;
    size_t index;
  };

  Place locate(size_t index) const;
  void visit_stored(const list::Element& element, Buffer& scratch, StoredTextVisitor visit) const;
  template <List::End From, class Visitor>
  void walk(size_t skipped, size_t count, Visitor visit) const;

  void erase_within(Place place, size_t count);
  size_t remove_within(size_t at, list::ElementCoder::Matcher& matches, End from, size_t most);
  void move_tail(Place place, size_t to_segment);
  void split_if_overfull(size_t at);
  void merge_sparse_segments(size_t first, size_t end);
};

}  // namespace sardine
