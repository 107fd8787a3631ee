#pragma once

#include "types/list/chain.h"
#include "types/list/element_coder.h"
#include "types/value.h"

namespace sardine::list {

// A list as a row of segments, whichever form it has: a lone segment is the payload, and more are a Chain.
class SegmentedValue : public Value {
 public:
  using Value::Value;

  size_t size() const {
    if (is_object()) return chain().element_count();
    return *this ? segment(0).count() : 0;
  }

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
  void apply(size_t at, Patch& patch);
  void swap_segments(size_t one, size_t other) {
    if (one != other) edit_chain().swap(one, other);
  }
  // With their elements.
  void erase_segments(size_t first, size_t end);

  const Chain& chain() const { return object<Chain>(); }

 private:
  Chain& edit_chain() { return edit_object<Chain>(); }
};

}  // namespace sardine::list
