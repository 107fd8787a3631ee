#pragma once

#include "codec/model.h"
#include "codec/sample.h"

namespace sardine {

struct Verdict {
  std::shared_ptr<const Model> winner;  // The new model, the incumbent or none.
  double ratio = 1;                     // Its coded bytes for each byte of text.
};

// Trains a model on most of the sample, and lets the rest decide between it, the incumbent and having none, counting
// each model's own memory against `volume` bytes of text. It touches nothing else, and so can run on any thread.
Verdict hold_contest(Trainer train, const Sample& sample, double volume, std::shared_ptr<const Model> incumbent);

}  // namespace sardine
