#pragma once

#include "base/glob.h"
#include "base/rate_limit.h"
#include "pack/tree/backend_watch.h"
#include "sardine/pack.h"
#include "transfer/dataset.h"

namespace sardine::transfer {

// Holds the options that `sardine migrate` and `sardine verify` share.
struct EndOptions {
  // Each is an address or a dump's path. An address may end in ?namespace=NAME.
  std::vector<std::string> sources;
  std::string target;
  // These have the passwords and the TLS files for the sources and for the target.
  pack::Options source_login;
  pack::Options target_login;
  std::string pattern = "*";
  // This limits the load on the sources. Each key counts as one, and so does each kilobyte.
  size_t most_per_second = 500'000;
};

// Describes one place that keys come from.
struct Source {
  std::string name() const { return dataset ? dataset->name() : path; }
  // These return the target's database for one of the source's, and the reverse. Either may have none.
  std::optional<int> to_target(int database) const;
  std::optional<int> from_target(int database) const;

  size_t index = 0;                  // Its place among the sources.
  std::string path;                  // A dump's path.
  std::unique_ptr<Dataset> dataset;  // It is null for a dump.
  // If the target has only one database, this is its number. It then gets the source's named database, or else 0.
  std::optional<int> only_target_database;
  // These are the prefixes of the keys that belong to another end's namespace, in the same database.
  std::vector<std::string> excluded_prefixes;
};

// Holds the sources and the target, connected.
class Ends {
 public:
  // Throws std::runtime_error if one cannot be reached, or if two are the same.
  Ends(const EndOptions& options, pack::Use target_use);

  // Returns whether a source's key is one of those that are to be copied or compared.
  bool covers(const Source& source, Bytes key) const;
  // Calls `visit` with each batch of the target's keys that a source could have had. The records have no values.
  void list_target(FunctionRef<void(Batch&)> visit);

  // This is the same in every run with these ends and this pattern. It is made of hex digits.
  const std::string identity;
  const std::string pattern;
  std::vector<Source> sources;
  std::unique_ptr<Dataset> target;
  RateLimit rate;

 private:
  // Throws if two datasets are the same. If one is a namespace inside the other, the other leaves its keys out.
  void tell_apart(Dataset& one, std::vector<std::string>& ones_exclusions, Dataset& other) const;

  Glob glob_;
  std::vector<std::string> excluded_target_prefixes_;
};

// Returns records for these keys, each once.
std::vector<Record> records_for(std::vector<std::string>& keys);

}  // namespace sardine::transfer
