#pragma once

#include "codec/token_model.h"

namespace sardine {

// As a Trainer. It learns only substrings that occur in several items, and as many as pay for their memory.
std::unique_ptr<TokenModel> train_tokens(std::span<const Bytes> items, double scale);

}  // namespace sardine
