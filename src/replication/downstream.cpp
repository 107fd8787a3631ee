#include "replication/downstream.h"

#include "base/error.h"
#include "base/log.h"

namespace sardine {
namespace {

using enum Replica::State;

constexpr size_t kSnapshotPieceBytes = size_t{128} * 1024;
constexpr Bytes kLacksFieldDeadlines =
    "hash fields have TTLs, and this replica has not shown that it can hold them, as Valkey 9 does, and Redis 8 with "
    "repl-rdb-channel on";

constexpr Bytes kLacksNewerStreams =
    "a stream has used XNACK, IDMP or a trim with ACKED, which only Sardine and Redis 8.8 can follow";

}  // namespace

Session* Downstream::Entry::session() const {
  const auto found = owner_.clients_.sessions.by_id.find(session_id_);
  return found == owner_.clients_.sessions.by_id.end() ? nullptr : found->second;
}

Replica& Downstream::record_of(Session& session) {
  return entries_.try_emplace(session.id, *this, session.id).first->second.replica;
}

Downstream::Entry& Downstream::enlist(Session& session) {
  Replica& replica = record_of(session);
  const std::string peer = session.link_report().address;
  if (replica.address.empty()) {
    replica.address = peer.starts_with('[') ? peer.substr(1, peer.find(']') - 1) : peer.substr(0, peer.rfind(':'));
  }
  replica.heard_us = keyspace_.clock.steady_us();
  Entry& entry = entries_.at(session.id);
  session.kind = ClientKind::kReplica;
  session.replies = Replies::kOff;
  session.feed = &entry;
  return entry;
}

bool Downstream::try_resume(Session& session, Bytes history_id, uint64_t offset) {
  keyspace_.effects.replicas.flush();
  note_newer_writes();
  Replica& replica = record_of(session);
  if (!history_.includes(history_id, offset) || offset < backlog_.start() || offset > backlog_.end() ||
      !lack_of(replica, offset).empty()) {
    return false;
  }
  enlist(session);
  replica.state = kOnline;
  replica.used_psync = true;
  replica.offset = offset;
  replica.acknowledged = offset;
  replica.preamble = replica.knows_new_ids ? fmt::format("+CONTINUE {}\r\n", history_.id) : "+CONTINUE\r\n";
  log::notice(fmt::format("Replica {}:{} goes on from offset {}", replica.address, replica.port, offset));
  // Before more is written, the backlog must know that it is needed.
  poll_backlog();
  return true;
}

int Downstream::version_for(const Replica& replica) const {
  const int needed = persistence_.dump_version();
  if (needed == rdb::kCommonVersion || replica.wants_only_snapshot) return needed;
  if (needed == rdb::kReleasedEntryVersion) return replica.has_newer_streams ? needed : 0;
  return replica.field_deadline_version;
}

void Downstream::start_full_sync(Session& session, bool used_psync) {
  Replica& replica = record_of(session);
  if (version_for(replica) == 0) {
    log::warning(fmt::format("Refusing the replica at {}: {}", session.link_report().address, reason_for_no_version()));
    // If it stayed connected, Redis would go on with SYNC, which has no offsets, and might be let in by then.
    clients_.disconnect(session);
    throw CommandError(fmt::format("ERR {}", reason_for_no_version()));
  }
  enlist(session);
  replica.state = kAwaitingTurn;
  replica.used_psync = used_psync;
  ++clients_.stats.sync_full;
  log::notice(fmt::format("Replica {}:{} needs a full sync", replica.address, replica.port));
}

std::string Downstream::temporary_path(Bytes use) const {
  const Settings& settings = keyspace_.settings;
  return fmt::format("{}/temp-{}-{}", settings.dir, use, settings.port != 0 ? settings.port : settings.tls_port);
}

void Downstream::poll(std::optional<size_t> stream_database) {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.session() == nullptr; });
  const bool someone_waits =
      std::ranges::any_of(entries_, [](const auto& entry) { return entry.second.replica.state == kAwaitingTurn; });
  if (entries_.empty() && !engine_.is_serving_others()) persistence_.cancel(Persistence::Purpose::kReplica);
  if (someone_waits && !persistence_.running() && !engine_.is_serving_others()) begin_snapshot(stream_database);
  poll_backlog();
  const int64_t now_us = keyspace_.clock.steady_us();
  if (now_us < next_check_us_) return;
  next_check_us_ = now_us + kSecondUs;
  for (auto& [id, entry] : entries_) check(entry, now_us);
}

