#pragma once

#include "codec/learning/sample.h"
#include "codec/model.h"

namespace sardine {

// Says what hangs on a choice of model.
struct Stakes {
  double volume;         // The bytes of text that the model will code.
  double required_gain;  // A new model must cost this many times less than the best other choice.
};

// Holds the result of select_model().
struct Selection {
  std::shared_ptr<const Model> winner;  // The new model, the incumbent or none.
  double ratio = 1;                     // The winner's coded bytes for each byte of text.
};

// Trains a model on most of the sample, and uses the rest to choose between the new model, the incumbent and no model.
// The incumbent is the model now in use, and may be null. A choice costs its model's memory plus the coded size of
// the volume of text. The function touches only its arguments, and so can run on any thread.
Selection select_model(Trainer train, const Sample& sample, Stakes stakes, std::shared_ptr<const Model> incumbent);

}  // namespace sardine
