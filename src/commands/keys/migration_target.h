#pragma once

#include <list>

#include "base/spilling_space.h"
#include "keyspace/keyspace.h"
#include "net/socket.h"
#include "resp/writer.h"

namespace sardine {

// Holds a connection to a target of MIGRATE, whose replies are all single lines. Failures throw net::Error.
class MigrationTarget {
 public:
  MigrationTarget(const net::Endpoint& endpoint, const net::Socket::Options& options, BufferBudget& budget);

  // Small requests are gathered, and leave when a reply is wanted.
  void send(std::initializer_list<Bytes> head, Words tail = {});
  // Reads the next reply, and returns its text unless it is OK.
  std::optional<std::string> next_error();

  // Returns whether the target has neither hung up nor sent something unasked.
  bool is_usable();
  // Returns whether the connection has been kept from an earlier command, and has brought nothing since.
  bool may_be_stale() const { return is_reused_ && replies_.empty(); }
  void set_timeout(int timeout_ms) { socket_.set_timeout(timeout_ms); }

  std::string selected_database = "0";
  // This is the dump version in which the target has taken field deadlines, if it has refused the other.
  std::optional<int> field_deadline_version;

 private:
  void flush();

  net::Socket socket_;
  SpillingSpace space_;
  resp::Writer requests_;
  Buffer replies_;
  size_t read_bytes_ = 0;
  bool is_reused_ = false;
};

// Keeps MIGRATE's connections open for a while, since resharding sends a few keys at a time.
class MigrationTargets {
 public:
  explicit MigrationTargets(Keyspace& keyspace) : keyspace_(keyspace) {}

  // Returns a connection, which is good until the next call. One is shared only by callers with the same credentials.
  // Throws net::Error.
  MigrationTarget& open(const net::Endpoint& endpoint, Words credentials, int timeout_ms);
  // Closes the connection that open() last returned.
  void close_latest() { kept_.pop_front(); }
  void close_idle();
  size_t size() const { return kept_.size(); }

 private:
  struct Kept {
    net::Endpoint endpoint;
    std::vector<std::string> credentials;
    int64_t used_us;
    std::unique_ptr<MigrationTarget> target;
  };

  Keyspace& keyspace_;
  std::list<Kept> kept_;  // The latest to be used is first.
};

}  // namespace sardine