void Downstream::poll_backlog() {
  const int64_t limit = keyspace_.settings.client_output_buffer_limit.replica.hard_bytes;
  const auto memory_bytes = static_cast<size_t>(keyspace_.settings.repl_backlog_size);
  uint64_t needed_from = UINT64_MAX;
  for (auto& [id, entry] : entries_) {
    const Replica& replica = entry.replica;
    if (replica.state < kAwaitingSnapshot || replica.wants_only_snapshot) continue;
    if (limit > 0 && backlog_.end() - replica.offset > std::max(static_cast<size_t>(limit), memory_bytes)) {
      drop(entry, "it is further behind than client-output-buffer-limit allows");
    } else {
      needed_from = std::min(needed_from, replica.offset);
    }
  }
  backlog_.configure(memory_bytes, needed_from, entries_.empty() ? "" : temporary_path("backlog"));
}

void Downstream::check(Entry& entry, int64_t now_us) {
  Replica& replica = entry.replica;
  if (replica.state == kAwaitingTurn || replica.state == kAwaitingSnapshot) {
    // An empty line keeps the replica from giving up.
    replica.preamble += '\n';
    replica.heard_us = now_us;
  }
  if (replica.state == kHandshaking || (replica.state == kOnline && !replica.used_psync)) return;
  // A replica that is loading its snapshot sends only empty lines.
  const int64_t quiet_ms =
      std::min((now_us - replica.heard_us) / 1000, keyspace_.now.recent_ms() - entry.session()->active_ms);
  if (quiet_ms > keyspace_.settings.repl_timeout * 1000) drop(entry, "it has been silent for longer than repl-timeout");
}

// The snapshot is shared by all the waiting replicas that read the same format as the first of them.
void Downstream::begin_snapshot(std::optional<size_t> stream_database) {
  EffectStream& stream = keyspace_.effects.replicas;
  stream.flush();
  stream.forget_database();
  note_newer_writes();
  int version = 0;
  for (auto& [id, entry] : entries_) {
    Replica& replica = entry.replica;
    if (replica.state != kAwaitingTurn) continue;
    if (version_for(replica) == 0) {
      drop(entry, reason_for_no_version());
    } else if (version == 0 || version_for(replica) == version) {
      version = version_for(replica);
      replica.state = kAwaitingSnapshot;
      replica.offset = backlog_.end();
      if (replica.used_psync) replica.preamble += fmt::format("+FULLRESYNC {} {}\r\n", history_.id, replica.offset);
    }
  }
  if (version == 0) return;

  // The file is opened while it still has a name.
  struct Result {
    std::shared_ptr<File> file;
    uint64_t size = 0;
  };
  const auto result = std::make_shared<Result>();
  const std::string path = temporary_path("sync");
  try {
    persistence_.begin_for_replica(
        path, {{"repl-stream-db", std::to_string(stream_database.value_or(0))}},
        [&files = persistence_.files(), path, result] {
          *result = {files.open(path, FileSystem::Mode::kRead), files.status(path).value().size};
        },
        [this, result](bool) { end_snapshot(result->file, result->size); }, version);
  } catch (const std::system_error& error) {
    log::warning(error.what());
    end_snapshot(nullptr, 0);
  }
}

void Downstream::end_snapshot(const std::shared_ptr<File>& file, uint64_t size) {
  for (auto& [id, entry] : entries_) {
    Replica& replica = entry.replica;
    if (replica.state != kAwaitingSnapshot) continue;
    if (!file) {
      drop(entry, "its snapshot could not be written");
      continue;
    }
    replica.state = kReceivingSnapshot;
    replica.snapshot = file;
    replica.preamble += fmt::format("${}\r\n", size);
  }
}

