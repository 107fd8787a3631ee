#pragma once

#include <list>

#include "persist/persistence.h"
#include "persist/replayer.h"
#include "replication/backlog.h"
#include "replication/handshake.h"
#include "replication/history.h"

namespace sardine {

// A replica's link to its primary. What it applies goes into the backlog byte for byte, so offsets are the primary's.
class Upstream final : public Link {
 public:
  enum class State : uint8_t { kOff, kResting, kGreeting, kLoading, kStreaming, kStopped };

  // What the rest of replication does when the history changes under it.
  class Listener {
   public:
    virtual ~Listener() = default;

    virtual void on_resumed(std::string history_id) = 0;
    virtual void on_loaded(std::string history_id, uint64_t offset) = 0;
    // The data no longer belongs to any history.
    virtual void on_history_lost() = 0;
    // Some more of the stream is in the data.
    virtual void on_applied() = 0;
    virtual void on_failed_attempt() = 0;
  };

  Upstream(Engine& engine, Persistence& persistence, Backlog& backlog, Listener& listener)
      : engine_(engine),
        persistence_(persistence),
        backlog_(backlog),
        listener_(listener),
        input_(engine.memory().clients()) {}
  Upstream(const Upstream&) = delete;
  Upstream& operator=(const Upstream&) = delete;
  ~Upstream() override { disconnect(); }

  void follow(net::Endpoint primary);
  // For a stream that goes on from before a restart.
  void select(size_t database) { database_ = database; }
  void stop();

  struct Position {
    // Null if the data has no history to go on from.
    const History* history;
    std::optional<uint64_t> synced_offset;
    bool asks_for_failover;
  };
  // Returns whether it should be called again at once.
  bool poll(const Position& position);
  void note_readable() { is_readable_ = true; }
  void acknowledge_soon() {
    next_acknowledgement_us_ = 0;
    primary_waits_ = true;
  }

  State state() const { return state_; }
  // From a write that it could not apply until it is in sync again, whatever it is told to follow meanwhile and
  // across restarts. Also while its log cannot be written.
  bool is_unfit() const { return is_unfit_ || is_stalled_; }
  const net::Endpoint& primary() const { return primary_; }
  // Why the link is down, if it is known.
  const std::string& error() const { return error_; }
  const Handshake* handshake() const { return handshake_.get(); }
  size_t stream_database() const { return replayer_ ? replayer_->session().database : database_; }
  std::optional<int64_t> seconds_since_heard() const;
  std::optional<int64_t> seconds_down() const;

  void close() override { is_killed_ = true; }
  void wake() override {}
  LinkReport report() override;

 private:
  void begin_handshake(const Position& position);
  void end_handshake();
  void load_snapshot();
  void begin_streaming();
  bool stream();
  bool apply();
  void count_input(uint64_t bytes);
  void acknowledge(const Position& position);
  void watch(bool watches);
  void disconnect();
  void rest(Bytes reason);
  void give_up(Bytes reason);
  std::string unfit_mark_path() const;

  Engine& engine_;
  Persistence& persistence_;
  Backlog& backlog_;
  Listener& listener_;

  State state_ = State::kOff;
  net::Endpoint primary_;
  std::string error_;
  std::unique_ptr<Handshake> handshake_;
  // Those that were cancelled while they were connecting, and have not noticed yet.
  std::list<std::unique_ptr<Handshake>> abandoned_;
  Handshake::Result link_;
  std::string snapshot_path_;
  std::unique_ptr<Replayer> replayer_;
  size_t database_ = 0;
  // From the first byte that is not in the backlog. Those up to `parsed_bytes_` belong to an open transaction.
  Spilling<> input_;
  size_t parsed_bytes_ = 0;
  bool is_readable_ = false;
  bool is_watched_ = false;
  bool is_killed_ = false;
  bool primary_waits_ = false;  // To hear that the log has been synced.
  bool is_unfit_ = false;
  bool is_stalled_ = false;
  int failed_downloads_ = 0;
  bool is_reloading_ = false;
  int64_t retry_at_us_ = 0;
  int64_t next_acknowledgement_us_ = 0;
  std::optional<uint64_t> acknowledged_as_synced_;
  int64_t heard_us_ = 0;
  std::optional<int64_t> down_since_us_;
};

}  // namespace sardine
