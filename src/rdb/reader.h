#pragma once

#include <map>
#include <optional>

#include "rdb/value_reader.h"

namespace sardine::rdb {

// Goes through a whole dump, a key at a time.
class Reader {
 public:
  struct Key {
    Bytes name;
    uint64_t database = 0;
    int64_t deadline = ValueSink::kPermanent;
    ValueType type = ValueType::kString;
    // A server writes one of these if its eviction policy tracks it.
    std::optional<uint64_t> idle_seconds;
    std::optional<uint8_t> frequency;
  };
  using Notes = std::map<std::string, std::string, std::less<>>;

  static bool starts_a_dump(Bytes bytes) { return bytes.starts_with("REDIS") || bytes.starts_with("VALKEY"); }

  // Reads the header.
  explicit Reader(Input& input, std::vector<std::string> skipped_types = {});

  // Returns nothing at the end, once the checksum has been found right. Call read_value() between calls.
  const Key* next_key();
  void read_value(ValueSink& sink) { values_.read(key_.type, sink); }

  // The auxiliary fields at the start.
  const Notes& notes() const { return notes_; }
  // The source code of the function libraries met so far.
  const std::vector<std::string>& libraries() const { return libraries_; }
  size_t skipped_count() const { return values_.skipped_count(); }
  const std::set<std::string>& keyless_modules() const { return values_.keyless_modules(); }
  // The key being read, for errors.
  std::optional<Bytes> current_key() const { return in_key_ ? std::optional(key_.name) : std::nullopt; }

 private:
  void read_note();
  void read_operands(Opcode opcode);
  void check_sum();

  Input& input_;
  int version_;
  ValueReader values_;
  Key key_;
  bool in_key_ = false;
  Buffer name_;
  Notes notes_;
  std::vector<std::string> libraries_;
};

}  // namespace sardine::rdb
