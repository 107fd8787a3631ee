#include "types/set/large_set.h"

#include <algorithm>
#include <numeric>

#include "base/numbers.h"

namespace sardine {
namespace {

// A scan takes the integers in order, and then the texts. Cursors stay below 2^53, as some clients keep them in
// doubles.
constexpr uint64_t kFirstTextCursor = uint64_t{1} << 52;

// Maps integers to cursors, from 0 and in the same order. Beyond a magnitude of 2^48, up to 8,192 neighbouring integers
// share a cursor.
uint64_t cursor_of(int64_t value) {
  constexpr int64_t kExact = int64_t{1} << 48;
  constexpr int kDroppedBits = 13;
  return static_cast<uint64_t>((value >> kDroppedBits) - (INT64_MIN >> kDroppedBits) +
                               std::clamp(value, -kExact, kExact) + kExact);
}

int64_t first_integer_at(uint64_t cursor) {
  int64_t low = INT64_MIN;
  for (int64_t high = INT64_MAX; low < high;) {
    const int64_t middle = std::midpoint(low, high);
    if (cursor_of(middle) < cursor) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

uint64_t LargeSet::scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const {
  if (cursor < kFirstTextCursor) {
    size_t visited = 0;
    const bool finished = integers.for_each(first_integer_at(cursor), [&](int64_t value) {
      const bool shares_cursor = cursor == cursor_of(value);
      cursor = cursor_of(value);
      if (visited >= count && !shares_cursor) return false;
      ++visited;
      visit(NumberText(value).view());
      return true;
    });
    if (!finished) return cursor;
    return texts.size() == 0 ? 0 : kFirstTextCursor;
  }
  cursor = texts.scan(cursor - kFirstTextCursor, count, visit);
  return cursor == 0 ? 0 : kFirstTextCursor + cursor;
}

LargeSet LargeSet::clone() const {
  LargeSet copy(texts.storage());
  copy.integers.append_copy(integers);
  copy.texts.copy(texts);
  return copy;
}

}  // namespace sardine
