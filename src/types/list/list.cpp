#include "types/list/list.h"

#include <algorithm>

namespace sardine {
namespace {

using list::Cursor;
using list::Element;
using list::Patch;
using list::Segment;

// Holds the limits up to which a segment is filled.
struct Capacity {
  size_t elements;
  size_t bytes;
};

// This bounds the bytes that an edit moves. A longer block would also leave too many gaps in the arena as it grew
// through the size classes.
constexpr size_t kMaxSegmentBytes = 4096;
// Beyond its text, an element takes at most a link, two size bytes and the lead of raw text.
constexpr size_t kMaxElementOverhead = 4;

// In Redis, the negative settings mean 4 KB, 8 KB and so on. Packed elements are smaller, so a segment gets a quarter
// of that.
Capacity capacity_of(const Storage& storage) {
  const int64_t setting = storage.settings().list_max_listpack_size;
  const size_t most_bytes = storage.options.stress ? 256 : kMaxSegmentBytes;
  if (setting >= 0) return {std::max<size_t>(1, static_cast<size_t>(setting)), most_bytes};
  return {SIZE_MAX, most_bytes >> std::max<int64_t>(0, setting + 3)};
}

// Returns how many of the texts to add to the segment: none if it is full, and otherwise at least one.
size_t count_that_fit(std::span<const Bytes> texts, const Segment& segment, Capacity capacity) {
  size_t count = 0;
  for (size_t bytes = segment.bytes().size();
       count < texts.size() && bytes < capacity.bytes && segment.count() + count < capacity.elements; ++count) {
    bytes += std::min(texts[count].size(), Cell::kCapacity) + kMaxElementOverhead;
  }
  return count;
}

}  // namespace

List::Place List::locate(size_t index) const {
  if (!is_object()) return {0, index};
  const auto [segment, index_within] = chain().locate(index);
  return {segment, index_within};
}

template <List::End From, class Visitor>
void List::traverse(size_t skipped, size_t count, Visitor visit) const {
  constexpr bool kForwards = From == End::kFront;
  if (count == 0) return;
  const Place start = locate(kForwards ? skipped : size() - 1 - skipped);
  size_t at = start.segment;
  Segment current = segment(at);
  Cursor cursor = current.seek(kForwards ? start.index : start.index + 1);
  for (; count > 0; --count) {
    if (cursor == (kForwards ? current.back() : current.front())) {
      at = kForwards ? at + 1 : at - 1;
      current = segment(at);
      cursor = kForwards ? current.front() : current.back();
    }
    const Element element = kForwards ? cursor.next() : cursor.previous();
    if (!visit(element)) return;
  }
}

void List::for_each(End from, size_t skipped, size_t count, FunctionRef<void(Bytes)> visit) const {
  Scratch text;
  const auto read = [&, elements = coder()](const Element& element) {
    visit(elements.read(element, text));
    return true;
  };
  if (from == End::kFront) {
    traverse<End::kFront>(skipped, count, read);
  } else {
    traverse<End::kBack>(skipped, count, read);
  }
}

void List::visit_stored(const Element& element, Buffer& scratch, StoredTextVisitor visit) const {
  const auto decode = [&] { return coder().read(element, scratch); };
  visit(StoredText(decode, storage_, element.kind == Element::Kind::kCell ? element.bytes : Bytes()));
}

void List::for_each_stored(End from, size_t skipped, size_t count, StoredTextVisitor visit) const {
  Scratch text;
  const auto show = [&](const Element& element) {
    visit_stored(element, text, visit);
    return true;
  };
  if (from == End::kFront) {
    traverse<End::kFront>(skipped, count, show);
  } else {
    traverse<End::kBack>(skipped, count, show);
  }
}

uint64_t List::visit_part(uint64_t cursor, StoredTextVisitor visit) const {
  Scratch text;
  const Segment part = segment(cursor);
  for (Cursor at = part.front(); at != part.back();) visit_stored(at.next(), text, visit);
  return (cursor + 1) % segment_count();
}

void List::search(Bytes text, End from, size_t most, FunctionRef<bool(size_t)> found) const {
  list::ElementCoder::Matcher matches(*storage_, text);
  const size_t count = std::min(most, size());
  if (from == End::kFront) {
    size_t seen = 0;
    traverse<End::kFront>(0, count, [&](const Element& element) {
      ++seen;
      return !matches(element) || found(seen - 1);
    });
  } else {
    size_t index = size();
    traverse<End::kBack>(0, count, [&](const Element& element) {
      --index;
      return !matches(element) || found(index);
    });
  }
}

template <class Add>
void List::push_each(End end, std::span<const Bytes> texts, Add add) {
  const bool front = end == End::kFront;
  if (!*this && !texts.empty()) insert_empty_segment(0);
  while (!texts.empty()) {
    const size_t at = front ? 0 : segment_count() - 1;
    const Segment outermost = segment(at);
    const size_t count = count_that_fit(texts, outermost, capacity_of(*storage_));
    if (count == 0) {
      insert_empty_segment(front ? 0 : at + 1);
      continue;
    }
    Patch patch(outermost, front ? 0 : outermost.count());
    for (size_t i = 0; i < count; ++i) add(texts[front ? count - 1 - i : i], patch);
    apply(at, patch);
    texts = texts.subspan(count);
  }
}

void List::push(End end, std::span<const Bytes> texts) {
  push_each(end, texts, [&](Bytes text, Patch& patch) { coder().add(text, patch); });
}

void List::move(End from, List& destination, End to) {
  const size_t at = from == End::kFront ? 0 : segment_count() - 1;
  Patch taken(segment(at), from == End::kFront ? 0 : count_in(at) - 1);
  Element element = taken.drop();
  const Cell bytes(element.kind == Element::Kind::kInteger ? Bytes() : element.bytes);
  element.bytes = bytes.view();
  apply(at, taken);
  if (taken.count() == 0) erase_segments(at, at + 1);
  destination.push_each(to, {&element.bytes, 1}, [&](Bytes, Patch& patch) { patch.add(element); });
}

void List::insert(size_t index, Bytes text) {
  if (index == 0 || index == size()) {
    push(index == 0 ? End::kFront : End::kBack, text);
    return;
  }
  const Place place = locate(index);
  Patch patch(segment(place.segment), place.index);
  coder().add(text, patch);
  apply(place.segment, patch);
  split_if_overfull(place.segment);
}

void List::set(size_t index, Bytes text) {
  const Place place = locate(index);
  Patch patch(segment(place.segment), place.index);
  coder().discard(patch.drop());
  coder().add(text, patch);
  apply(place.segment, patch);
  split_if_overfull(place.segment);
}

void List::erase(size_t index, size_t count) {
  if (count == 0) return;
  const Place start = locate(index);
  size_t first_whole = start.segment;
  if (start.index > 0) {
    const size_t part = std::min(count, count_in(first_whole++) - start.index);
    erase_within(start, part);
    count -= part;
  }
  size_t end_whole = first_whole;
  while (count > 0 && count >= count_in(end_whole)) count -= count_in(end_whole++);
  if (count > 0) erase_within({end_whole, 0}, count);
  erase_segments(first_whole, end_whole);
  if (is_object()) merge_sparse_segments(start.segment, first_whole + 1);
}

void List::erase_within(Place place, size_t count) {
  Patch patch(segment(place.segment), place.index);
  for (; count > 0; --count) coder().discard(patch.drop());
  apply(place.segment, patch);
}

size_t List::remove(Bytes text, End from, size_t most) {
  list::ElementCoder::Matcher matches(*storage_, text);
  const size_t segments = segment_count();
  size_t removed = 0;
  size_t searched = 0;
  for (; searched < segments && removed < most; ++searched) {
    removed += remove_within(from == End::kFront ? searched : segments - 1 - searched, matches, from, most - removed);
  }
  const size_t first = from == End::kFront ? 0 : segments - searched;
  if (removed > 0) merge_sparse_segments(first, first + searched);
  return removed;
}

// Removes up to `most` matching elements from one segment, and returns how many. The segment may be left empty.
size_t List::remove_within(size_t at, list::ElementCoder::Matcher& matches, End from, size_t most) {
  const Segment old = segment(at);
  const bool forwards = from == End::kFront;
  size_t found = 0;
  size_t first = old.count();
  Cursor cursor = forwards ? old.front() : old.back();
  for (size_t seen = 0; seen < old.count() && found < most; ++seen) {
    const Element element = forwards ? cursor.next() : cursor.previous();
    if (!matches(element)) continue;
    ++found;
    first = std::min(first, forwards ? seen : old.count() - 1 - seen);
  }
  if (found == 0) return 0;

  Patch patch(old, first);
  while (patch.count() > old.count() - found) {
    if (const Element element = patch.drop(); matches(element)) {
      coder().discard(element);
    } else {
      patch.add(element);
    }
  }
  apply(at, patch);
  return found;
}

void List::move_tail(Place place, size_t to_segment) {
  Patch source(segment(place.segment), place.index);
  Patch target(segment(to_segment), count_in(to_segment));
  while (source.count() > place.index) target.add(source.drop());
  apply(to_segment, target);
  apply(place.segment, source);
}

// A push may take a segment past its capacity in bytes by one element, so some excess is allowed before a split.
void List::split_if_overfull(size_t at) {
  const Capacity capacity = capacity_of(*storage_);
  const size_t count = count_in(at);
  const size_t max_bytes = capacity.bytes + capacity.bytes / 4;
  if (count <= capacity.elements && (count == 1 || bytes_of(at).size() <= max_bytes)) return;
  insert_empty_segment(at + 1);
  move_tail({at, count / 2}, at + 1);
}

// Looks at the segments in [first, end) and the one on each side. Drops those that are empty, and joins neighbours that
// together are no more than half full. This takes one pass, however many segments are removed.
void List::merge_sparse_segments(size_t first, size_t end) {
  const Capacity capacity = capacity_of(*storage_);
  end = std::min(end + 1, segment_count());
  size_t kept = first > 0 ? first - 1 : 0;
  const size_t first_kept = kept;
  for (size_t at = kept; at < end; ++at) {
    if (count_in(at) == 0) continue;
    if (kept > first_kept && count_in(kept - 1) + count_in(at) <= capacity.elements / 2 &&
        bytes_of(kept - 1).size() + bytes_of(at).size() <= capacity.bytes / 2) {
      move_tail({at, 0}, kept - 1);
    } else {
      swap_segments(kept++, at);
    }
  }
  erase_segments(kept, end);
}

}  // namespace sardine
