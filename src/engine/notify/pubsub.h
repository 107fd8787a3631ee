#pragma once

#include <map>
#include <set>

#include "base/glob.h"
#include "config/settings.h"
#include "engine/session.h"

namespace sardine {

// These are the sorts of name that a client can subscribe to. Outside a cluster, shard channels are only a separate set
// of names.
enum class Topic : uint8_t { kChannel, kPattern, kShard };

// Records who is subscribed to what, and delivers messages. It keeps Session::kind up to date.
class PubSub {
 public:
  struct Subscribers {
    std::map<uint64_t, Session*> by_id;  // The keys are the sessions' ids.
    std::optional<Glob> glob;            // It is set only for a pattern.
  };
  using ByName = std::map<std::string, Subscribers, std::less<>>;
  using Names = std::set<std::string, std::less<>>;

  explicit PubSub(const Settings& settings) : settings_(settings) {}

  // Subscribes the session, unless it is subscribed already. A pattern must be one that Glob accepts.
  void subscribe(Session& session, Topic topic, Bytes name);
  void unsubscribe(Session& session, Topic topic, Bytes name);
  void unsubscribe_from_all(Session& session);

  // These return how many subscriptions the message matched.
  size_t publish(Bytes channel, Bytes message);
  size_t publish_to_shard(Bytes channel, Bytes message);

  // Ends every subscription to a shard channel that is no longer served here, and tells its subscriber.
  void close_shard_channels(FunctionRef<bool(Bytes channel)> is_gone);

  bool empty() const { return by_session_.empty(); }
  const ByName& all(Topic topic) const { return topics_[static_cast<size_t>(topic)]; }
  // Returns the names that the session subscribes to. The reference is good until its subscriptions change.
  const Names& names(const Session& session, Topic topic) const;

 private:
  // Pushes the words to each subscriber, and returns how many subscribers there are.
  size_t send(const Subscribers& subscribers, std::initializer_list<Bytes> words) const;
  // Removes the session from the name's subscribers in `topics_`, but does not change `by_session_`.
  void leave(const Session& session, Topic topic, Bytes name);

  const Settings& settings_;
  std::array<ByName, 3> topics_;
  std::map<const Session*, std::array<Names, 3>> by_session_;
};

}  // namespace sardine
