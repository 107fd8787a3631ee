#pragma once

#include "transfer/feed.h"

namespace sardine::transfer {

// Returns a protocol that follows a primary as a replica would, and reports the keys of the commands that it is sent.
// `changes` must outlive it.
std::unique_ptr<Feed::Protocol> replication_protocol(Changes& changes);

}  // namespace sardine::transfer
