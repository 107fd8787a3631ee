#pragma once

#include <set>

#include "client/client.h"
#include "pack/open/table_sample.h"

namespace sardine::pack {

// Keeps a process away from tables that were written with a different N from its own, as in crc32:N or segment:N. A
// table is the set of buckets (hashes) for one key prefix (see open_scheme.h). The process would not find their rows,
// and would store second copies.
//
// Once a table has a few rows, its buckets reveal its N, whoever wrote them. While a crc32 table is too small for that,
// its layout is recorded in a note, which is a field of the hash `sardine:small-tables`.
class TableGuard {
 public:
  // Samples the backend's hashes. With a `key_prefix`, throws Error if the table that it names has another layout.
  // Without one, throws Error if some table has another layout and no table has this one.
  TableGuard(client::Client& client, const OpenScheme& scheme, const std::optional<std::string>& key_prefix);

  // Throws Error if the bucket's table was found to have another layout.
  void check(Bytes bucket) const;

  // A crc32 layout calls one of these for each key that it has written, and then calls update_notes().
  void note_stored(Bytes key);
  void note_erased(Bytes key);
  // Writes notes for the tables that are small, and removes the notes that are no longer needed. Errors are ignored.
  void update_notes();

 private:
  // Tracks whether a table needs a note, as far as this process knows.
  struct SmallTable {
    // These are the keys that this process has stored. They are collected until there are enough to reveal the table's
    // N.
    std::set<std::string, std::less<>> keys;
    // This is true once the table has enough rows to reveal its N.
    bool is_large = false;
    // This is true if the backend is believed to have a note for the table.
    bool is_noted = false;
  };

  // Fills `notes_` from the backend.
  void read_notes();
  // Scans the backend's hashes into `samples_`. With a `key_prefix`, it scans only those whose names start like that
  // table's.
  void sample(const std::optional<std::string>& key_prefix);
  // Adds a few random fields from each of these hashes to its table's sample, if that has room.
  void sample_buckets(std::span<const Bytes> names);
  // Decides which layout wrote a table, from its sample and its note.
  TableSample::Verdict judge(Bytes table, const TableSample& sample) const;
  // Returns whether any table sampled so far has this process's layout, and the name of a table that certainly has
  // another layout, if there is one.
  std::pair<bool, std::optional<Bytes>> summary() const;

  client::Client& client_;
  OpenScheme scheme_;
  client::Batch batch_;
  // These maps are keyed by the table's name. A refusal is the message that check() throws.
  std::map<std::string, TableSample, std::less<>> samples_;
  std::map<std::string, OpenScheme, std::less<>> notes_;
  std::map<std::string, std::string, std::less<>> refusals_;
  std::map<std::string, SmallTable, std::less<>> small_tables_;
};

}  // namespace sardine::pack
