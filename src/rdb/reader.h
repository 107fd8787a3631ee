#pragma once

#include <map>
#include <optional>

#include "rdb/value_reader.h"

namespace sardine::rdb {

// Reads a whole dump, a key at a time. Throws Error if the dump is damaged, or holds something that Sardine does not
// have.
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
  // Maps the names of auxiliary fields to their values.
  using AuxiliaryFields = std::map<std::string, std::string, std::less<>>;

  // Valkey lists the slots that it is importing. Each import becomes a note whose name is this and then the import's,
  // and whose value is ranges such as "5-6 90-99".
  static constexpr Bytes kImportNotePrefix = "slot-import:";

  static bool starts_a_dump(Bytes bytes) { return bytes.starts_with("REDIS") || bytes.starts_with("VALKEY"); }

  // Reads the header and the auxiliary fields that follow it. A module's values are skipped if the name of their type
  // is in `skipped_types`.
  explicit Reader(Input& input, std::vector<std::string> skipped_types = {});

  // Returns the next key, which is good until the next call. Returns null at the end, once the checksum has been
  // verified. Call read_value() once for each key.
  const Key* next_key();
  void read_value(ValueSink& sink) { values_.read(key_.type, sink); }

  int version() const { return version_; }
  // Returns the auxiliary fields that have been read so far.
  const AuxiliaryFields& notes() const { return notes_; }
  // Returns the source code of the function libraries that have been read so far.
  const std::vector<std::string>& libraries() const { return libraries_; }
  // Returns how many keys were skipped because of `skipped_types`.
  size_t skipped_count() const { return values_.skipped_count(); }
  // Returns the names of the module types whose data outside any key was passed over.
  const std::set<std::string>& keyless_modules() const { return values_.keyless_modules(); }
  // Returns the key that is being read, if any, for use in error messages.
  std::optional<Bytes> current_key() const { return in_key_ ? std::optional(key_.name) : std::nullopt; }

 private:
  // Reads the name and the value of an auxiliary field.
  void read_note();
  void read_slot_import();
  void read_operands(Opcode opcode);
  // Reads the checksum at the end, if the dump has one, and throws Error if it is wrong.
  void check_sum();

  Input& input_;
  int version_;
  ValueReader values_;
  Key key_;
  // This is true if the last call of next_key() returned a key.
  bool in_key_ = false;
  // This holds the key's name. Auxiliary fields and libraries are also read through it.
  Buffer name_;
  AuxiliaryFields notes_;
  std::vector<std::string> libraries_;
};

}  // namespace sardine::rdb
