#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "engine/args.h"
#include "engine/session.h"

namespace sardine {

class Engine;

// What a client asked for with CLIENT TRACKING.
struct Tracker {
  enum class Mode : uint8_t { kReads, kOptIn, kOptOut, kBroadcast };

  Mode mode = Mode::kReads;
  bool no_loop = false;
  uint64_t redirect = 0;  // The id of the client that is told in its place.
  std::set<std::string, std::less<>> prefixes;
  bool redirect_is_broken = false;
  bool opted = false;  // In or out, for the next command or transaction.
};

// Client-side caching: tells clients when keys that they may have cached change. As in Redis, a key is known by its
// name alone, whatever its database.
class Tracking {
 public:
  explicit Tracking(Engine& engine);

  Tracker* find(const Session& session);
  // A client that is tracking already keeps its prefixes, and what it has read.
  void enable(Session& session, Tracker tracker);
  void disable(const Session& session);

  // `session` may be a script's.
  void after_command(const Session& session, const Command& command, Words request, bool outermost);
  // `writer` is null if no client made the change.
  void on_change(Bytes key, const Session* writer);
  void on_flush();
  // Broadcasts gather, so that a turn of the event loop sends one message for each prefix.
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
    // Each with the id of the one client that changed it, or 0.
    std::map<std::string, uint64_t, std::less<>> changed_keys;
  };
  struct KeyedHash {
    using is_transparent = void;
    size_t operator()(Bytes key) const;
    Engine* engine;
  };
  // The ids are in order. Those of clients that have stopped tracking are dropped when next met.
  using Readers = std::unordered_map<std::string, std::vector<uint64_t>, KeyedHash, std::equal_to<>>;

  void remember(Bytes key, uint64_t id);
  void invalidate(Readers::iterator entry, uint64_t writer_id);
  bool is_too_large() const;
  void forget_excess(size_t most);
  void forget_all();
  // No keys means all of them.
  void tell(Client& client, Words keys);

  Engine& engine_;
  std::map<uint64_t, Client> clients_;
  Readers readers_;
  size_t read_count_ = 0;
  size_t name_bytes_ = 0;
  std::map<std::string, Broadcast, std::less<>> broadcasts_;
  bool told_of_flush_ = false;  // During this command.
};

}  // namespace sardine
