#pragma once

#include "base/glob.h"

namespace sardine::pack {

// Says which keys a namespace packs: those that match any of some glob patterns, or all keys if there are none.
class KeyPatterns {
 public:
  KeyPatterns() = default;
  // The patterns' order does not matter. Throws CommandError if one is too complex.
  explicit KeyPatterns(std::vector<std::string> patterns);
  // Reads what stored_form() wrote. Throws Error if that is damaged.
  static KeyPatterns parse(Bytes stored);

  bool empty() const { return patterns_.empty(); }
  const std::vector<std::string>& all() const { return patterns_; }
  bool matches(Bytes key) const;
  // Returns false only if no key that starts with this text can match.
  bool may_match_start(Bytes start) const;

  // Returns each pattern, preceded by its size as a varint.
  std::string stored_form() const;
  // Returns the patterns as they are given on the command line.
  std::string text() const;
  bool operator==(const KeyPatterns& other) const { return patterns_ == other.patterns_; }

 private:
  std::vector<std::string> patterns_;  // They are sorted and distinct.
  std::vector<Glob> globs_;
};

}  // namespace sardine::pack
