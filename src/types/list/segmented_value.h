#pragma once

#include "types/list/chain.h"
#include "types/list/element_coder.h"
#include "types/value.h"

namespace sardine::list {

// Presents a list as a sequence of segments, however it is stored. A single segment is the value's payload, and several
// are held in a Chain. `at` is always a segment's index.
class SegmentedValue : public Value {
 public:
  using Value::Value;

  size_t size() const {
    if (is_object()) return chain().element_count();
    return *this ? segment(0).count() : 0;
  }

  // These are the operations that every type has. types/value.h describes them.
  void discard();
  Cell duplicate() const;
  bool recode();
  uint64_t recode_part(uint64_t cursor);
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  Bytes encoding() const { return is_object() ? "quicklist" : "listpack"; }

 protected:
  ElementCoder coder() const { return ElementCoder(*storage_, key_); }

  size_t segment_count() const {
    if (is_object()) return chain().segment_count();
    return *this ? 1 : 0;
  }
  Segment segment(size_t at) const { return Segment(bytes_of(at)); }
  Bytes bytes_of(size_t at) const { return is_object() ? chain().segment(at) : payload(); }
  size_t count_in(size_t at) const { return is_object() ? chain().count_in(at) : segment(0).count(); }

  void insert_empty_segment(size_t at);
  // Replaces the segment at `at` with its edited form. The patch must have been built from that segment.
  void apply(size_t at, Patch& patch);
  void swap_segments(size_t one, size_t other) {
    if (one != other) edit_chain().swap(one, other);
  }
  // Frees the segments in [first, end) and their elements.
  void erase_segments(size_t first, size_t end);

  const Chain& chain() const { return object<Chain>(); }

 private:
  Chain& edit_chain() { return edit_object<Chain>(); }
};

}  // namespace sardine::list
