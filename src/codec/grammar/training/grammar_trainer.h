#pragma once

#include "codec/grammar/grammar.h"

namespace sardine {

// Trains a grammar, or returns null if there are no examples or they are random bytes. Each example represents `scale`
// similar values of the whole data, which says how much memory the grammar is worth.
std::unique_ptr<Grammar> train_grammar(std::span<const Example> examples, double scale, UseTokens use_tokens);

}  // namespace sardine
