#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Matches text against a pattern in the syntax of KEYS: `*`, `?`, `[a-z]`, `[^a]` and `\`. Matching never backtracks
// past a star, and takes time linear in the text.
class Glob {
 public:
  // At most this many characters may lie between two stars if any of them is `?` or `[...]`. The limit bounds the cost
  // of matching each byte of text.
  static constexpr size_t kMaxWildStretch = 256;

  // Compiles the pattern. Throws CommandError if it exceeds kMaxWildStretch or has more than 65536 wildcards.
  explicit Glob(Bytes pattern);

  bool matches(Bytes text) const;

 private:
  using CharSet = std::bitset<256>;

  struct Wildcard {
    size_t position;
    CharSet accepted;
  };

  // A stretch is a fixed-length part of the pattern, bounded by stars or by the pattern's ends.
  struct Stretch {
    std::string text;  // The byte at each wildcard's position is ignored.
    std::vector<Wildcard> wildcards;

    // Returns whether `subject` starts with a match. It must be at least as long as the stretch.
    bool starts(Bytes subject) const;
    // Returns the position of the first match in `subject`, or npos if there is none.
    size_t find_in(Bytes subject) const;
  };

  // Consumes the rest of a `[...]` whose `[` has been read, and returns the bytes that it accepts.
  static CharSet take_bracket(Bytes& pattern);

  // The stars of the pattern lie between these stretches.
  std::vector<Stretch> stretches_;
  // No text shorter than this can match.
  size_t min_size_ = 0;
};

}  // namespace sardine
