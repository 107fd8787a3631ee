#pragma once

#include <list>

#include "engine/clients.h"
#include "persist/persistence.h"
#include "persist/replayer.h"
#include "replication/backlog.h"
#include "replication/handshake.h"
#include "replication/history.h"

namespace sardine {

// Runs a replica's link to its primary. What it applies goes into the backlog byte for byte, so the offsets are the
// primary's.
class Upstream final : public Link {
 public:
  // kAwaitingRetry is the wait before the next attempt to connect, and kHandshaking is the handshake. kStopped follows
  // data that could not be applied, and lasts until follow() or stop() is called.
  enum class State : uint8_t { kOff, kAwaitingRetry, kHandshaking, kLoading, kStreaming, kStopped };

  // Tells the rest of replication what happens to the link and to the history.
  class Listener {
   public:
    virtual ~Listener() = default;

    // The primary has agreed to go on without a snapshot. The history id may be new, and is empty if the primary gave
    // none.
    virtual void on_resumed(std::string history_id) = 0;
    // The primary's snapshot has been loaded, and the stream goes on from this offset.
    virtual void on_loaded(std::string history_id, uint64_t offset) = 0;
    // The data no longer belongs to any history.
    virtual void on_history_lost() = 0;
    // Some more of the stream has been applied to the data.
    virtual void on_applied() = 0;
    // The link has failed, or could not be made. It will be tried again.
    virtual void on_failed_attempt() = 0;
  };

  Upstream(Engine& engine, Keyspace& keyspace, Clients& clients, Persistence& persistence, Host& host, Backlog& backlog,
           Listener& listener)
      : engine_(engine),
        keyspace_(keyspace),
        clients_(clients),
        host_(host),
        persistence_(persistence),
        backlog_(backlog),
        listener_(listener),
        input_(keyspace.memory.buffer_budget()) {}
  Upstream(const Upstream&) = delete;
  Upstream& operator=(const Upstream&) = delete;
  ~Upstream() override { disconnect(); }

  // Drops any current link. The next poll() starts to connect to this primary.
  void follow(net::Endpoint primary);
  // Sets the selected database, for a stream that goes on from before a restart.
  void select(size_t database) { database_ = database; }
  // Drops the link, and follows no primary.
  void stop();

  // Holds what the link tells the primary about this server.
  struct Position {
    // This is null if the data has no history to go on from.
    const History* history;
    // This is the stream's offset up to which this server's log is synced to disk. It is absent if the log is not
    // current.
    std::optional<uint64_t> synced_offset;
    // This is true if PSYNC should ask the other server to take over as primary.
    bool asks_for_failover;
  };
  // Connects, loads, applies the stream or acknowledges, as the state requires. Returns whether it should be called
  // again at once.
  bool poll(const Position& position);
  // Notes that the socket has something to read.
  void note_readable() { is_readable_ = true; }
  // Has the next poll() send the primary an acknowledgement.
  void acknowledge_soon() {
    next_acknowledgement_us_ = 0;
    primary_waits_ = true;
  }

  State state() const { return state_; }
  // Returns whether this replica is unfit for promotion. It becomes unfit when it cannot apply a write or a snapshot.
  // It stays unfit, even across restarts and changes of primary, until it is streaming from a primary again. It is also
  // unfit while its log cannot be written.
  bool is_unfit() const { return is_unfit_ || is_stalled_; }
  const net::Endpoint& primary() const { return primary_; }
  // Returns why the link is down or stalled, or an empty string if no reason is known.
  const std::string& error() const { return error_; }
  // Returns the handshake in progress, or null. The pointer is good until poll(), follow() or stop() is called.
  const Handshake* handshake() const { return handshake_.get(); }
  // Returns the database that the primary's stream has selected.
  size_t stream_database() const { return replayer_ ? replayer_->session().database : database_; }
  // Returns nothing unless the link is streaming.
  std::optional<int64_t> seconds_since_heard() const;
  // Returns the time since a working link was lost, or nothing if the link is up or has never worked.
  std::optional<int64_t> seconds_down() const;

  void close() override { is_killed_ = true; }
  void wake() override {}
  LinkReport report() override;

 private:
  void begin_handshake(const Position& position);
  // Takes the handshake's result, and moves on to loading or to streaming. Throws if the handshake failed.
  void end_handshake();
  void load_snapshot();
  void begin_streaming();
  // Reads and applies the stream for a short time. Returns whether poll() should be called again at once.
  bool stream();
  // Runs the whole commands in `input_`, and moves what took effect to the backlog. Returns false if a command must
  // wait.
  bool apply();
  // Reports these bytes from the primary to the statistics and to housekeeping.
  void count_input(uint64_t bytes);
  // Sends REPLCONF ACK if one is due. While a snapshot is loading, it sends an empty line instead.
  void acknowledge(const Position& position);
  // Sets whether the event loop watches the socket for input.
  void watch(bool watches);
  void disconnect();
  // Drops the link for this reason, and sets the time at which to connect again.
  void rest(Bytes reason);
  // Drops the link and enters kStopped. It marks this replica as unfit for promotion, on disk too.
  void give_up(Bytes reason);
  // Returns the path of the empty file that tells a restarted server that it is unfit for promotion.
  std::string unfit_mark_path() const;

  Engine& engine_;
  Keyspace& keyspace_;
  Clients& clients_;
  Host& host_;
  Persistence& persistence_;
  Backlog& backlog_;
  Listener& listener_;

  State state_ = State::kOff;
  net::Endpoint primary_;
  std::string error_;
  std::unique_ptr<Handshake> handshake_;
  // These handshakes were cancelled while they were connecting, and their threads have not ended yet.
  std::list<std::unique_ptr<Handshake>> abandoned_;
  // This is the connection, with what the primary answered in the handshake.
  Handshake::Result link_;
  std::string snapshot_path_;
  std::unique_ptr<Replayer> replayer_;
  // This is the stream's selected database while there is no `replayer_`.
  size_t database_ = 0;
  // This holds the stream from the first byte that is not in the backlog. The bytes up to `parsed_bytes_` belong to an
  // open transaction.
  Spilling<> input_;
  size_t parsed_bytes_ = 0;
  bool is_readable_ = false;
  bool is_watched_ = false;
  // This is true once close() has been called, as by CLIENT KILL, until the link is dropped.
  bool is_killed_ = false;
  bool primary_waits_ = false;  // The primary is waiting to hear that the log has been synced to disk.
  bool is_unfit_ = false;
  // This is true while this server's own log cannot be written.
  bool is_stalled_ = false;
  // This counts the downloads that have failed in a row. Each doubles the wait before the next attempt, up to a limit.
  int failed_downloads_ = 0;
  // This is true inside load_snapshot(), during which poll() may be called again.
  bool is_reloading_ = false;
  int64_t retry_at_us_ = 0;
  int64_t next_acknowledgement_us_ = 0;
  // This is the Position::synced_offset that the last acknowledgement gave.
  std::optional<uint64_t> acknowledged_as_synced_;
  // The primary's silence is counted from this time.
  int64_t heard_us_ = 0;
  std::optional<int64_t> down_since_us_;
};

}  // namespace sardine
