#pragma once

#include <set>

#include "client/client.h"
#include "pack/table_sample.h"

namespace sardine::pack {

// Keeps a process away from tables that were written with another N than its own. It would miss their rows, and store
// second copies.
//
// A table's buckets show its N, whoever wrote them, once it has a few rows. While a crc32 table is smaller than that, a
// field of the hash `sardine:small-tables` says what its layout is.
class TableGuard {
 public:
  // Samples the backend's hashes. Throws Error if the table that `key_prefix` names has another layout; or without a
  // prefix, if some table has and none has this one.
  TableGuard(client::Client& client, const OpenScheme& scheme, const std::optional<std::string>& key_prefix);

  // Throws Error if the bucket's table was found to have another layout.
  void check(Bytes bucket) const;

  // Call these for each key that a crc32 layout has written, and then update_notes().
  void note_stored(Bytes key);
  void note_erased(Bytes key);
  void update_notes();

 private:
  // Whether a table needs a note, as far as this process knows.
  struct SmallTable {
    // The keys that this process has stored, until there are enough.
    std::set<std::string, std::less<>> keys;
    bool is_large = false;
    bool is_noted = false;
  };

  void read_notes();
  void sample(const std::optional<std::string>& key_prefix);
  void sample_buckets(std::span<const Bytes> names);
  TableSample::Verdict judge(Bytes table, const TableSample& sample) const;
  // Of the tables sampled so far: whether one has this layout, and one that is certain to have another.
  std::pair<bool, std::optional<Bytes>> summary() const;

  client::Client& client_;
  OpenScheme scheme_;
  client::Batch batch_;
  std::map<std::string, TableSample, std::less<>> samples_;
  std::map<std::string, OpenScheme, std::less<>> notes_;
  std::map<std::string, std::string, std::less<>> refusals_;
  std::map<std::string, SmallTable, std::less<>> small_tables_;
};

}  // namespace sardine::pack
