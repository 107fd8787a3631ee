// What SCAN shares with the commands that scan one collection.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "base/glob.h"
#include "engine/args.h"
#include "resp/writer.h"

namespace sardine {

// The pattern of KEYS or MATCH.
class NamePattern {
 public:
  explicit NamePattern(Bytes pattern = "*");

  bool matches(Bytes name) const { return name.empty() ? matches_empty_ : !glob_ || glob_->matches(name); }

 private:
  std::optional<Glob> glob_;  // None for "*".
  bool matches_empty_;
};

uint64_t to_cursor(Bytes word);

struct ScanOptions {
  // Steps over MATCH or COUNT and its operand, if one is next.
  bool take(Args& args);

  NamePattern pattern;
  size_t count = 10;
};

struct ScanProgress {
  size_t examined = 0;  // Elements, whether they matched or not.
  size_t written = 0;   // Replies.
};

// Looks at the elements at a cursor, writes those that are wanted, counts both, and returns the next cursor.
using ScanStep = FunctionRef<uint64_t(uint64_t cursor, ScanProgress& progress)>;

// Takes steps until about `count` elements have been examined, and frames what they wrote as a reply.
void reply_scan(resp::Writer& reply, uint64_t cursor, size_t count, ScanStep step);

}  // namespace sardine
