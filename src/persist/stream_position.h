#pragma once

#include <optional>
#include <string>

#include "rdb/reader.h"

namespace sardine {

// How far a replica's data has come in its primary's stream. It is saved with the data, so that a restart can go on
// from there: in a snapshot as Redis's own auxiliary fields, and in the log as a line after the writes that it covers.
struct StreamPosition {
  // These return nothing if there is no position, or a malformed one.
  static std::optional<StreamPosition> in_notes(const rdb::Reader::Notes& notes);
  static std::optional<StreamPosition> in_annotation(Bytes text);

  void add_to(rdb::Reader::Notes& notes) const;
  std::string annotation() const;

  std::string history_id;
  uint64_t offset = 0;
  size_t database = 0;  // The one that the stream has selected.
};

}  // namespace sardine
