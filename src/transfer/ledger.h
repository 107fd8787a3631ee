// The ledger's file has a header, and then an entry of 8 bytes for each change. The last entry for a key counts.
//
//   header:  "sardine ledger 1" | the ends' identity, in 16 hex digits | the stage, in 8 bytes
//   entry:   52 bits of the hash of a database and a key | 12 bits of its source's index plus 1, or 0 for none
#pragma once

#include <optional>
#include <vector>

#include "base/random_access_file.h"

namespace sardine::transfer {

// Remembers, on disk, which of the target's keys came from which source. Only those keys are ever overwritten unasked
// or deleted. Changes are appended, and a hash table of them is built in a temporary file once one is looked up.
class Ledger {
 public:
  static constexpr size_t kMostSources = 4095;
  // Libraries of functions are entered as the keys of this database.
  static constexpr int kLibraries = -1;

  // kCopying means that a run without --follow has not finished, and so can be resumed.
  enum class Stage : uint8_t { kNew, kCopying, kKept };

  // Makes a ledger that lasts only as long as this object.
  Ledger();
  // Opens or creates the file. Throws std::runtime_error if it is in use, or is not the ledger of these ends.
  Ledger(std::string path, Bytes identity);

  Stage stage() const { return stage_; }
  void set_stage(Stage stage);
  void clear();

  // Returns the index of the source that the key came from, if any.
  std::optional<size_t> source_of(int database, Bytes key);
  // Records a key's source, or that it has none. The change is in the file after flush().
  void enter(int database, Bytes key, std::optional<size_t> source);
  void flush();

 private:
  struct Place {
    uint64_t slot;
    uint64_t entry;  // It is 0 if the slot is free.
  };

  std::string header() const;
  // Returns the table's slot for the key that this entry is about.
  Place find(uint64_t entry) const;
  // Puts the file's new entries in the table, which is built anew if it would be too full.
  void update_table();
  // Rewrites the file with only the entries that count and have a source.
  void compact();

  std::string path_;
  std::string identity_;
  RandomAccessFile file_;
  Stage stage_ = Stage::kNew;
  uint64_t entry_count_ = 0;  // In the file.
  std::vector<uint64_t> unwritten_;

  std::optional<RandomAccessFile> table_;
  uint64_t slot_count_ = 0;
  uint64_t used_slots_ = 0;
  uint64_t tabled_count_ = 0;  // The table has this many of the file's first entries.
};

}  // namespace sardine::transfer
