#pragma once

#include "codec/grammar/graph.h"
#include "codec/model.h"

namespace sardine::grammar {

// Learns the fixed text, branches and loops of the examples, of which there must be one at least. Each represents
// `scale` similar values of the whole data.
Graph train_graph(std::span<const Example> examples, double scale);

}  // namespace sardine::grammar
