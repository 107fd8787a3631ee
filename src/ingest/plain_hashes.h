#pragma once

#include "pack/layout.h"

namespace sardine::ingest {

// Replaces each key with its row as an ordinary hash, atomically, for a server that does its own packing. An absent row
// deletes its key. Throws std::runtime_error on an error reply.
void write_plain_hashes(client::Client& client, pack::Accesses accesses);

}  // namespace sardine::ingest
