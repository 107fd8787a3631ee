#pragma once

#include <memory>
#include <optional>

#include "persist/stream_writer.h"
#include "persist/string_writer.h"
#include "rdb/output.h"
#include "types/any.h"

namespace sardine {

// Writes a value in a dump's plain encodings, and can stop anywhere in it. The value must not change between steps, but
// its blocks may move.
class ValueWriter {
 public:
  // `version` is the dump's, and must be able to hold the value.
  ValueWriter(Storage& storage, Bytes cell, Bytes key, int version)
      : storage_(&storage), cell_(cell), key_(key.size() <= Example::kMaxKeyBytes ? key : Bytes()), version_(version) {}

  // Returns whether the cell is a hash in which some field has a deadline.
  static bool has_field_deadlines(Storage& storage, Bytes cell);

  // Returns the type that the value has in the dump.
  rdb::ValueType type() const;

  // These write until the budget is spent, and return whether more remains. The notes are the auxiliary fields that go
  // before the value's key in a file.
  bool write_some_notes(rdb::Output& out, ByteBudget& budget);
  bool write_some(rdb::Output& out, ByteBudget& budget);

  // Writes all that remains of the value.
  void write_rest(rdb::Output& out) {
    ByteBudget unlimited;
    write_some(out, unlimited);
  }

 private:
  template <class T>
  T as() const {
    return T(*storage_, cell_.view(), key_);
  }
  StreamWriter& stream_writer();

  // Writes what precedes a collection's elements, such as their count. For a string, it starts the string itself.
  void write_start(rdb::Output& out, ByteBudget& budget);
  // Writes elements of the current part until the budget is spent. A part is what one call of visit_part() gives.
  void write_part(rdb::Output& out, ByteBudget& budget);
  void write_field(rdb::Output& out, ByteBudget& budget, Bytes name, const StoredText& value, Deadline deadline);
  // Writes a string, and then the eight bytes of `trailer` if there is one. A long string is left in `string_`.
  void write_text(rdb::Output& out, ByteBudget& budget, const StoredText& text, std::optional<uint64_t> trailer = {});

  Storage* storage_;
  Cell cell_;
  std::string key_;  // It is empty if it is too long for the value to repeat.
  int version_;
  bool started_ = false;
  bool has_parts_left_ = true;
  // This is the earliest of a hash's field deadlines, or kNoDeadline if no deadlines are to be written.
  Deadline earliest_deadline_ = kNoDeadline;

  // These are the cursor of the current part, and how many of its elements have been written. A part that was cut short
  // is visited again, and those elements are passed over.
  uint64_t part_ = 0;
  size_t written_in_part_ = 0;
  // These are a long string that is partly written, and the eight bytes that follow it, if any do.
  std::optional<StringWriter> string_;
  std::optional<uint64_t> trailer_;
  std::unique_ptr<StreamWriter> stream_;
};

}  // namespace sardine
