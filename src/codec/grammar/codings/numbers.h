#pragma once

#include "base/function_ref.h"
#include "codec/grammar/field.h"
#include "codec/grammar/training/repeat_finder.h"

namespace sardine::grammar {

// Adds a coding to the plan for each format of number that is common in `values`, and removes the values in those
// formats. Each value represents `scale` similar values of the whole data.
void train_numbers(Occurrences& values, double scale, Field::Plan& plan);

// If the values are numbers that lie close to an earlier field's, as times in a series do, adds a coding of their
// differences from it, and removes the values that it takes. `adopt` gives that field its number as a source.
void train_differences(Occurrences& values, double scale, const ParsedSample& sample,
                       const std::vector<bool>& may_be_source, FunctionRef<Repeat(Echo)> adopt, Field::Plan& plan);

}  // namespace sardine::grammar
