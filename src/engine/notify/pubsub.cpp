#include "engine/notify/pubsub.h"

#include <algorithm>

namespace sardine {

void PubSub::subscribe(Session& session, Topic topic, Bytes name) {
  const auto index = static_cast<size_t>(topic);
  if (!by_session_[&session][index].emplace(name).second) return;
  Subscribers& subscribers = topics_[index][std::string(name)];
  if (topic == Topic::kPattern && !subscribers.glob) subscribers.glob.emplace(name);
  subscribers.by_id.emplace(session.id, &session);
  if (session.kind == ClientKind::kNormal) session.kind = ClientKind::kSubscriber;
}

void PubSub::unsubscribe(Session& session, Topic topic, Bytes name) {
  if (!names(session, topic).contains(name)) return;
  leave(session, topic, name);
  auto& own = by_session_.at(&session);
  Names& of_topic = own[static_cast<size_t>(topic)];
  of_topic.erase(of_topic.find(name));
  if (std::ranges::all_of(own, &Names::empty)) unsubscribe_from_all(session);
}

void PubSub::unsubscribe_from_all(Session& session) {
  for (const Topic topic : {Topic::kChannel, Topic::kPattern, Topic::kShard}) {
    for (const std::string& name : names(session, topic)) leave(session, topic, name);
  }
  by_session_.erase(&session);
  if (session.kind == ClientKind::kSubscriber) session.kind = ClientKind::kNormal;
}

void PubSub::leave(const Session& session, Topic topic, Bytes name) {
  ByName& by_name = topics_[static_cast<size_t>(topic)];
  const auto found = by_name.find(name);
  found->second.by_id.erase(session.id);
  if (found->second.by_id.empty()) by_name.erase(found);
}

const PubSub::Names& PubSub::names(const Session& session, Topic topic) const {
  static const Names kNone;
  const auto found = by_session_.find(&session);
  return found == by_session_.end() ? kNone : found->second[static_cast<size_t>(topic)];
}

size_t PubSub::publish(Bytes channel, Bytes message) {
  const auto found = all(Topic::kChannel).find(channel);
  size_t matched = found == all(Topic::kChannel).end() ? 0 : send(found->second, {"message", channel, message});
  for (const auto& [pattern, subscribers] : all(Topic::kPattern)) {
    // In Redis, not even a star matches an empty name.
    if (channel.empty() ? pattern.empty() : subscribers.glob->matches(channel)) {
      matched += send(subscribers, {"pmessage", pattern, channel, message});
    }
  }
  return matched;
}

size_t PubSub::publish_to_shard(Bytes channel, Bytes message) {
  const auto found = all(Topic::kShard).find(channel);
  return found == all(Topic::kShard).end() ? 0 : send(found->second, {"smessage", channel, message});
}

void PubSub::close_shard_channels(FunctionRef<bool(Bytes channel)> is_gone) {
  std::vector<std::pair<std::string, Session*>> ended;
  for (const auto& [channel, subscribers] : all(Topic::kShard)) {
    if (!is_gone(channel)) continue;
    for (const auto& [id, session] : subscribers.by_id) ended.emplace_back(channel, session);
  }
  for (const auto& [channel, session] : ended) {
    unsubscribe(*session, Topic::kShard, channel);
    resp::Writer& out = session->begin_push();
    out.push(3);
    out.bulk("sunsubscribe");
    out.bulk(channel);
    out.count(names(*session, Topic::kShard).size());
  }
}

size_t PubSub::send(const Subscribers& subscribers, std::initializer_list<Bytes> words) const {
  const OutputLimit& limit = settings_.client_output_buffer_limit.pubsub;
  for (const auto& [id, session] : subscribers.by_id) {
    if (session->closing) continue;
    resp::Writer& out = session->begin_push();
    out.push(words.size());
    for (const Bytes word : words) out.bulk(word);
    // The connection checks this limit too, but only after the command ends, and one command can publish without bound.
    if (limit.is_hard_reached_by(out.buffer().size())) session->closing = true;
  }
  return subscribers.by_id.size();
}

}  // namespace sardine
