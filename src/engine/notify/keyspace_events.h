#pragma once

#include <bitset>

#include "engine/notify/pubsub.h"
#include "keyspace/event.h"

namespace sardine {

// Publishes what happens to keys, as notify-keyspace-events asks.
class KeyspaceEvents {
 public:
  // Turns on the classes of events that these letters of notify-keyspace-events name, and turns off the rest.
  void choose(Bytes letters);
  bool are_on() const { return has('K') || has('E'); }

  // Publishes the event on the keyspace and keyevent channels that are on, if its class is on.
  void publish(PubSub& pubsub, size_t database, const Event& event, Bytes key) const;

 private:
  bool has(char letter) const { return letters_[static_cast<uint8_t>(letter)]; }

  std::bitset<256> letters_;
};

}  // namespace sardine
