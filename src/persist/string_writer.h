#pragma once

#include "persist/byte_budget.h"
#include "rdb/output.h"
#include "types/string/string.h"

namespace sardine {

// Writes a string that is too long for one step. The string must not change between steps.
class StringWriter {
 public:
  // A string of up to this size is written in one go, and may be compressed.
  static constexpr size_t kMaxWholeBytes = size_t{64} * 1024;

  // A bare string is only its bytes, for a place where its length has been written already.
  enum class Form : uint8_t { kWithLength, kBare };

  StringWriter(const String& string, Form form);

  // Writes until the budget is spent, and returns whether more remains.
  bool write_some(rdb::Output& out, ByteBudget& budget);

 private:
  // A string that is mostly zeros is packed, which means compressed as LZF. The packed size must be written first, so a
  // pass of its own measures it.
  enum class Phase : uint8_t { kMeasuring, kLength, kPacked, kRaw };

  void write_part(rdb::Output& out, ByteBudget& budget);
  // Visits the next `count` bytes as stretches of zeros, each with the bytes that follow it, and moves past them.
  void for_each_stretch(size_t count, ByteBudget& budget, FunctionRef<void(size_t zeros, Bytes then)> visit);

  String string_;
  size_t size_;
  Phase phase_ = Phase::kRaw;
  size_t position_ = 0;
  uint64_t packed_size_ = 0;
};

}  // namespace sardine
