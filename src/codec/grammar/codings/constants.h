#pragma once

#include "codec/grammar/field.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

// Adds a coding to the plan that has a symbol for each text that recurs enough, and removes those from `values`. Each
// value represents `scale` similar values of the whole data.
void train_constants(Occurrences& values, double scale, Field::Plan& plan);

}  // namespace sardine::grammar
