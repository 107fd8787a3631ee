// Keeps strings and rows in a stock Redis or Valkey, one server or a Cluster, in a fraction of the memory.
// docs/packing.md describes the layouts. Programs and gateways may use the same data at the same time.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sardine::pack {

// Reports a failure: bad options, a backend that is unsuitable or unreachable, an error reply, or damaged data.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Says which backend to connect to, and how the data is laid out in it.
struct Options {
  // The backend's address is redis://[user][:password]@host[:port][/database], or rediss:// for TLS. It may name any
  // node of a Cluster. redis+sentinel://host[:port][,host[:port]...]/primary-name[/database] names Sentinels.
  std::string url;
  // This password is used if the URL has none.
  std::optional<std::string> password;
  std::string tls_authority_file;
  std::string tls_certificate_file;
  std::string tls_key_file;

  // The "default" layout is the smallest, and only Sardine can read it. The two open layouts put keys into buckets,
  // which are plain hashes that any Redis client can read. "segment:100" puts 100 neighbouring ids in each bucket, and
  // "crc32:N" spreads the keys over N buckets.
  std::string layout = "default";
  // The default layout starts all of its keys in the backend with this name.
  std::string name_space = "sardine";
  // The open layouts can compress their values. The codec is "none" or "snappy".
  std::string codec = "none";
  // With "crc32:N", connecting fails if the backend's buckets were written with another N. Set this to the text before
  // a table's ids, such as "device:", to check only that table's buckets. Each table can then have its own N.
  std::optional<std::string> key_prefix;
  // This is for Sentinels that have a password of their own.
  std::optional<std::string> sentinel_password;
};

// A row is a list of field names and their values. If a name is repeated, its last value counts.
using Row = std::vector<std::pair<std::string, std::string>>;

// Holds a key, its value, and the time at which it expires, if it does. Only the default layout supports deadlines.
struct Entry {
  std::string key;
  std::variant<std::string, Row> value;
  std::optional<std::chrono::sys_time<std::chrono::milliseconds>> deadline;
};

// Reads and writes packed entries in batches. Every call may throw Error. The operation on each key is atomic, but a
// batch is not, so a batch that fails may be partly done. Use a Store from one thread at a time.
class Store {
 public:
  // Connects to the backend, and checks that it suits the layout.
  explicit Store(const Options& options);
  Store(Store&&) noexcept;
  Store& operator=(Store&&) noexcept;
  ~Store();

  // Returns one result for each key, in the same order. The result is nullopt if the key does not exist.
  std::vector<std::optional<Entry>> get(std::span<const std::string> keys);
  // Replaces whatever the keys hold. A row without fields erases its key.
  void put(std::span<const Entry> entries);
  void erase(std::span<const std::string> keys);

  // Appends roughly `count` keys to `keys`, and returns the cursor for the next call. As with Redis's SCAN, start with
  // a cursor of 0 and go on until 0 is returned.
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys);

  // Removes some expired entries, and checks the backend. get() and put() call this themselves. A program that is idle
  // for long can call it a few times a second.
  void maintain();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sardine::pack
