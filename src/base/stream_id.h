#pragma once

#include <array>
#include <compare>
#include <optional>

#include "base/numbers.h"

namespace sardine {

struct StreamId {
  static constexpr StreamId max() { return {UINT64_MAX, UINT64_MAX}; }

  auto operator<=>(const StreamId&) const = default;

  // These give nothing past either end.
  std::optional<StreamId> next() const {
    if (*this == max()) return std::nullopt;
    return StreamId{ms + (seq == UINT64_MAX ? 1 : 0), seq + 1};
  }
  std::optional<StreamId> previous() const {
    if (*this == StreamId()) return std::nullopt;
    return StreamId{ms - (seq == 0 ? 1 : 0), seq - 1};
  }

  uint64_t ms = 0;
  uint64_t seq = 0;
};

// Both ends are included.
struct StreamRange {
  static StreamRange after(StreamId id) { return id.next() ? StreamRange{*id.next()} : StreamRange{id, {}}; }

  StreamId first;
  StreamId last = StreamId::max();
  bool backwards = false;
};

// What a stream remembers of the entries that it has had.
struct StreamHistory {
  StreamId last_id;
  StreamId max_deleted_id;  // Trimming does not count.
  uint64_t entries_added = 0;
};

// How long, and for how many entries of each producer, a stream remembers the ids that make XADD idempotent.
struct IdempotenceWindow {
  static constexpr int64_t kMaxSeconds = 86'400;
  static constexpr int64_t kMaxSize = 10'000;

  bool operator==(const IdempotenceWindow&) const = default;

  int64_t seconds;
  int64_t size;
};

// "ms-seq", on the stack.
class StreamIdText {
 public:
  explicit StreamIdText(StreamId id) {
    char* dash = print_unsigned(text_.data(), id.ms);
    *dash = '-';
    size_ = static_cast<size_t>(print_unsigned(dash + 1, id.seq) - text_.data());
  }

  Bytes view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 2 * kMaxIntegerChars + 1> text_;
  size_t size_;
};

}  // namespace sardine
