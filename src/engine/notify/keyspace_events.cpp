#include "engine/notify/keyspace_events.h"

#include "config/syntax.h"

namespace sardine {

void KeyspaceEvents::choose(Bytes letters) {
  letters_.reset();
  for (const char letter : letters) letters_.set(static_cast<uint8_t>(letter));
  if (!has('A')) return;
  for (const char letter : config::kCommonEventClasses) letters_.set(static_cast<uint8_t>(letter));
}

void KeyspaceEvents::publish(PubSub& pubsub, size_t database, const Event& event, Bytes key) const {
  if (!has(static_cast<char>(event.event_class))) return;
  const NumberText index(static_cast<int64_t>(database));
  const auto send = [&](Bytes prefix, Bytes subject, Bytes message) {
    Scratch channel;
    for (const Bytes part : {prefix, index.view(), Bytes("__:"), subject}) channel.append(part);
    pubsub.publish(channel.view(), message);
  };
  if (has('K')) send("__keyspace@", key, event.name);
  if (has('E')) send("__keyevent@", event.name, key);
}

}  // namespace sardine
