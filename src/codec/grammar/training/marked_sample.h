#pragma once

#include <vector>

#include "codec/grammar/padded.h"
#include "codec/grammar/training/atoms.h"
#include "codec/model.h"

namespace sardine::grammar {

// Holds a padded copy of some examples' text, with the mark of each byte.
class MarkedSample {
 public:
  explicit MarkedSample(std::span<const Example> examples) : marks_(sardine::text_bytes(examples) + 1, Mark::kByte) {
    text_.room(marks_.size() + kPadding);
    for (const Example& example : examples) {
      mark_atoms(example.text, std::span(marks_).subspan(text_.size(), example.text.size()));
      texts_.push_back(pad(example.text, text_));
      text_.truncate(text_.size() - kPadding);
    }
  }

  std::span<const Bytes> texts() const { return texts_; }
  size_t text_bytes() const { return text_.size(); }
  // Returns the mark of a byte in one of the texts, or of the end of one.
  Mark mark(const char* byte) const { return marks_[static_cast<size_t>(byte - text_.view().data())]; }
  // Returns the atom that starts at this byte.
  Bytes atom(const char* start) const {
    size_t size = 1;
    while (mark(start + size) == Mark::kJoined) ++size;
    return {start, size};
  }

 private:
  Buffer text_;
  std::vector<Bytes> texts_;
  std::vector<Mark> marks_;
};

}  // namespace sardine::grammar
