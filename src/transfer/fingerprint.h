#pragma once

#include "transfer/value.h"

namespace sardine::transfer {

// Sums up a record, so that two can be compared whatever their encodings and the order of their members. It leaves out
// what a server cannot be told or cannot say exactly: the times of deliveries and of consumers' visits, the count of
// entries that a group has read, and what makes XADD idempotent.
struct Fingerprint {
  // Fields whose deadlines are before `now_ms` are left out.
  static Fingerprint of(const Record& record, int64_t now_ms);

  bool is_absent_at(int64_t now_ms) const;
  bool operator==(const Fingerprint&) const = default;

  // This is the name that TYPE gives, "foreign" for a type that Sardine lacks, or empty if there is no such key.
  Bytes type;
  uint64_t contents = 0;
  uint64_t field_deadlines = 0;
  uint64_t groups = 0;
  int64_t deadline = rdb::ValueSink::kPermanent;
  bool is_deadline_exact = true;
};

// Returns how a target's key differs from a source's, such as "has another TTL", or an empty string if it does not.
Bytes difference(const Fingerprint& source, const Fingerprint& target, int64_t now_ms);
// Does the same, and is quick if the two values have the same bytes.
Bytes difference(const Record& source, const Record& target, int64_t now_ms);

}  // namespace sardine::transfer
