#include "cluster/member.h"

#include <fmt/core.h>

#include "base/log.h"

namespace sardine::cluster {
namespace {

constexpr Bytes kDroppingTask = "dropped slots";
constexpr uint64_t kTicksToKeepNames = 10'000 / bus::Bus::kTickMs;

}  // namespace

Member::Member(Core& core, Persistence& persistence, Replication& replication, AtomicMoves& moves,
               bus::Network& network, uint64_t seed)
    : engine_(core.engine),
      keyspace_(core.keyspace),
      clients_(core.clients),
      persistence_(persistence),
      replication_(replication),
      moves_(moves),
      random_(seed),
      config_file_(core.settings, persistence.files()),
      bus_(config_file_.load(core.settings.tls_cluster, random_), core.settings, keyspace_.clock, network, *this,
           random_.next()),
      router_(bus_, engine_, keyspace_),
      followed_shard_(topology().myself().shard_id) {
  if (!bus_.saver().save(bus::Durability::kSynced)) throw std::runtime_error(config_file_.error());
  log::notice(fmt::format("This is node {} of a Cluster", topology().myself().id));
  if (const auto primary = primary_endpoint()) core.settings.replicaof = {primary->host, std::to_string(primary->port)};
  engine_.set_router(&router_);
  keyspace_.housekeeper.scheduler().add({kDroppingTask, [this] { return free_dropped_keys(); }});
}

Member::~Member() {
  keyspace_.housekeeper.scheduler().remove(kDroppingTask);
  engine_.set_router(nullptr);
}

// As in Redis 7.2, keys that should not be here are kept for `redis-cli --cluster fix`, since they may be the only
// copy.
void Member::start() {
  is_started_ = true;
  bus::Node& myself = topology().myself();
  if (myself.is_primary()) {
    moves_.start_from(persistence_.load_progress().notes);
    drop_if_foreign(moves_.abandon());
    drop_if_foreign(lost_);
    SlotSet stray;
    for (Slot slot = 0; slot < kSlots; ++slot) {
      if (keyspace_.slots->count(slot) == 0 || serves(slot)) continue;
      stray.add(slot);
      if (bus::Node* owner = topology().owner(slot)) {
        topology().importing[slot] = owner;
        topology().note_change();
      } else {
        topology().assign(slot, &myself);
      }
    }
    if (!stray.empty()) {
      log::warning(fmt::format(
          "The data has keys in slots that nodes.conf does not give to this node, from slot {} on. It takes "
          "those that have no owner, and marks the others as importing",
          stray.ranges().front().first));
    }
  }
  reconcile();
}

void Member::tick() {
  bus_.tick();
  reconcile();
  if (++ticks_ % kTicksToKeepNames == 0) keyspace_.slots->names().forget_if_unused();
}

void Member::reconcile() {
  bus_.react();
  if (!is_started_ || engine_.is_serving_others()) return;
  if (reconciled_version_ == topology().version() && was_cluster_up_ == bus_.is_cluster_up()) return;
  reconciled_version_ = topology().version();
  was_cluster_up_ = bus_.is_cluster_up();

  redirect_waiting_clients();
  take_up_role();
  if (topology().myself().is_primary()) drop_if_foreign(lost_);
  lost_ = {};
  finish_dropping_if_served();
  const SlotSet& own_shards = topology().myself().shard_primary().slots;
  clients_.notifier.pubsub().close_shard_channels([&](Bytes channel) {
    const Slot slot = slot_of(channel);
    return !own_shards.contains(slot) && !serves(slot);
  });
  clients_.notifier.refresh();
}

std::optional<net::Endpoint> Member::primary_endpoint() {
  const bus::Node* primary = topology().myself().primary;
  if (primary == nullptr) return std::nullopt;
  return net::Endpoint{primary->address.ip, primary->address.client_port(keyspace_.settings.tls_replication)};
}

void Member::take_up_role() {
  const std::optional<net::Endpoint> primary = primary_endpoint();
  if (!primary && replication_.is_replica()) {
    replication_.promote();
    drop_if_foreign(moves_.abandon());
    in_sync_us_.reset();
    has_other_shards_data_ = false;
  } else if (primary && (!replication_.is_replica() || replication_.upstream().primary() != *primary)) {
    if (followed_shard_ != topology().myself().shard_id) {
      in_sync_us_.reset();
      has_other_shards_data_ = true;
    }
    replication_.follow(*primary);
  }
  followed_shard_ = topology().myself().shard_id;
}

void Member::retry_replication() {
  if (replication_.upstream().state() == Upstream::State::kStopped) replication_.follow(*primary_endpoint());
}

bus::Standing Member::standing() {
  const Upstream& upstream = replication_.upstream();
  const int64_t now_us = keyspace_.clock.steady_us();
  const std::optional<int64_t> silent_seconds = upstream.seconds_since_heard();
  if (silent_seconds) {
    in_sync_us_ = now_us - *silent_seconds * kSecondUs;
    has_other_shards_data_ = false;
  }
  const bool is_incomplete = !is_started_ || persistence_.is_loading() || upstream.is_unfit() || has_other_shards_data_;
  return {.offset = has_other_shards_data_ ? 0 : replication_.offset(),
          .is_streaming = silent_seconds.has_value(),
          .staleness_ms = in_sync_us_ ? std::optional((now_us - *in_sync_us_) / 1000) : std::nullopt,
          .is_incomplete = is_incomplete};
}

// A script that is running would go on writing. Keys that are still to be dropped would stay on the replica.
bool Member::pause_writes() {
  if (!is_started_ || engine_.is_serving_others()) return false;
  finish_dropping();
  clients_.pause.hold_writes_for_failover(true);
  replication_.update_refusals();
  return true;
}

void Member::resume_writes() { clients_.pause.hold_writes_for_failover(false); }

void Member::deliver(Bytes channel, Bytes payload, bool is_sharded) {
  PubSub& pubsub = clients_.notifier.pubsub();
  if (is_sharded) {
    pubsub.publish_to_shard(channel, payload);
  } else {
    pubsub.publish(channel, payload);
  }
}

void Member::redirect_waiting_clients() {
  if (keyspace_.waiters.empty()) return;
  for (const auto& [id, session] : clients_.sessions.by_id) {
    if (!session->blocked || session->closing) continue;
    const Waiters::Request& request = keyspace_.waiters.request_of(*session);
    const std::vector<Bytes> words(request.words.begin(), request.words.end());
    const Bytes error =
        router_.error_for_waiting(*session, *engine_.commands().all()[request.command_id].command, words);
    if (!error.empty()) engine_.unblock(*session, error);
  }
}

bool Member::serves(Slot slot) {
  const bus::Node& myself = topology().myself();
  return myself.slots.contains(slot) || (myself.is_primary() && topology().importing.contains(slot));
}

void Member::drop_if_foreign(const SlotSet& slots) {
  SlotSet foreign;
  slots.for_each([&](Slot slot) {
    const bus::Node* owner = topology().owner(slot);
    if (owner != nullptr && !serves(slot)) foreign.add(slot);
  });
  const size_t keys_before = keyspace_.databases[0].size();
  drop_slots(foreign);
  if (const size_t dropped = keys_before - keyspace_.databases[0].size(); dropped > 0) {
    log::warning(fmt::format("Dropping {} keys, whose slots belong to another primary", dropped));
  }
}

void Member::drop_slots(const SlotSet& slots) {
  slots.for_each([&](Slot slot) { keyspace_.slots->drop(slot); });
  finish_dropping_if_served();
}

// A slot that is served again must not show its old keys, nor lose its new ones.
void Member::finish_dropping_if_served() {
  bool is_any_served = false;
  keyspace_.slots->dropped().for_each([&](Slot slot) { is_any_served = is_any_served || serves(slot); });
  if (is_any_served) finish_dropping();
}

bool Member::free_dropped_keys() {
  if (!keyspace_.is_dropping_slots() || (clients_.pause.is_on() && !replication_.is_replica())) return false;
  dropping_cursor_ = keyspace_.databases[0].remove_in_slots(dropping_cursor_, keyspace_.slots->dropped());
  return true;
}

void Member::finish_dropping() {
  if (keyspace_.is_dropping_slots()) keyspace_.databases[0].remove_all_in_slots(keyspace_.slots->dropped());
}

}  // namespace sardine::cluster
