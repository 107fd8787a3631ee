#pragma once

#include "codec/grammar/training/marked_sample.h"

namespace sardine::grammar {

// A landmark is a word that belongs to the format of a value and not to its data, such as a member's name or a tag. It
// says where in the format the text after it is. That place is called a state.
struct Landmark {
  Bytes word;
  uint32_t state;  // States are numbered from 1. State 0 is the start of a value.
};

struct Landmarks {
  std::vector<std::vector<Landmark>> by_example;  // It may leave out the last examples.
  size_t state_count = 1;
};

// Finds the landmarks in the sample, with at most `max_states` states. A word must be in `min_count` examples.
Landmarks find_landmarks(const MarkedSample& sample, size_t min_count, size_t max_states);

}  // namespace sardine::grammar
