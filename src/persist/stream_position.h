#pragma once

#include <optional>
#include <string>

#include "rdb/reader.h"

namespace sardine {

// Says how far a replica's data has come in its primary's replication stream. It is saved with the data, so that a
// restart can go on from there. A snapshot holds it in Redis's own auxiliary fields, and the log in an annotation: a
// line after the writes that it covers.
struct StreamPosition {
  // These read a position from a snapshot's auxiliary fields or from an annotation. They return nothing if the position
  // is missing or malformed.
  static std::optional<StreamPosition> in_notes(const rdb::Reader::AuxiliaryFields& notes);
  static std::optional<StreamPosition> in_annotation(Bytes text);

  void add_to(rdb::Reader::AuxiliaryFields& notes) const;
  // Returns the text that in_annotation() reads.
  std::string annotation() const;

  // This is the primary's replication id, which names the stream that `offset` is in.
  std::string history_id;
  uint64_t offset = 0;
  size_t database = 0;  // The database that the stream has selected.
};

}  // namespace sardine
