#pragma once

#include "codec/grammar/field.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

// If the values give the size of text that follows them, adds codings to the plan that work them out from that text,
// and removes the values that they take. Returns whether it added any.
bool train_lengths(Occurrences& values, const ParsedSample& sample, Field::Plan& plan);

}  // namespace sardine::grammar
