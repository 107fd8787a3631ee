#pragma once

#include "codec/rows/row_model.h"

namespace sardine {

// Trains a model on sampled rows, or returns null if no field is worth a column. Each row represents `scale` similar
// rows of the whole data.
std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale, UseTokens use_tokens);

}  // namespace sardine
