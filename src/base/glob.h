#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// A pattern in the syntax of KEYS: `*`, `?`, `[a-z]`, `[^a]` and `\`. Matching never backtracks past a star, and
// takes time linear in the text.
class Glob {
 public:
  // The most characters between two stars, when some of them are `?` or `[...]`. It bounds the cost of a byte of text.
  static constexpr size_t kMaxWildStretch = 256;

  // Throws CommandError past that limit.
  explicit Glob(Bytes pattern);

  bool matches(Bytes text) const;

 private:
  using CharSet = std::bitset<256>;

  struct Wildcard {
    size_t position;
    CharSet accepted;
  };

  // The fixed-length part of the pattern between two stars.
  struct Stretch {
    std::string text;  // Has a placeholder at each wildcard.
    std::vector<Wildcard> wildcards;

    bool starts(Bytes subject) const;
    size_t find_in(Bytes subject) const;
  };

  static CharSet take_bracket(Bytes& pattern);

  std::vector<Stretch> stretches_;
  size_t min_size_ = 0;
};

}  // namespace sardine
