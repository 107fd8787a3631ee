#pragma once

#include "client/client.h"
#include "rdb/value_reader.h"

namespace sardine::transfer {

// Gives the sink what a server's stream has besides its entries: its history, and its groups with their consumers and
// pending entries. It stops early if the stream goes. Throws as checked() does.
void read_stream_state(client::Client& client, Bytes key, rdb::ValueSink& sink);

}  // namespace sardine::transfer
