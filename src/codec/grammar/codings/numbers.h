#pragma once

#include "codec/grammar/field.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

// Adds a coding to the plan for each format of number that is common in `values`, and removes the values in those
// formats. Each value represents `scale` similar values of the whole data.
void train_numbers(Occurrences& values, double scale, Field::Plan& plan);

}  // namespace sardine::grammar
