// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's column training in src/codec, which is free to change.
#pragma once

#include "pack/format_v1/column.h"

namespace sardine::pack {

// Returns a column whose codings suit these sampled values, and which uses at most `max_headers` headers. Each value
// stands for `scale` similar values in the whole data.
Column train_column(Bytes name, std::vector<Bytes> values, double scale, size_t max_headers);

}  // namespace sardine::pack
