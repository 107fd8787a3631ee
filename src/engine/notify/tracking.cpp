#include "engine/notify/tracking.h"

#include <algorithm>

#include "engine/command_keys.h"

namespace sardine {
namespace {

// After tracking-table-max-keys is lowered, the table shrinks by this much in a turn of the event loop.
constexpr size_t kKeysForgottenPerTurn = 2000;

// These are the heap bytes that an entry of the table takes apart from its name, and that each reader in it takes.
constexpr size_t kBytesPerKey = 136;
constexpr size_t kBytesPerRead = 16;
// A sparser table is rehashed, so that a random search soon finds a bucket with a key in it.
constexpr size_t kMaxBucketsPerKey = 16;

}  // namespace

size_t Tracking::KeyedHash::operator()(Bytes key) const {
  const HashedKey hashed = storage->hash(key);
  return hashed.hash + hashed.place.member();
}

Tracking::Tracking(Keyspace& keyspace, const SessionRegistry& sessions)
    : keyspace_(keyspace), sessions_(sessions), readers_(0, KeyedHash{&keyspace.storage}) {}

Tracker* Tracking::find(const Session& session) {
  const auto found = clients_.find(session.id);
  return found == clients_.end() ? nullptr : &found->second.tracker;
}

void Tracking::enable(Session& session, Tracker tracker) {
  for (const std::string& prefix : tracker.prefixes) broadcasts_[prefix].clients.insert(session.id);
  if (Tracker* earlier = find(session)) {
    tracker.prefixes.merge(earlier->prefixes);
    tracker.opted = earlier->opted && earlier->mode == tracker.mode;
  }
  clients_[session.id] = {&session, std::move(tracker)};
}

void Tracking::disable(const Session& session) {
  const auto removed = clients_.extract(session.id);
  if (!removed) return;
  for (const std::string& prefix : removed.mapped().tracker.prefixes) {
    const auto broadcast = broadcasts_.find(prefix);
    broadcast->second.clients.erase(session.id);
    if (broadcast->second.clients.empty()) broadcasts_.erase(broadcast);
  }
  if (clients_.empty()) forget_all();
}

void Tracking::after_command(const Session& session, const Command& command, Words request, bool outermost) {
  told_of_flush_ = false;
  const Session& client = session.client();
  Tracker* tracker = find(client);
  if (tracker == nullptr) return;
  const bool caches = tracker->mode != Tracker::Mode::kBroadcast &&
                      (tracker->mode == Tracker::Mode::kOptIn ? tracker->opted : !tracker->opted);
  // What a read-only script reads is noted as it does so.
  if (caches && command.has(kReadOnly) && !command.has(kNoScript)) {
    for_each_key(command, request, [&](Bytes key, uint16_t /*flags*/) { remember(key, client.id); });
    forget_excess(request.size());
  }
  if (outermost && !client.transaction && !command.has(kKeepsCachingChoice)) tracker->opted = false;
}

void Tracking::remember(Bytes key, uint64_t id) {
  auto entry = readers_.find(key);
  if (entry == readers_.end()) {
    entry = readers_.try_emplace(std::string(key)).first;
    name_bytes_ += key.size();
    keyspace_.memory.note_heap_use(key.size() + kBytesPerKey);
  }
  std::vector<uint64_t>& ids = entry->second;
  if (std::ranges::binary_search(ids, id)) return;
  if (ids.size() == ids.capacity()) {
    read_count_ -= std::erase_if(ids, [&](uint64_t reader) { return !clients_.contains(reader); });
  }
  ids.insert(std::ranges::lower_bound(ids, id), id);
  ++read_count_;
}

void Tracking::on_change(Bytes key, const Session* writer) {
  const uint64_t writer_id = writer != nullptr ? writer->id : 0;
  for (auto& [prefix, broadcast] : broadcasts_) {
    if (!key.starts_with(prefix)) continue;
    uint64_t& sole_writer = broadcast.changed_keys.try_emplace(std::string(key), writer_id).first->second;
    if (sole_writer != writer_id) sole_writer = 0;
  }
  if (readers_.empty()) return;
  if (const auto entry = readers_.find(key); entry != readers_.end()) invalidate(entry, writer_id);
}

void Tracking::invalidate(Readers::iterator entry, uint64_t writer_id) {
  const Bytes key = entry->first;
  for (const uint64_t id : entry->second) {
    const auto found = clients_.find(id);
    if (found == clients_.end()) continue;
    const Tracker& tracker = found->second.tracker;
    if (tracker.mode == Tracker::Mode::kBroadcast || (tracker.no_loop && id == writer_id)) continue;
    tell(found->second, {&key, 1});
  }
  read_count_ -= entry->second.size();
  name_bytes_ -= key.size();
  readers_.erase(entry);
}

// FLUSHALL flushes each database in turn, but one message is enough for all of them.
void Tracking::on_flush() {
  if (clients_.empty() || told_of_flush_) return;
  told_of_flush_ = true;
  for (auto& [id, client] : clients_) tell(client, {});
  forget_all();
}

void Tracking::forget_all() {
  readers_.clear();
  readers_.rehash(0);
  read_count_ = 0;
  name_bytes_ = 0;
}

bool Tracking::is_too_large() const {
  const auto max_keys = static_cast<size_t>(keyspace_.settings.tracking_table_max_keys);
  const size_t bytes = name_bytes_ + readers_.size() * kBytesPerKey + read_count_ * kBytesPerRead;
  // Reads are never refused, so when memory is full the server stops tracking some keys instead.
  const bool is_crowding = bytes > keyspace_.memory.buffer_budget().share / 2 && !keyspace_.memory.has_room();
  return (max_keys > 0 && readers_.size() > max_keys) || is_crowding;
}

void Tracking::forget_excess(size_t most) {
  for (; most > 0 && is_too_large(); --most) {
    if (readers_.size() < readers_.bucket_count() / kMaxBucketsPerKey) readers_.rehash(0);
    size_t bucket = 0;
    do {
      bucket = keyspace_.random.below(readers_.bucket_count());
    } while (readers_.bucket_size(bucket) == 0);
    invalidate(readers_.find(readers_.begin(bucket)->first), 0);
  }
}

void Tracking::send_gathered() {
  told_of_flush_ = false;
  forget_excess(kKeysForgottenPerTurn);
  std::vector<Bytes> keys;
  for (auto& [prefix, broadcast] : broadcasts_) {
    if (broadcast.changed_keys.empty()) continue;
    for (const uint64_t id : broadcast.clients) {
      Client& client = clients_.at(id);
      keys.clear();
      for (const auto& [key, writer_id] : broadcast.changed_keys) {
        if (!client.tracker.no_loop || writer_id != id) keys.emplace_back(key);
      }
      if (!keys.empty()) tell(client, keys);
    }
    broadcast.changed_keys.clear();
  }
}

void Tracking::tell(Client& client, Words keys) {
  Session* target = client.session;
  if (const uint64_t redirect = client.tracker.redirect; redirect != 0) {
    const auto found = sessions_.by_id.find(redirect);
    if (found == sessions_.by_id.end() || found->second->closing) {
      client.tracker.redirect_is_broken = true;
      if (!target->reply.resp3()) return;
      resp::Writer& out = target->begin_push();
      out.push(2);
      out.bulk("tracking-redir-broken");
      out.count(redirect);
      return;
    }
    target = found->second;
  }
  // RESP2 has no pushes, but a subscriber expects messages. A replica's stream takes nothing but effects.
  const bool subscribes = target->kind == ClientKind::kSubscriber;
  const bool listens = target->reply.resp3() ? subscribes || target->kind == ClientKind::kNormal
                                             : subscribes && client.tracker.redirect != 0;
  if (!listens || target->closing) return;
  resp::Writer& out = target->begin_push();
  out.push(out.resp3() ? 2 : 3);
  if (!out.resp3()) out.bulk("message");
  out.bulk(out.resp3() ? "invalidate" : "__redis__:invalidate");
  if (keys.empty()) {
    out.null();
  } else {
    out.array(keys.size());
  }
  for (const Bytes key : keys) out.bulk(key);
}

}  // namespace sardine
