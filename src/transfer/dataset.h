#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "client/client.h"
#include "transfer/value.h"

namespace sardine::transfer {

// Maps the name of each library of functions to its source code.
using Libraries = std::map<std::string, std::string>;

// Defines the interface to live data: that of a server, of a Cluster, or of a gateway's namespace in either. Use it
// from one thread at a time. Failures throw Outage or std::runtime_error, with a message that names the server.
class Dataset {
 public:
  // Replaces `keys` with about `count` more names, or with none. Returns false once there are no more. A name may come
  // again in a later call.
  using Listing = std::function<bool(size_t count, std::vector<std::string>& keys)>;
  struct Scope {
    Bytes pattern = "*";
    bool has_only_streams = false;
  };
  // A key that is kUnsure exists, and may be what is left of a write that was interrupted.
  enum class Presence : uint8_t { kAbsent, kWhole, kUnsure };

  virtual ~Dataset() = default;

  // Returns a name for use in messages. It has no password.
  virtual std::string name() const = 0;
  // Returns a client of the server or the Cluster.
  virtual client::Client& client() = 0;
  // Returns what the names of its keys in the backend start with if it is a namespace, and otherwise an empty string.
  virtual Bytes backend_prefix() const { return {}; }
  // Returns the number of the one database that is meant, or nothing if all are. A namespace counts as database 0.
  virtual std::optional<int> only_database() const = 0;
  // Returns how many keys each database has, as far as that is cheap to know. A database that is left out has none.
  virtual std::map<int, uint64_t> key_counts() = 0;

  // Starts to list a database's keys. The scope is a hint, and keys outside it may be listed too.
  virtual Listing list(int database, Scope scope) = 0;
  // Returns whether each record's key exists.
  virtual std::vector<Presence> find(int database, std::span<const Record> records) = 0;
  // Fills in the values and deadlines of the first records, up to about Batch::kMaxBytes, and returns how many. That is
  // at least one, unless there are none.
  virtual size_t read(int database, std::span<Record> records) = 0;
  // Replaces what the records' keys hold. An absent value deletes its key. A record that this kind of dataset cannot
  // hold gets an obstacle, and its key stays as it was.
  virtual void write(int database, std::span<Record* const> records) = 0;
  // Removes what interrupted writes have left in a database.
  virtual void remove_leftovers(int /*database*/) {}

  virtual Libraries libraries() { return {}; }
  // Replaces a library, or deletes it if there is no code. Returns false if the dataset cannot hold functions.
  virtual bool write_library(Bytes /*name*/, std::optional<Bytes> /*code*/) { return false; }
};

// Returns one section of INFO from each of the dataset's primaries.
std::vector<std::string> info_of_primaries(Dataset& dataset, Bytes section);
// Returns something for each primary that identifies its process, whatever address it is reached by.
std::set<std::string> process_ids(Dataset& dataset);

// Throws Outage if the dataset is a replica that has lost its primary, since its data may be stale or gone.
void check_is_current(Dataset& dataset);

// Reads all the records, as many at a time as fit in memory, and calls `visit` with each such part and its offset.
// Their values are dropped afterwards.
void read_in_parts(Dataset& dataset, int database, std::span<Record> records,
                   FunctionRef<void(std::span<Record> part, size_t offset)> visit);

}  // namespace sardine::transfer
