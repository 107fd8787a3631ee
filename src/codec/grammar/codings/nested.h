#pragma once

#include "base/function_ref.h"
#include "codec/grammar/grammar.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

using NestedTrainer = FunctionRef<std::unique_ptr<Grammar>(std::span<const Example> examples)>;

// If the values are base64 of text that has structure, adds a coding to the plan that gives the decoded text to a
// grammar of its own, and removes the values that it takes. Returns that grammar, which the plan owns, or null.
const Grammar* train_nested(Occurrences& values, const ParsedSample& sample, NestedTrainer train, Field::Plan& plan);

}  // namespace sardine::grammar