void Downstream::note_newer_writes() {
  const Effects& effects = keyspace_.effects;
  const uint64_t end = backlog_.end() + effects.replicas.pending_bytes();
  if (field_deadline_writes_ != effects.field_deadline_writes) field_deadlines_until_ = end;
  if (newer_stream_writes_ != effects.newer_stream_writes) newer_streams_until_ = end;
  field_deadline_writes_ = effects.field_deadline_writes;
  newer_stream_writes_ = effects.newer_stream_writes;
}

Bytes Downstream::lack_of(const Replica& replica, uint64_t offset) const {
  if (replica.field_deadline_version == 0 && offset < field_deadlines_until_) return kLacksFieldDeadlines;
  return !replica.has_newer_streams && offset < newer_streams_until_ ? kLacksNewerStreams : Bytes();
}

Bytes Downstream::reason_for_no_version() const {
  return persistence_.dump_version() == rdb::kReleasedEntryVersion ? kLacksNewerStreams : kLacksFieldDeadlines;
}

void Downstream::feed() {
  keyspace_.effects.replicas.flush();
  for (auto& [id, entry] : entries_) {
    const Replica& replica = entry.replica;
    Session* session = entry.session();
    if (session == nullptr || session->feed == nullptr) continue;
    const bool is_behind = replica.state == kOnline && replica.offset < backlog_.end();
    if (is_behind || replica.state == kReceivingSnapshot || !replica.preamble.empty() || session->closing) {
      session->link->wake();
    }
  }
}

void Downstream::fill(Entry& entry, Buffer& out) {
  Replica& replica = entry.replica;
  std::string preamble;
  preamble.swap(replica.preamble);
  out.append(preamble);
  try {
    if (replica.state == kReceivingSnapshot) {
      const size_t count =
          replica.snapshot->read(replica.snapshot_offset, {out.room(kSnapshotPieceBytes), kSnapshotPieceBytes});
      out.extend(count);
      replica.snapshot_offset += count;
      replica.heard_us = keyspace_.clock.steady_us();
      if (count > 0) return;
      replica.snapshot.reset();
      replica.state = kOnline;
      if (replica.wants_only_snapshot) entry.session()->closing = true;
    }
    if (replica.state != kOnline || replica.wants_only_snapshot) return;
    note_newer_writes();
    if (const Bytes lack = lack_of(replica, replica.offset); !lack.empty()) return drop(entry, lack);
    if (replica.offset < backlog_.start()) return drop(entry, "writes that it needs could not be kept");
    replica.offset += backlog_.read(replica.offset, out);
  } catch (const std::system_error& error) {
    drop(entry, error.what());
  }
}

void Downstream::drop(Entry& entry, Bytes reason) {
  Replica& replica = entry.replica;
  if (replica.state == kHandshaking) return;
  replica.state = kHandshaking;
  log::warning(fmt::format("Dropping replica {}:{}: {}", replica.address, replica.port, reason));
  replica.preamble.clear();
  replica.snapshot.reset();
  if (Session* session = entry.session()) {
    session->feed = nullptr;
    session->link->close();
  }
}

void Downstream::drop_all(Bytes reason) {
  for (auto& [id, entry] : entries_) drop(entry, reason);
}

void Downstream::for_each(FunctionRef<void(const Replica&)> visit) const {
  for (const auto& [id, entry] : entries_) {
    const Session* session = entry.session();
    if (entry.replica.state != kHandshaking && session != nullptr && !session->closing) visit(entry.replica);
  }
}

size_t Downstream::count_online(FunctionRef<bool(const Replica&)> wanted) const {
  size_t count = 0;
  for_each([&](const Replica& replica) { count += replica.state == kOnline && wanted(replica) ? 1 : 0; });
  return count;
}

}  // namespace sardine
