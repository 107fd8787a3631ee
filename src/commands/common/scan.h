// These helpers are shared by SCAN and the commands that scan one collection.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "base/glob.h"
#include "engine/args.h"
#include "resp/writer.h"

namespace sardine {

// Matches names against the glob pattern of KEYS or of a MATCH option.
class NamePattern {
 public:
  explicit NamePattern(Bytes pattern = "*");

  bool matches(Bytes name) const { return name.empty() ? matches_empty_ : !glob_ || glob_->matches(name); }

 private:
  std::optional<Glob> glob_;  // It is empty for "*".
  bool matches_empty_;        // The pattern matches the empty name.
};

// Parses a scan's cursor. Throws CommandError if it is invalid.
uint64_t to_cursor(Bytes word);

// Holds the MATCH and COUNT options of a scan.
struct ScanOptions {
  // Consumes MATCH or COUNT and its operand if one is next, and returns whether it did. An invalid operand throws.
  bool take(Args& args);

  NamePattern pattern;
  size_t count = 10;
};

// Counts the work that one scan command has done so far.
struct ScanProgress {
  size_t examined = 0;  // The elements looked at, whether they matched or not.
  size_t written = 0;   // The items written to the reply array.
};

// A step examines the elements at a cursor, writes the wanted ones to the reply, updates `progress`, and returns the
// next cursor.
using ScanStep = FunctionRef<uint64_t(uint64_t cursor, ScanProgress& progress)>;

// Calls `step` until about `count` elements have been examined or the scan ends. The reply is the next cursor, followed
// by an array of what the steps wrote.
void reply_scan(resp::Writer& reply, uint64_t cursor, size_t count, ScanStep step);

}  // namespace sardine
