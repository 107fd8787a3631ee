#pragma once

#include "codec/learning/sample.h"
#include "codec/model.h"

namespace sardine {

// Holds the result of select_model().
struct Selection {
  std::shared_ptr<const Model> winner;  // The new model, the incumbent or none.
  double ratio = 1;                     // The winner's coded bytes for each byte of text.
};

// Trains a model on most of the sample, and uses the rest to choose between the new model, the incumbent and no model.
// The incumbent is the model now in use, and may be null. A choice costs its model's memory plus the coded size of
// `volume` bytes of text. The function touches only its arguments, and so can run on any thread.
Selection select_model(Trainer train, const Sample& sample, double volume, std::shared_ptr<const Model> incumbent);

}  // namespace sardine
