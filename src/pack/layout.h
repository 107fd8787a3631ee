#pragma once

#include <memory>
#include <span>

#include "client/client.h"
#include "pack/access.h"
#include "sardine/pack.h"

namespace sardine::pack {

// A way of keeping items in a backend's hashes.
class Layout {
 public:
  virtual ~Layout() = default;

  virtual void read(Accesses accesses) = 0;
  // Writes each group of accesses, in no order among the groups. An absent item erases its key.
  virtual void commit(Accesses accesses) = 0;
  // Call before acknowledging the commits that await it. Returns an error for them all, or nothing.
  virtual std::string confirm() { return {}; }
  // Throws std::runtime_error.
  virtual uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) = 0;

  virtual bool is_sharded() const = 0;
  // Keys can be in one group if this is the same for them. On a single server it always is.
  virtual client::Slot slot_of(Bytes key) = 0;

  // Holds back other processes' writes to these keys and their neighbours, until unlock() or for a few seconds. Returns
  // an error, or nothing. Not every writer heeds a lock, so guards are still needed.
  virtual std::string lock(std::span<const Bytes> /*keys*/) { return {}; }
  virtual void unlock() {}

  // Runs commands that only read, in order. Those that find their row gone get no reply.
  virtual void read_large_rows(std::span<const RowRead> /*reads*/) {}
  // Where rows are stored as text, makes a row of a string that is one.
  virtual void read_as_row(Item& /*item*/) {}
  virtual bool stores_rows_as_text() const { return false; }

  // Does what background work is due, and returns the milliseconds until more is.
  virtual int64_t maintain() { return INT32_MAX; }
  // The time that deadlines are held against.
  virtual int64_t now_ms();
  // What the operator should change in the backend, given what has been written.
  virtual std::string advice() { return {}; }

  // Reads, and fetches the fields of large rows too.
  void read_whole(Accesses accesses);
  // Commits and confirms.
  void write(Accesses accesses);
};

// A command that makes the item a row with all of a large row's fields. An error goes to the access.
RowCommand fetch_fields(Access& access, Item& item);

client::Client::Options client_options(const Options& options);
bool is_gateway(const client::Client& client);
// Throws Error if the options or the backend do not suit it.
std::unique_ptr<Layout> open_layout(client::Client& client, const Options& options);

// An N for crc32:N with which no bucket is likely to pass the backend's entry limit.
uint64_t crc32_buckets_for(client::Client& client, uint64_t rows);

}  // namespace sardine::pack
