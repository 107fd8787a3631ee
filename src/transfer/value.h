#pragma once

#include <optional>

#include "base/random_access_file.h"
#include "rdb/value_reader.h"

namespace sardine::transfer {

// Holds one key's value on its way between two places. A large value is kept in a temporary file.
class Value {
 public:
  enum class Form : uint8_t {
    kAbsent,   // There is no such key.
    kPayload,  // The bytes are an rdb::ValueType and a value, as in a dump of version().
    kParts,    // The bytes are what a PartRecorder wrote.
  };
  // A value that is larger than this goes to a file, and reaches a server in pieces.
  static constexpr size_t kMaxWholeBytes = size_t{512} * 1024;

  Value() = default;
  explicit Value(Form form, int version = 0) : form_(form), version_(version) {}

  void append(Bytes bytes);

  bool is_absent() const { return form_ == Form::kAbsent; }
  uint64_t size() const { return size_; }
  int version() const { return version_; }
  // Returns the payload if the value has that form and is held in memory, and otherwise nothing.
  std::optional<Bytes> whole_payload() const;
  // Returns whether it is a payload of a type that Sardine lacks, such as a module's.
  bool is_foreign() const;

  // Gives the value's parts to the sink. It must be neither absent nor foreign.
  void read(rdb::ValueSink& sink) const;
  // Passes the bytes to `take`, in pieces.
  void for_each_piece(FunctionRef<void(Bytes)> take) const;

 private:
  void read_from(rdb::Input& input, rdb::ValueSink& sink) const;

  Form form_ = Form::kAbsent;
  int version_ = 0;
  uint64_t size_ = 0;
  // This holds all of a small value, and only the first byte of one that is in `file_`.
  std::string bytes_;
  std::optional<RandomAccessFile> file_;
};

// Holds a key with its value and deadline.
struct Record {
  std::string key;
  Value value;
  int64_t deadline = rdb::ValueSink::kPermanent;
  // This is false if the deadline was worked out from the time that was left, and so is a little off.
  bool is_deadline_exact = true;
  // If this is not empty, the key cannot be read or written, and this says why.
  std::string obstacle;
  // This is about how large the value is on its server, once that has been asked.
  std::optional<uint64_t> expected_bytes;
};

// Holds records of one database, no two of which have the same key.
struct Batch {
  // A reader stops adding to a batch once it has this many bytes or keys.
  static constexpr size_t kMaxBytes = size_t{2} << 20;
  static constexpr size_t kMaxKeys = 2048;

  int database = 0;
  std::vector<Record> records;
};

}  // namespace sardine::transfer
