// A timed cell is a cell with an optional deadline in front. A deadline within two years of the storage's start takes
// five bytes, and any other takes nine. lead.h has their leads.
#pragma once

#include "base/buffer.h"
#include "codec/lead.h"
#include "store/cell.h"

namespace sardine {

struct TimedCell {
  static constexpr uint64_t kNearSpanMs = uint64_t{1} << 36;
  static constexpr size_t kNearDeadlineBytes = 5;

  static bool has_deadline(Bytes stored) { return !stored.empty() && lead::of(stored) >= lead::kFarDeadline; }

  // Reads what append_to() wrote. The cell points into `stored`.
  static TimedCell read(Bytes stored, int64_t start_ms) {
    if (!has_deadline(stored)) return {stored};
    ByteReader reader(stored);
    const int64_t first = reader.byte();
    const Deadline deadline = first == lead::kFarDeadline
                                  ? reader.fixed<Deadline>()
                                  : start_ms + ((first - lead::kNearDeadline) << 32 | reader.fixed<uint32_t>());
    return {reader.rest(), deadline};
  }

  void append_to(Buffer& out, int64_t start_ms) const {
    if (deadline != kNoDeadline) {
      const uint64_t since_start = static_cast<uint64_t>(deadline) - static_cast<uint64_t>(start_ms);
      if (since_start < kNearSpanMs) {
        out.append_byte(static_cast<uint8_t>(lead::kNearDeadline + (since_start >> 32)));
        out.append_fixed(static_cast<uint32_t>(since_start));
      } else {
        out.append_byte(lead::kFarDeadline);
        out.append_fixed(deadline);
      }
    }
    out.append(cell);
  }

  Bytes cell;
  Deadline deadline = kNoDeadline;
};

}  // namespace sardine
