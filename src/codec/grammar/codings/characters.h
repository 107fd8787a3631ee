#pragma once

#include "codec/grammar/field.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

// Returns the coding that takes any text as it is. It has one symbol.
std::shared_ptr<const Coding> raw_bytes();

// If the values are random strings, such as ids and hashes, adds codings to the plan that give each character the bits
// of its alphabet, and removes the values that they take.
void train_characters(Occurrences& values, Field::Plan& plan);
// Returns the bits that such a coding would give each of the values that have this size.
size_t bits_by_places(const Occurrences& values, size_t size);

// Returns the size that nearly all the values have, or 0 if there is none.
size_t usual_size(const Occurrences& values);

}  // namespace sardine::grammar
