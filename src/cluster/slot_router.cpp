#include "cluster/slot_router.h"

#include "engine/command_keys.h"

namespace sardine::cluster {
namespace {

using enum Route::Verdict;

constexpr Bytes kClusterIsDown = "CLUSTERDOWN The cluster is down";
constexpr Bytes kSlotIsUnserved = "CLUSTERDOWN Hash slot not served";
constexpr Bytes kTryAgain = "TRYAGAIN Multiple keys request during rehashing of slot";

bool has_one_key(const Command& command) {
  const KeySpec& spec = command.keys[0];
  return spec.first == 1 && spec.last == 1 && command.keys[1].first == 0;
}

}  // namespace

Bytes endpoint_of(const bus::Node& node, const Settings& settings) {
  if (settings.cluster_preferred_endpoint_type == "ip") return node.address.ip;
  if (settings.cluster_preferred_endpoint_type != "hostname") return "";
  return node.host_name.empty() ? "?" : Bytes(node.host_name);
}

Route SlotRouter::route(const Session& session, const Command& command, Words words, bool writes) {
  if (has_one_key(command) && bus_.is_cluster_up()) {
    const Slot slot = slot_of(words[1]);
    if (topology_.myself().slots.contains(slot) && target_of(slot) == nullptr) return {kHere, slot};
  }
  return route_any(session, command, words, writes);
}

const bus::Node* SlotRouter::target_of(Slot slot) const {
  const auto found = topology_.migrating.find(slot);
  return found != topology_.migrating.end() && topology_.myself().slots.contains(slot) ? found->second : nullptr;
}

void SlotRouter::add_keys(Keys& keys, const Command& command, Words words) {
  for_each_key_or_channel(command, words, [&](Bytes key, uint16_t flags) {
    const Slot slot = slot_of(key);
    const bool is_first = !keys.slot;
    if (is_first) keys.slot = slot;
    keys.spans_slots = keys.spans_slots || slot != keys.slot;
    keys.has_channel = keys.has_channel || flags == kNotKey;
    // During a load or a busy script, the data must not be touched, and the request is about to be refused.
    if (flags == kNotKey || (target_of(slot) == nullptr && !is_importing(slot)) || engine_.is_serving_others()) return;
    if (is_first) keys.first = key;
    keys.are_several = keys.are_several || key != keys.first;
    (keyspace_.databases[0].peek(key) ? keys.some_are_here : keys.some_are_missing) = true;
    keyspace_.storage.fields_hidden_before_ms = 0;
  });
}

Route SlotRouter::route_any(const Session& session, const Command& command, Words words, bool writes) {
  Keys keys;
  if (!command.has(kRunsTransaction)) {
    add_keys(keys, command, words);
  } else if (session.transaction) {
    session.transaction->for_each(
        [&](const Command& queued, Words queued_words) { add_keys(keys, queued, queued_words); });
  }
  if (!keys.slot) return {};
  const Slot slot = *keys.slot;
  const bus::Node* owner = topology_.owner(slot);
  if (owner == nullptr) return {kElsewhere, slot, kSlotIsUnserved};
  if (keys.spans_slots) return {kCrossSlot, slot, "CROSSSLOT Keys in request don't hash to the same slot"};

  writes = writes || (session.flags_of(command) & kWrite) != 0;
  if (!bus_.is_cluster_up()) {
    const Settings& settings = keyspace_.settings;
    const bool is_allowed =
        keys.has_channel ? settings.cluster_allow_pubsubshard_when_down : settings.cluster_allow_reads_when_down;
    if (!is_allowed) return {kDown, slot, kClusterIsDown};
    if (writes) return {kDownForWrites, slot, "CLUSTERDOWN The cluster is down and only accepts read commands"};
  }

  const Session& client = session.client();
  const bus::Node* target = target_of(slot);
  if ((target != nullptr || is_importing(slot)) && command.has(kMovesKeys)) return {kHere, slot};
  if (target != nullptr && keys.some_are_missing) {
    return keys.some_are_here ? Route{kElsewhere, slot, kTryAgain} : redirect("ASK", slot, *target, client);
  }
  if (is_importing(slot) && (client.is_asking || command.has(kAsking))) {
    return keys.are_several && keys.some_are_missing ? Route{kElsewhere, slot, kTryAgain} : Route{kHere, slot};
  }
  const bus::Node& myself = topology_.myself();
  const bool replica_serves = owner == myself.primary && !writes && (client.reads_from_replica || keys.has_channel);
  return owner == &myself || replica_serves ? Route{kHere, slot} : redirect("MOVED", slot, *owner, client);
}

Bytes SlotRouter::error_for_waiting(const Session& session, const Command& command, Words words) {
  Keys keys;
  add_keys(keys, command, words);
  if (!keys.slot) return {};
  if (!bus_.is_cluster_up()) return kClusterIsDown;
  if (topology_.myself().slots.contains(*keys.slot) || is_importing(*keys.slot)) return {};
  return route_any(session, command, words, /*writes=*/false).error;
}

Route SlotRouter::redirect(Bytes code, Slot slot, const bus::Node& node, const Session& session) {
  const NumberText slot_text(int64_t{slot});
  const NumberText port_text(int64_t{node.address.client_port(session.uses_tls)});
  redirection_.clear();
  for (const Bytes part : {code, Bytes(" "), slot_text.view(), Bytes(" "), endpoint_of(node, keyspace_.settings),
                           Bytes(":"), port_text.view()}) {
    redirection_.append(part);
  }
  return {kElsewhere, slot, redirection_.view()};
}

}  // namespace sardine::cluster
