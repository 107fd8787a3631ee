#include "types/list/segmented_value.h"

namespace sardine::list {

void SegmentedValue::insert_empty_segment(size_t at) {
  if (!*this) {
    cell_.assign(Segment::kEmpty);
    return;
  }
  if (!is_object()) {
    Chain whole(*storage_);
    whole.insert(0, payload());
    storage_->set_payload(cell_, {});
    cell_ = cell_for(whole);
  }
  edit_chain().insert(at, Segment::kEmpty);
}

void SegmentedValue::apply(size_t at, Patch& patch) {
  if (is_object()) {
    edit_chain().apply(at, patch);
  } else if (Storage::is_in_block(cell())) {
    for (const auto& [offset, removed, inserted] : patch.finish()) {
      storage_->splice_payload(cell_, offset, removed, inserted);
    }
  } else {
    Scratch patched;
    patch.finish_into(patched);
    storage_->set_payload(cell_, patched.view());
  }
}

void SegmentedValue::erase_segments(size_t first, size_t end) {
  if (first == end) return;
  if (end - first == segment_count()) {
    discard();
    return;
  }
  edit_chain().erase(first, end);
  if (segment_count() > 1) return;
  Chain& old = edit_chain();
  dispose_object<Chain>();
  storage_->set_payload(cell_, old.segment(0));
  old.forget_last();
}

void SegmentedValue::discard() {
  if (is_object()) {
    dispose_object<Chain>();
  } else if (*this) {
    coder().discard_all(segment(0));
    storage_->set_payload(cell_, {});
  }
}

Cell SegmentedValue::duplicate() const {
  Cell copy;
  if (is_object()) {
    copy = cell_for(chain().clone());
  } else {
    Scratch bytes;
    coder().duplicate_all(segment(0), bytes);
    storage_->set_payload(copy, bytes.view());
  }
  return copy;
}

bool SegmentedValue::recode() {
  Scratch better;
  if (is_object() || !coder().recode_all(segment(0), better)) return false;
  storage_->set_payload(cell_, better.view());
  return true;
}

uint64_t SegmentedValue::recode_part(uint64_t cursor) { return edit_chain().recode(cursor, key_); }

size_t SegmentedValue::memory_bytes(Sizing sizing) const {
  if (is_object()) return object_bytes<Chain>(sizing);
  return storage_->payload_footprint(cell()) + coder().memory_bytes_outside(segment(0));
}

}  // namespace sardine::list
