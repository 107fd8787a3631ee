#pragma once

#include <memory>
#include <optional>

#include "persist/stream_writer.h"
#include "persist/string_writer.h"
#include "rdb/output.h"
#include "types/any.h"

namespace sardine {

// Writes a value in a dump's plain encodings, and can stop anywhere in it. The value must not change in between, but
// its blocks may move.
class ValueWriter {
 public:
  // `version` is the dump's, and must be able to hold the value.
  ValueWriter(Storage& storage, Bytes cell, int version) : storage_(&storage), cell_(cell), version_(version) {}

  static bool has_field_deadlines(Storage& storage, Bytes cell);

  rdb::ValueType type() const;

  // These write until the budget is spent, and return whether more remains. The notes are the auxiliary fields that go
  // before the value's key in a file.
  bool write_some_notes(rdb::Output& out, ByteBudget& budget);
  bool write_some(rdb::Output& out, ByteBudget& budget);

  void write_rest(rdb::Output& out) {
    ByteBudget unlimited;
    write_some(out, unlimited);
  }

 private:
  template <class T>
  T as() const {
    return T(*storage_, cell_.view(), {});
  }
  StreamWriter& stream_writer();

  void write_start(rdb::Output& out, ByteBudget& budget);
  void write_part(rdb::Output& out, ByteBudget& budget);
  void write_field(rdb::Output& out, ByteBudget& budget, Bytes name, const StoredText& value, Deadline deadline);
  void write_text(rdb::Output& out, ByteBudget& budget, const StoredText& text, std::optional<uint64_t> trailer = {});

  Storage* storage_;
  Cell cell_;
  int version_;
  bool started_ = false;
  bool has_parts_left_ = true;
  Deadline earliest_deadline_ = kNoDeadline;

  // A part that was cut short is visited again, and the elements that have been written are passed over.
  uint64_t part_ = 0;
  size_t written_in_part_ = 0;
  // A long string that is under way, and the eight bytes that follow it, if any do.
  std::optional<StringWriter> string_;
  std::optional<uint64_t> trailer_;
  std::unique_ptr<StreamWriter> stream_;
};

}  // namespace sardine
