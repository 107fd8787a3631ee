#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "engine/args.h"
#include "engine/session_registry.h"
#include "keyspace/keyspace.h"

namespace sardine {

// Holds what a client asked for with CLIENT TRACKING.
struct Tracker {
  enum class Mode : uint8_t { kReads, kOptIn, kOptOut, kBroadcast };

  Mode mode = Mode::kReads;
  bool no_loop = false;   // The client is not told of its own changes (NOLOOP).
  uint64_t redirect = 0;  // The id of the client that gets the invalidations instead, or 0.
  std::set<std::string, std::less<>> prefixes;
  bool redirect_is_broken = false;  // An invalidation could not be sent, because the `redirect` client had gone.
  bool opted = false;               // CLIENT CACHING has opted the next command or transaction in or out.
};

// Implements client-side caching, by telling clients when keys that they may have cached change. As in Redis, a key is
// known by its name alone, whatever its database.
class Tracking {
 public:
  Tracking(Keyspace& keyspace, const SessionRegistry& sessions);

  // Returns the session's tracker, or null if it is not tracking. The pointer is good until disable() is called for the
  // session.
  Tracker* find(const Session& session);
  // Turns tracking on. A client that is tracking already keeps its prefixes, and the record of what it has read.
  void enable(Session& session, Tracker tracker);
  void disable(const Session& session);

  // Remembers the keys that the command read, if its client may cache them. `session` may be a script's.
  void after_command(const Session& session, const Command& command, Words request, bool outermost);
  // Tells the key's readers that it has changed, and notes it for broadcasts. `writer` is null if no client made the
  // change.
  void on_change(Bytes key, const Session* writer);
  // Tells every tracking client that all keys may have changed.
  void on_flush();
  // Sends the broadcasts that have gathered, as one message for each prefix. Call it once in each turn of the event
  // loop.
  void send_gathered();

  size_t client_count() const { return clients_.size(); }
  size_t key_count() const { return readers_.size(); }
  size_t read_count() const { return read_count_; }
  size_t prefix_count() const { return broadcasts_.size(); }

 private:
  struct Client {
    Session* session;
    Tracker tracker;
  };
  struct Broadcast {
    std::set<uint64_t> clients;
    // This maps each changed key to the id of the only client that changed it, or else to 0.
    std::map<std::string, uint64_t, std::less<>> changed_keys;
  };
  // Hashes a key with the storage's secret.
  struct KeyedHash {
    using is_transparent = void;
    size_t operator()(Bytes key) const;
    const Storage* storage;
  };
  // This maps each key to the sorted ids of the clients that have read it. The ids of clients that have stopped
  // tracking are dropped lazily.
  using Readers = std::unordered_map<std::string, std::vector<uint64_t>, KeyedHash, std::equal_to<>>;

  // Records that the client with this id has read the key.
  void remember(Bytes key, uint64_t id);
  // Tells the key's readers to drop it, and erases the entry. `writer_id` is the client that changed it, or 0.
  void invalidate(Readers::iterator entry, uint64_t writer_id);
  // Returns whether `readers_` has passed tracking-table-max-keys, or takes too much while memory is full.
  bool is_too_large() const;
  // Invalidates up to `most` random keys, for as long as `readers_` is too large.
  void forget_excess(size_t most);
  void forget_all();
  // Sends an invalidation to the client, or to the one that it redirects to. An empty `keys` means all keys.
  void tell(Client& client, Words keys);

  Keyspace& keyspace_;
  const SessionRegistry& sessions_;
  std::map<uint64_t, Client> clients_;
  Readers readers_;
  size_t read_count_ = 0;  // This counts the client ids in all of `readers_`.
  size_t name_bytes_ = 0;  // This is the total length of the keys in `readers_`.
  std::map<std::string, Broadcast, std::less<>> broadcasts_;
  bool told_of_flush_ = false;  // Clients have been told of a flush during this command.
};

}  // namespace sardine
