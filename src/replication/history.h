#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "base/random.h"

namespace sardine {

// Names a stream of writes. Two servers at the same offset of the same history hold the same data.
struct History {
  // Returns 40 random hex digits.
  static std::string new_id(Random& random) {
    return fmt::format("{:016x}{:016x}{:08x}", random.next(), random.next(), random.next() >> 32);
  }

  // Gives the stream a new id. Replicas that know it by the old id may still join it at or before this offset.
  void branch(std::string next_id, uint64_t offset) {
    earlier_id = std::move(id);
    id = std::move(next_id);
    earlier_end = offset;
  }

  // Returns whether a replica that is at this offset of the history `other_id` is on this history too.
  bool includes(std::string_view other_id, uint64_t offset) const {
    return other_id == id || (other_id == earlier_id && offset <= earlier_end);
  }

  std::string id;
  // These are the id that the stream had before the last branch(), and the offset at which it was changed.
  std::string earlier_id;
  std::optional<uint64_t> earlier_end;
};

}  // namespace sardine
