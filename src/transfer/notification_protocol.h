#pragma once

#include "transfer/feed.h"

namespace sardine::transfer {

// Returns a protocol that subscribes to a primary's keyspace notifications, in both their forms. `changes` must outlive
// it.
std::unique_ptr<Feed::Protocol> notification_protocol(Changes& changes);

}  // namespace sardine::transfer
