#pragma once

#include <algorithm>
#include <optional>

#include "codec/grammar/graph.h"
#include "codec/grammar/training/marked_sample.h"

namespace sardine::grammar {

// Represents a stretch of one example that has yet to be divided into fields and literals. It is followed in the
// example by its exit, which is the literal that leads to the node `target`.
struct Gap {
  Bytes exit() const { return {text.data() + text.size(), exit_size}; }

  Bytes text;
  uint32_t exit_size;
  Graph::NodeId target;
};
using Gaps = std::vector<Gap>;

// Finds what the gaps at one place of a format have in common.
class GapReader {
 public:
  // With fewer gaps than this, they may agree on a word or a number by chance.
  static constexpr size_t kEnough = 8;

  // The gaps must lie in the sample, and there must be one at least.
  GapReader(const MarkedSample& sample, std::span<const Gap> gaps);

  // These return the fixed text that nearly all the gaps start with, end with, or consist of.
  Bytes prefix() const { return common_end(Side::kFront); }
  Bytes suffix() const { return common_end(Side::kBack); }
  std::optional<Bytes> whole() const;

  // Returns the size that nearly all the gaps have, or Graph::kVaries.
  uint32_t usual_size() const;
  // Returns whether the same few texts recur, in which case they are best coded whole.
  bool is_enum() const;
  // Returns whether the first byte is likely to give the size of text after it.
  bool starts_with_length() const;
  // Returns a first byte that marks one of several sorts of text, as a quote or a type's tag does.
  std::optional<char> tag() const;
  // Returns the first place after the start at which binary gaps nearly all have the same byte, and that byte.
  std::optional<std::pair<size_t, char>> fixed_place() const;

  // Describes a byte that divides the gaps into parts.
  struct Separator {
    char byte;
    bool is_loop;  // The parts are alike, and their number varies.
  };
  std::optional<Separator> separator() const;
  // Returns the position of the first such byte in the text that is not inside an atom, or npos.
  static size_t find_separator(const MarkedSample& sample, Bytes text, char byte);

 private:
  enum class Side : uint8_t { kFront, kBack };

  bool is_nearly_all(size_t count) const { return count * 10 >= texts_.size() * 9; }
  template <class Test>
  size_t count(Test test) const {
    return static_cast<size_t>(std::ranges::count_if(texts_, test));
  }
  Bytes common_end(Side side) const;
  // Returns whether the byte, which lies in the sample, may be a part of a literal.
  bool may_be_fixed(const char* byte) const;
  bool is_binary() const;
  bool is_prose() const;

  const MarkedSample& sample_;
  std::vector<Bytes> texts_;  // Some of the gaps', spread evenly.
};

}  // namespace sardine::grammar
