#pragma once

#include "engine/clients.h"
#include "replication/downstream.h"
#include "replication/upstream.h"

namespace sardine {

// Plays this server's part in Redis's replication, as a primary, a replica, or a replica with replicas of its own.
class Replication final : Upstream::Listener {
 public:
  // Holds the options and the progress of a FAILOVER.
  struct Failover {
    std::optional<net::Endpoint> target;  // If absent, any replica that catches up will do.
    int64_t deadline_us = INT64_MAX;
    bool is_forced = false;     // Switch at the deadline, even if the target is behind.
    bool has_switched = false;  // This server has begun to follow the target.
  };

  // Keeps state that the primary's stream builds up beside the data, and that is not saved with it.
  class SideState {
   public:
    virtual ~SideState() = default;

    // The data has been replaced by a primary's snapshot, which had these auxiliary fields.
    virtual void start_from(const rdb::Reader::AuxiliaryFields& notes) = 0;
    // Returns whether there is no such state now, so that a restart could go on from this point of the stream.
    virtual bool is_settled() const = 0;
  };

  Replication(Engine& engine, Keyspace& keyspace, Clients& clients, Persistence& persistence, Host& host,
              Settings& settings, SideState& side_state);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;
  ~Replication() override { stop(); }

  // Starts replication, and follows the primary that `replicaof` names, if any. Call it once the data is loaded.
  void start();
  // Disconnects from the primary and from all replicas.
  void stop();

  // Serves the link to the primary, and advances a failover. Call it at each turn of the event loop. Returns whether
  // the next turn should come at once.
  bool poll();
  // Sends the replicas what is new, and ends the waits whose conditions hold. Call it at each turn of the event loop,
  // just before replies are sent.
  void feed_replicas();
  // Sends the remaining writes during a shutdown. Returns whether some replica has yet to acknowledge them all.
  bool flush_to_replicas();
  // Notes that the socket to the primary has something to read.
  void note_readable() { upstream_.note_readable(); }
  // Tells the engine which commands to refuse, given this server's role and the state of its links.
  void update_refusals();

  bool is_replica() const { return upstream_.state() != Upstream::State::kOff; }
  // Makes this server a replica of that primary.
  void follow(const net::Endpoint& primary);
  // Makes this server a primary, if it is a replica.
  void promote();
  // Drops the replicas and the backlog, and takes a new history id. Call it when the data has changed in a way that the
  // stream does not show.
  void start_new_history();

  // Serves PSYNC, or SYNC if there is no `history_id`. Throws CommandError.
  void serve(Session& session, std::optional<Bytes> history_id, int64_t next_offset);

  // Returns the stream's offset after the last write. Later pings and requests for acknowledgement do not count.
  uint64_t write_offset() const;
  // Returns the stream's offset up to which the log is known to be synced to disk, or nothing if the log is not
  // current.
  std::optional<uint64_t> synced_offset() const;
  // Ends the session's blocked command once the condition holds.
  void wake_when(Session& session, std::function<bool()> condition);
  // Returns how many online replicas have been heard from within `min-replicas-max-lag`.
  size_t good_replica_count() const;

  // Holds back writes until a replica has caught up, and then exchanges roles with it.
  void begin_failover(Failover failover);
  // Gives up the failover, and leaves this server a primary. A failover must be in progress.
  void abort_failover(Bytes reason);
  const std::optional<Failover>& failover() const { return failover_; }

  const History& history() const { return history_; }
  // Returns the backlog, or null if there is no stream yet.
  const Backlog* backlog() const { return has_stream_ ? &backlog_ : nullptr; }
  // Returns the offset of the end of the stream.
  uint64_t offset() const { return backlog_.end() + keyspace_.effects.replicas.pending_bytes(); }
  Downstream& downstream() { return downstream_; }
  Upstream& upstream() { return upstream_; }

 private:
  void on_resumed(std::string history_id) override;
  void on_loaded(std::string history_id, uint64_t offset) override;
  void on_history_lost() override;
  void on_applied() override;
  void on_failed_attempt() override;

  // Returns how far this replica has come in its primary's stream, or nothing on a primary or if there is no stream.
  std::optional<StreamPosition> position() const;
  // Takes up a position that was saved with the data, so as to ask for the stream from there. Does nothing if the
  // replica is unfit for promotion or lacks the position's database.
  void resume_from(const StreamPosition& position);
  // Starts a stream with a new history id, if there is none yet.
  void ensure_stream();
  // Appends a ping or a request for acknowledgement to the stream.
  void send_to_replicas(Bytes command);
  // Advances `synced_offset_` as the log is synced to disk.
  void track_syncs();
  // Unblocks the sessions whose conditions from wake_when() hold, and forgets those that no longer wait.
  void end_waits();
  void advance_failover();
  Refusals current_refusals();

  Engine& engine_;
  Keyspace& keyspace_;
  Clients& clients_;
  Settings& settings_;  // Following a primary changes `replicaof`.
  Persistence& persistence_;
  SideState& side_state_;
  History history_;
  Backlog backlog_;
  Downstream downstream_;
  Upstream upstream_;
  // This is true while offsets count the writes. A primary starts to count when its first replica comes.
  bool has_stream_ = false;
  bool is_started_ = false;
  std::optional<Failover> failover_;
  std::map<uint64_t, std::function<bool()>> waits_;  // By the session's id.
  // This is true if the next feed_replicas() should ask the replicas to acknowledge.
  bool wants_acknowledgements_ = false;
  int64_t next_ping_us_ = 0;
  // During a shutdown, this is the offset that the replicas must reach.
  std::optional<uint64_t> final_offset_;
  // These bound the stream's latest stretch of nothing but pings and requests for acknowledgement.
  uint64_t pings_start_ = 0;
  uint64_t pings_end_ = 0;
  // These are the error for clients that follow redirects, and the primary that it names.
  std::string redirect_;
  std::vector<std::string> redirect_to_;
  // These are where the log and the stream stood when the position was last logged.
  std::optional<uint64_t> annotated_log_offset_;
  uint64_t annotated_offset_ = 0;
  // These are a point in the log that is not yet synced, and the stream's offset at that point.
  uint64_t marked_log_offset_ = 0;
  uint64_t marked_offset_ = 0;
  // This is the stream's offset up to which the log is known to be synced to disk.
  uint64_t synced_offset_ = 0;
};

}  // namespace sardine
