#include "commands/common/scan.h"

#include <charconv>

#include "base/error.h"

namespace sardine {
namespace {

// This bounds a call's work when its steps find nothing, as happens among expired keys.
constexpr size_t kMaxStepsPerElement = 10;

}  // namespace

// In Redis, only "" and "*" match the empty name. Even "**" does not.
NamePattern::NamePattern(Bytes pattern) : matches_empty_(pattern.empty() || pattern == "*") {
  if (pattern != "*") glob_.emplace(pattern);
}

// Redis also takes a sign, or no text at all. Clients that keep cursors in signed integers send negative ones.
uint64_t to_cursor(Bytes word) {
  if (word.empty()) return 0;
  const bool negative = word.starts_with('-');
  if (negative || word.starts_with('+')) word.remove_prefix(1);
  uint64_t cursor = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), cursor);
  if (error != std::errc() || end != word.end()) throw CommandError("ERR invalid cursor");
  return negative ? 0 - cursor : cursor;
}

bool ScanOptions::take(Args& args) {
  if (args.take("match", 1)) {
    pattern = NamePattern(args.next());
    return true;
  }
  if (!args.take("count", 1)) return false;
  const int64_t wanted = args.next_integer();
  if (wanted < 1) throw_syntax_error();
  count = static_cast<size_t>(wanted);
  return true;
}

void reply_scan(resp::Writer& reply, uint64_t cursor, size_t count, ScanStep step) {
  reply.array(2);
  const size_t mark = reply.mark();
  ScanProgress progress;
  for (size_t steps = 1;; ++steps) {
    cursor = step(cursor, progress);
    if (cursor == 0 || progress.examined >= count || steps / kMaxStepsPerElement >= count) break;
  }
  reply.array_at(mark, progress.written);
  std::array<char, kMaxIntegerChars> digits;
  reply.bulk_at(mark, Bytes(digits.data(), print_unsigned(digits.data(), cursor)));
}

}  // namespace sardine
