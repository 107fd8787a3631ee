#pragma once

#include "persist/byte_budget.h"
#include "rdb/output.h"
#include "types/string.h"

namespace sardine {

// Writes a string that is too long for one step. The string must not change in between.
class StringWriter {
 public:
  // A string of up to this size is written in one go, and may be compressed.
  static constexpr size_t kMaxWholeBytes = size_t{64} * 1024;

  // A bare string is only its bytes, for a place where its length has been written already.
  enum class Form : uint8_t { kWithLength, kBare };

  StringWriter(const String& string, Form form);

  // Returns whether more remains.
  bool write_some(rdb::Output& out, ByteBudget& budget);

 private:
  // A string that is mostly zeros is packed, and the packed size, which comes first, takes a pass of its own.
  enum class Phase : uint8_t { kMeasuring, kLength, kPacked, kRaw };

  void write_part(rdb::Output& out, ByteBudget& budget);
  void for_each_run(size_t count, ByteBudget& budget, FunctionRef<void(size_t zeros, Bytes then)> visit);

  String string_;
  size_t size_;
  Phase phase_ = Phase::kRaw;
  size_t position_ = 0;
  uint64_t packed_size_ = 0;
};

}  // namespace sardine
