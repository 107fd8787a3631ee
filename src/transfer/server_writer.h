#pragma once

#include <set>

#include "client/client.h"
#include "transfer/value.h"

namespace sardine::transfer {

// Writes values to one database of a server or a Cluster, so that nobody ever sees part of one. A small payload is sent
// with RESTORE. Any other value is built with ordinary commands in a staging key, which is then renamed.
class ServerWriter {
 public:
  // The names of this writer's staging keys have `mark` in them, so that those of other runs are left alone.
  ServerWriter(client::Client& client, Bytes mark);

  // See Dataset::write().
  void write(std::span<Record* const> records);
  // Deletes the staging keys that an interrupted run has left.
  void remove_leftovers();

 private:
  // Holds a record while it is being built.
  struct Staged {
    Record* record;
    std::string key;
    std::string outage;  // The error that spoilt this try, if any.
  };

  // Deletes or restores what it can, and returns the other records.
  std::vector<Record*> restore(std::span<Record* const> records);
  bool suits_restore(const Value& value) const;
  // Builds the records' values and renames them, trying again for as long as an outage may last.
  void build(std::span<Record* const> records);
  // Makes one try at building the values, and then at renaming those that are whole.
  void stage(std::span<Staged> values);
  void publish(std::span<Staged> values);
  // Sends the commands that have been queued, and notes their errors in their values.
  void flush();
  std::string staging_key_for(Bytes key) const;

  client::Client& client_;
  std::string name_;
  std::string staging_stem_;
  bool can_restore_ = true;
  std::set<int> refused_versions_;  // RESTORE has refused payloads of these versions.
  client::Batch batch_;

  // There is one of these for each queued command.
  struct Queued {
    Staged* value;
    bool is_optional;
  };
  std::vector<Queued> queued_;
};

}  // namespace sardine::transfer
