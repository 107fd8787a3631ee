#pragma once

#include "codec/grammar/graph.h"

namespace sardine::grammar {

// Adds an edge for each frequent path of several edges with no field between them, so that a value takes fewer steps.
// The texts must be padded.
void add_shortcuts(std::vector<Graph::NodePlan>& plans, std::span<const Bytes> texts);

}  // namespace sardine::grammar
