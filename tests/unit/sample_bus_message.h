#pragma once

#include "bus/message.h"

namespace sardine::bus {

// Returns a message in which every field that its type has is set.
inline Message sample_message(MessageType type) {
  Random random(static_cast<uint64_t>(type));
  Message message = {.type = type,
                     .sender = random_id(random),
                     .primary = random_id(random),
                     .address = {"10.0.0.1", 7000, 7001, 17000},
                     .flags = kIsReplica,
                     .current_epoch = 9,
                     .claim = {.epoch = 8},
                     .offset = uint64_t{1} << 40,
                     .is_cluster_up = true,
                     .is_paused = true,
                     .takes_extensions = true};
  message.claim.slots.add({3, 9000});
  if (message.is_heartbeat()) {
    message.gossip = {{random_id(random), 1, 2, {"::1", 1, 2, 3}, kIsPrimary | kIsSuspected}};
    message.extensions = {"host.example", "left", random_id(random), {{random_id(random), 60}}};
  }
  if (type == MessageType::kFail || type == MessageType::kUpdate) message.subject = random_id(random);
  if (type == MessageType::kUpdate) message.subject_claim = message.claim;
  if (type == MessageType::kPublish || type == MessageType::kShardPublish) {
    message.channel = "news";
    message.payload = Bytes("a\0b", 3);
  }
  return message;
}

}  // namespace sardine::bus
