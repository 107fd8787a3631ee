#pragma once

#include "transfer/ledger.h"
#include "transfer/pass.h"

namespace sardine::transfer {

// Brings the sources' keys to the target. It overwrites only the keys that the ledger says came from the same source,
// unless it is told to replace others, and it deletes only those. Where a key of another origin is in the way, it
// throws std::runtime_error, unless the two are equal.
class Copier {
 public:
  struct Totals {
    uint64_t copied = 0;
    uint64_t deleted = 0;
    uint64_t already_there = 0;
    uint64_t libraries = 0;
    // These count the keys and libraries that the target cannot hold, and describe the first.
    uint64_t left_behind = 0;
    std::string first_obstacle;
  };
  // Says what a pass does with a key that the target has from an earlier run or pass.
  enum class IfCopied : uint8_t { kOverwrite, kCompare, kSkip };

  // Says which of the target's keys may be overwritten: none, those that the ledger says are the source's, or all.
  enum class Overwrites : uint8_t { kNone, kOwn, kAll };

  Copier(Ends& ends, Ledger& ledger, Overwrites overwrites) : ends_(ends), ledger_(ledger), overwrites_(overwrites) {}

  const Totals& totals() const { return totals_; }

  // Copies all of a source. `pause` is called now and then, when nothing has been read that is not yet written, with
  // the part that is done.
  void copy_all(Source& source, IfCopied if_copied, FunctionRef<void(std::optional<double> share)> pause);
  // Makes these keys of a live source the same in the target, by copying or deleting them.
  void update(Source& source, int database, std::span<Record> records, FunctionRef<void()> pause);
  // Rewrites those of a live source's streams that differ in the target.
  void compare_streams(Source& source, FunctionRef<void()> pause);
  // With `deletes`, it also deletes those that came from the source and are not among them.
  void update_libraries(const Source& source, const Libraries& libraries, bool deletes);
  // Deletes the target's keys that came from this live source, and that it no longer has.
  void delete_missing(Source& source, FunctionRef<void()> pause);

 private:
  // Writes records that have been read from one of the source's databases.
  void copy(const Source& source, int source_database, std::span<Record> records, IfCopied if_copied);
  // Returns those of the records that differ from the target's keys, and enters the others in the ledger.
  std::vector<Record*> differing(const Source& source, int database, std::span<Record* const> records);
  // Removes the records that came to the target whole before.
  void drop_copied(const Source& source, Batch& batch);
  bool is_from(const Source& source, int database, Bytes key) {
    return ledger_.source_of(database, key) == source.index;
  }
  bool may_overwrite(const Source& source, int database, Bytes key) {
    return overwrites_ == Overwrites::kAll || (overwrites_ == Overwrites::kOwn && is_from(source, database, key));
  }
  // Returns whether the key came from another source that no longer has it, as when it has moved between two shards.
  bool has_left_its_source(int database, const Record& record);
  // Removes from `gone` the keys that another source has, and copies them from there instead.
  void hand_over(const Source& source, int database, std::vector<Record*>& gone);
  [[noreturn]] void throw_conflict(const Source& source, int database, Bytes key);
  void leave_behind(Bytes key, Bytes obstacle);

  Ends& ends_;
  Ledger& ledger_;
  Overwrites overwrites_;
  Totals totals_;
};

// Returns a key as it is shown to the user, in quotes and with its database unless that is 0.
std::string key_label(int database, Bytes key);

}  // namespace sardine::transfer
