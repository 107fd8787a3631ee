#pragma once

#include "transfer/dataset.h"

namespace sardine::transfer {

// Connects to a server or a Cluster. `staging_mark` is for ServerWriter.
std::unique_ptr<Dataset> open_server(const client::Client::Options& address, Bytes staging_mark);

}  // namespace sardine::transfer
