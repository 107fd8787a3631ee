#pragma once

#include "pack/tree/backend_watch.h"
#include "transfer/dataset.h"

namespace sardine::transfer {

// Opens a gateway's namespace in the backend at this address.
std::unique_ptr<Dataset> open_namespace(const client::Client::Options& address, Bytes name_space, pack::Use use);

}  // namespace sardine::transfer
