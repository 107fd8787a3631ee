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

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  // redis://[user][:password]@host[:port][/database], or rediss:// for TLS. Any node of a Cluster will do.
  std::string url;
  // For a URL without one.
  std::optional<std::string> password;
  std::string tls_authority_file;
  std::string tls_certificate_file;
  std::string tls_key_file;

  // "default", "segment:100" or "crc32:N".
  std::string layout = "default";
  // For the default layout: what its keys in the backend start with.
  std::string name_space = "sardine";
  // For the other layouts: "none" or "snappy".
  std::string codec = "none";
  // For the other layouts: what the keys have before their ids, such as "device:". A backend whose buckets were all
  // written with another N is refused. With a prefix, only that table's buckets count, so a new table can have its own
  // N.
  std::optional<std::string> key_prefix;
};

// Names and values. If a name is repeated, its last value counts.
using Row = std::vector<std::pair<std::string, std::string>>;

struct Entry {
  std::string key;
  std::variant<std::string, Row> value;
  std::optional<std::chrono::sys_time<std::chrono::milliseconds>> deadline;
};

// Every call may throw Error. A batch is not atomic, so one that fails may be partly done. Each key's part is atomic.
// Use a Store from one thread at a time.
class Store {
 public:
  explicit Store(const Options& options);
  Store(Store&&) noexcept;
  Store& operator=(Store&&) noexcept;
  ~Store();

  std::vector<std::optional<Entry>> get(std::span<const std::string> keys);
  // Replaces whatever the keys hold. A row without fields erases its key.
  void put(std::span<const Entry> entries);
  void erase(std::span<const std::string> keys);

  // As Redis's SCAN: start with 0, and go on until the cursor is 0 again.
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys);

  // Removes some dead entries, and checks the backend. get() and put() call it as they go; a program that is idle for
  // long can call it a few times a second.
  void maintain();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sardine::pack
