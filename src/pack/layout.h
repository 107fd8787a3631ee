#pragma once

#include <memory>
#include <span>

#include "client/client.h"
#include "pack/access.h"
#include "pack/long_text.h"
#include "sardine/pack.h"

namespace sardine::pack {

// Says how much a Layout leaves to its caller.
struct Habits {
  // If this is true, a read leaves a long text in the backend. Otherwise it returns a whole string.
  bool leaves_long_text = false;
  // If this is true, reads and writes set `is_plain`, and a scan finds keys that are plain for a moment. Otherwise a
  // read looks only at packed keys, and a write to a plain key's name is an error.
  bool reports_plain_keys = false;
  // If this is false, a write that meets a lock or a moving slot gets `must_wait` instead of waiting.
  bool waits = true;
  // If this is true, the caller has pinned the names and has seen to their plain keys (see tree/plain_keys.h).
  bool ignores_plain_keys = false;
  // If this is true, the next read tries to find all its keys at one moment, which only a single server can do.
  bool reads_at_once = false;
};

// Defines the interface to one way of storing items in a backend's hashes. The backend is the Redis server or Cluster
// that holds the data. access.h explains groups, guards and large rows.
class Layout {
 public:
  virtual ~Layout() = default;

  // Returns another Layout of the same data, which shares what this one has learned. Each fiber needs its own.
  virtual std::unique_ptr<Layout> fork() = 0;

  // Fills in each access's item and version, or its error. The fields of a large row are not fetched.
  virtual void read(Accesses accesses) = 0;
  // Writes each group of accesses, and sets their conflicts and errors. The groups are written in no particular order.
  // An absent item erases its key.
  virtual void commit(Accesses accesses) = 0;
  // Makes sure that the values committed so far can be read back. Call it before acknowledging any write that has
  // `awaits_confirmation` set. Returns an error that applies to all such writes, or an empty string on success.
  virtual std::string confirm() { return {}; }
  // Appends roughly `count` keys to `keys`, and returns the next cursor. A scan starts and ends with a cursor of 0.
  // Throws std::runtime_error on failure.
  virtual uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) = 0;

  // Returns whether the backend is a Cluster.
  virtual bool is_sharded() const = 0;
  // Returns a number that must be the same for all the keys in a group. On a single server it is always 0.
  virtual Slot slot_of(Bytes key) = 0;
  // Returns the backend's slot for the keys that have this number.
  virtual Slot backend_slot(Slot group_slot) const { return group_slot; }

  // Holds back other processes' writes to these keys, and to any others that share their locks, until unlock() is
  // called or a few seconds have passed. Returns an error, or an empty string on success. Not every writer heeds a
  // lock, so guards are still needed.
  virtual std::string lock(std::span<const Bytes> /*keys*/) { return {}; }
  virtual void unlock() {}

  // Runs read-only commands on large rows, in order. A command whose row no longer exists gets no reply.
  virtual void read_large_rows(std::span<const RowRead> /*reads*/) {}
  // Fetches the wanted pieces of a long text. Returns false if the text is gone, and throws CommandError on failure.
  virtual bool read_pieces(Bytes /*key*/, LongText& /*text*/) { return false; }
  // Sets each access's `watch_token`, where the layout and the backend allow that.
  virtual void watch(Accesses /*accesses*/) {}
  // In a layout that stores rows as text, turns a string item into a row if its text is that of a row.
  virtual void read_as_row(Item& /*item*/) {}
  virtual bool stores_rows_as_text() const { return false; }

  // Does the background work that is due, and returns the number of milliseconds until it should be called again.
  virtual int64_t maintain() { return INT32_MAX; }
  // Returns the Unix time against which deadlines are compared.
  virtual int64_t now_ms();
  // Returns a message that says what the operator should change, given what has been written. The message is empty if
  // nothing needs changing.
  virtual std::string advice() { return {}; }

  // Calls read(), and also fetches what that leaves in the backend, so that all items are ordinary rows and strings.
  void read_whole(Accesses accesses);
  // Calls commit() and then confirm(). An error from confirm() is given to the accesses that awaited it.
  void write(Accesses accesses);

  Habits habits;
};

// Returns a command that turns `item` into a row with all the fields of a large row. An error is stored in `access`.
// Both arguments must outlive the command.
RowCommand fetch_fields(Access& access, Item& item);

// Returns the connection settings among the options.
client::Client::Options client_options(const Options& options);
// Returns whether the client is connected to a Sardine gateway rather than to a backend.
bool is_gateway(const client::Client& client);
// Returns the layout that the options name, whether that is the default layout or an open one, which any Redis client
// can read. The client must outlive it. Throws Error if the options or the backend do not suit the layout.
std::unique_ptr<Layout> make_layout(client::Client& client, const Options& options);

// Returns a number of buckets (hashes) for a table of this many rows, which is the N of the layout crc32:N. With that
// many, no bucket is likely to exceed the backend's limit on a listpack's entries. It probes the backend for the limit.
uint64_t crc32_buckets_for(client::Client& client, uint64_t rows);

}  // namespace sardine::pack
