#pragma once

#include "codec/column.h"

namespace sardine {

// Chooses the codings that suit these values, using at most `max_headers`. Each value stands for `scale` like it.
Column train_column(Bytes name, std::vector<Bytes> values, double scale, size_t max_headers, UseTokens use_tokens);

}  // namespace sardine
