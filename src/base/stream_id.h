#pragma once

#include <array>
#include <charconv>
#include <compare>
#include <optional>

#include "base/numbers.h"

namespace sardine {

// Identifies an entry of a stream, by a time in milliseconds and a sequence number.
struct StreamId {
  static constexpr StreamId max() { return {UINT64_MAX, UINT64_MAX}; }

  // Returns the id that a server has printed as "ms-seq". A part that is not a number counts as 0.
  static StreamId from_reply(Bytes text) {
    StreamId id;
    const char* dash = std::from_chars(text.begin(), text.end(), id.ms).ptr;
    if (dash != text.end()) std::from_chars(dash + 1, text.end(), id.seq);
    return id;
  }

  auto operator<=>(const StreamId&) const = default;

  // These return the adjacent id, or nothing if this is the highest or the lowest id.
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

// Describes a range of ids, which includes both of its ends.
struct StreamRange {
  // Returns the range of all the ids above `id`. It is empty if `id` is the highest.
  static StreamRange after(StreamId id) { return id.next() ? StreamRange{*id.next()} : StreamRange{id, {}}; }

  StreamId first;
  StreamId last = StreamId::max();
  bool backwards = false;
};

// Holds what a stream remembers about the entries that it has had.
struct StreamHistory {
  StreamId last_id;
  StreamId max_deleted_id;  // Entries that XTRIM or XADD trims away do not count.
  uint64_t entries_added = 0;
};

// A producer is a writer that can give each XADD an idempotent id of its own choosing, so that sending the XADD again
// adds nothing. This says for how long a stream remembers those ids, and how many it remembers for each producer.
struct IdempotenceWindow {
  static constexpr int64_t kMaxSeconds = 86'400;
  static constexpr int64_t kMaxSize = 10'000;

  bool operator==(const IdempotenceWindow&) const = default;

  int64_t seconds;
  int64_t size;
};

// Holds an id's text, "ms-seq", without allocating. Its view is good for as long as the object is.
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
