#pragma once

#include "codec/rows/column.h"

namespace sardine {

// Returns a column with the codings that suit these values, using at most `max_headers` different header bytes. Each
// value represents `scale` similar values of the whole data.
Column train_column(Bytes name, std::vector<Example> values, double scale, size_t max_headers, UseTokens use_tokens);

}  // namespace sardine
