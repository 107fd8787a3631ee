#pragma once

#include <memory>

#include "codec/tokens/token_model.h"

namespace sardine {

// Trains a token model, or returns null if the items do not compress. It learns only substrings that occur in several
// items, and only as many as pay for their memory. Each item represents `scale` similar items of the whole data.
std::unique_ptr<TokenModel> train_tokens(std::span<const Bytes> items, double scale);

}  // namespace sardine
