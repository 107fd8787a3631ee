#pragma once

#include <map>

#include "persist/persistence.h"
#include "replication/backlog.h"
#include "replication/history.h"
#include "replication/replica.h"

namespace sardine {

// Feeds the replicas: a snapshot from disk, and then the backlog.
class Downstream {
 public:
  Downstream(Engine& engine, Persistence& persistence, const History& history, Backlog& backlog)
      : engine_(engine), persistence_(persistence), history_(history), backlog_(backlog) {}

  Replica& record_of(Session& session);

  // These make the session a replica. The first returns false, and does nothing, if it cannot go on from there.
  bool try_resume(Session& session, Bytes history_id, uint64_t offset);
  // Throws CommandError if it could not hold the data.
  void start_afresh(Session& session, bool used_psync);

  // `stream_database` is where the stream's next command goes, if this is itself a replica.
  void poll(std::optional<size_t> stream_database);
  // Has the connections send what is new.
  void feed();
  void drop_all(Bytes reason);

  // Those that have asked for data, in order of arrival.
  void for_each(FunctionRef<void(const Replica&)> visit) const;
  size_t count_online(FunctionRef<bool(const Replica&)> wanted) const;
  bool empty() const { return entries_.empty(); }

 private:
  class Entry final : public Feed {
   public:
    Entry(Downstream& owner, uint64_t session_id) : owner_(owner), session_id_(session_id) {}

    void fill(Buffer& out) override { owner_.fill(*this, out); }
    // Null once it has gone.
    Session* session() const;

    Replica replica;

   private:
    Downstream& owner_;
    uint64_t session_id_;
  };

  Entry& enlist(Session& session);
  void fill(Entry& entry, Buffer& out);
  void drop(Entry& entry, Bytes reason);
  void poll_backlog();
  void check(Entry& entry, int64_t now_us);
  int version_for(const Replica& replica) const;
  void begin_snapshot(std::optional<size_t> stream_database);
  void end_snapshot(const std::shared_ptr<File>& file, uint64_t size);
  void note_newer_writes();
  // Why the replica cannot be sent the stream from this offset on. It is empty if it can.
  Bytes lack_of(const Replica& replica, uint64_t offset) const;
  // Why version_for() has none.
  Bytes reason_for_no_version() const;
  std::string temporary_path(Bytes use) const;

  Engine& engine_;
  Persistence& persistence_;
  const History& history_;
  Backlog& backlog_;
  std::map<uint64_t, Entry> entries_;
  // The stream before this offset may set field deadlines.
  uint64_t field_deadlines_until_ = 0;
  uint64_t field_deadline_writes_ = 0;
  uint64_t newer_stream_writes_ = 0;
  uint64_t newer_streams_until_ = 0;
  int64_t next_check_us_ = 0;
};

}  // namespace sardine
