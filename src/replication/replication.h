#pragma once

#include "replication/downstream.h"
#include "replication/upstream.h"

namespace sardine {

// This server's part in Redis's replication, as a primary, a replica, or a replica with replicas of its own.
class Replication final : Upstream::Listener {
 public:
  struct Failover {
    std::optional<net::Endpoint> target;
    int64_t deadline_us = INT64_MAX;
    bool is_forced = false;
    bool has_switched = false;
  };

  Replication(Engine& engine, Persistence& persistence);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;
  ~Replication() override { stop(); }

  // Once the data is loaded.
  void start();
  void stop();

  // Call both at each turn of the loop, the second just before replies are sent. The first returns whether the next
  // turn should come at once.
  bool poll();
  void feed_replicas();
  // For shutting down. Returns whether some replica has yet to acknowledge all.
  bool flush_to_replicas();
  void note_readable() { upstream_.note_readable(); }
  void update_refusals();

  bool is_replica() const { return upstream_.state() != Upstream::State::kOff; }
  void follow(const net::Endpoint& primary);
  void promote();
  // For when the data has changed in a way that the stream does not show.
  void start_new_history();

  // PSYNC, or without a history's id SYNC. Throws CommandError.
  void serve(Session& session, std::optional<Bytes> history_id, int64_t next_offset);

  // The offset after the last write, and how far the log is known to be synced.
  uint64_t write_offset() const;
  std::optional<uint64_t> synced_offset() const;
  // Ends the session's blocked command once the condition holds.
  void wake_when(Session& session, std::function<bool()> condition);
  size_t good_replica_count() const;

  void begin_failover(Failover failover);
  void abort_failover(Bytes reason);
  const std::optional<Failover>& failover() const { return failover_; }

  const History& history() const { return history_; }
  const Backlog* backlog() const { return has_stream_ ? &backlog_ : nullptr; }
  uint64_t offset() const { return backlog_.end() + engine_.effects().replicas.pending_bytes(); }
  Downstream& downstream() { return downstream_; }
  Upstream& upstream() { return upstream_; }

 private:
  void on_resumed(std::string history_id) override;
  void on_loaded(std::string history_id, uint64_t offset) override;
  void on_history_lost() override;
  void on_applied() override;
  void on_failed_attempt() override;

  std::optional<StreamPosition> position() const;
  void resume_from(const StreamPosition& position);
  void ensure_stream();
  void send_to_replicas(Bytes command);
  void track_syncs();
  void end_waits();
  void advance_failover();

  Engine& engine_;
  Persistence& persistence_;
  History history_;
  Backlog backlog_;
  Downstream downstream_;
  Upstream upstream_;
  // Whether offsets count the writes. A primary starts to count when its first replica comes.
  bool has_stream_ = false;
  bool is_started_ = false;
  std::optional<Failover> failover_;
  std::map<uint64_t, std::function<bool()>> waits_;  // By the session's id.
  bool wants_acknowledgements_ = false;
  int64_t next_ping_us_ = 0;
  std::optional<uint64_t> final_offset_;
  // The last bytes of the stream, where they are only pings and requests for acknowledgement.
  uint64_t chatter_start_ = 0;
  // The error for clients that follow redirects, and the primary that it names.
  std::string redirect_;
  std::vector<std::string> redirect_to_;
  uint64_t chatter_end_ = 0;
  // Where the log and the stream stood when the position was last logged.
  std::optional<uint64_t> annotated_log_offset_;
  uint64_t annotated_offset_ = 0;
  // A point in the log that is not yet synced, and the stream's offset there.
  uint64_t marked_log_offset_ = 0;
  uint64_t marked_offset_ = 0;
  uint64_t synced_offset_ = 0;
};

}  // namespace sardine
