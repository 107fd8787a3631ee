#pragma once

#include <map>

#include "engine/clients.h"
#include "persist/persistence.h"
#include "replication/backlog.h"
#include "replication/history.h"
#include "replication/replica.h"

namespace sardine {

// Feeds this server's replicas. Each gets a snapshot from disk if it needs one, and then the backlog.
class Downstream {
 public:
  Downstream(Engine& engine, Keyspace& keyspace, Clients& clients, Persistence& persistence, const History& history,
             Backlog& backlog)
      : engine_(engine),
        keyspace_(keyspace),
        clients_(clients),
        persistence_(persistence),
        history_(history),
        backlog_(backlog) {}

  // Returns the session's record, creating it if need be. The reference is good until the first poll() after the
  // session has ended.
  Replica& record_of(Session& session);

  // Makes the session a replica that goes on from this offset of the history. Returns false, and does nothing, if it
  // cannot go on from there.
  bool try_resume(Session& session, Bytes history_id, uint64_t offset);
  // Makes the session a replica that waits for a full sync, which is a snapshot and then the stream. If the replica
  // reads no dump version that can hold the data, this disconnects it and throws CommandError.
  void start_full_sync(Session& session, bool used_psync);

  // Starts a snapshot if a replica is waiting for one, trims the backlog, and drops replicas that are silent or too far
  // behind. If this server is itself a replica, `stream_database` is the database that its primary's stream has
  // selected.
  void poll(std::optional<size_t> stream_database);
  // Wakes the connections of the replicas for which there is something new to send.
  void feed();
  // Disconnects every replica, and logs the reason.
  void drop_all(Bytes reason);

  // Visits the replicas that have asked for data, in order of arrival.
  void for_each(FunctionRef<void(const Replica&)> visit) const;
  // Returns how many replicas are online and satisfy `wanted`.
  size_t count_online(FunctionRef<bool(const Replica&)> wanted) const;
  // Returns whether there are no records, even of sessions that have not yet asked for data.
  bool empty() const { return entries_.empty(); }

 private:
  // Holds one replica's record, and supplies the bytes that its connection sends.
  class Entry final : public Feed {
   public:
    Entry(Downstream& owner, uint64_t session_id) : owner_(owner), session_id_(session_id) {}

    void fill(Buffer& out) override { owner_.fill(*this, out); }
    // Returns the replica's session, or null once it has ended.
    Session* session() const;

    Replica replica;

   private:
    Downstream& owner_;
    uint64_t session_id_;
  };

  // Turns the session into a replica's, which gets its entry's feed in place of replies. Returns that entry.
  Entry& enlist(Session& session);
  // Appends the replica's preamble to `out`, and then the next piece of its snapshot or of the backlog.
  void fill(Entry& entry, Buffer& out);
  // Disconnects the replica, and logs the reason.
  void drop(Entry& entry, Bytes reason);
  // Drops the replicas that are too far behind, and tells the backlog which bytes the others still need.
  void poll_backlog();
  // Queues an empty line to keep a waiting replica from giving up, or drops one that is silent past `repl-timeout`.
  void check(Entry& entry, int64_t now_us);
  // Returns the dump version in which to send the replica a snapshot, or 0 if it reads none that can hold the data.
  int version_for(const Replica& replica) const;
  // Starts one snapshot for all the waiting replicas that read the same dump version as the first of them.
  void begin_snapshot(std::optional<size_t> stream_database);
  // Starts sending the file to the replicas that wait for it. If `file` is null, it drops them.
  void end_snapshot(const std::shared_ptr<File>& file, uint64_t size);
  // Advances the two `_until_` offsets to the stream's end, each if a write of its sort has come since the last call.
  void note_newer_writes();
  // Returns why the replica cannot be sent the stream from this offset on, or an empty view if it can.
  Bytes lack_of(const Replica& replica, uint64_t offset) const;
  // Returns the reason to give when version_for() finds no version.
  Bytes reason_for_no_version() const;
  // Returns the path of a temporary file whose name includes `use`.
  std::string temporary_path(Bytes use) const;

  Engine& engine_;
  Keyspace& keyspace_;
  Clients& clients_;
  Persistence& persistence_;
  const History& history_;
  Backlog& backlog_;
  // These are kept by the session's id.
  std::map<uint64_t, Entry> entries_;
  // The stream before this offset may set field deadlines.
  uint64_t field_deadlines_until_ = 0;
  // These are the counts of the same names in Effects, as note_newer_writes() last saw them.
  uint64_t field_deadline_writes_ = 0;
  uint64_t newer_stream_writes_ = 0;
  // The replication stream before this offset may use the stream features of Redis 8.8.
  uint64_t newer_streams_until_ = 0;
  int64_t next_check_us_ = 0;
};

}  // namespace sardine
