#include "codec/grammar/training/parsed_sample.h"

#include "base/random.h"

namespace sardine::grammar {

std::vector<Example> shuffled(std::vector<Example> examples) {
  Random random(1);
  for (size_t left = examples.size(); left > 1; --left) std::swap(examples[left - 1], examples[random.below(left)]);
  return examples;
}

ParsedSample::ParsedSample(const Graph& graph, std::vector<Example> examples)
    : examples_(shuffled(std::move(examples))), nodes_(graph.node_count()) {
  // Text that is all tiny fields would otherwise take dozens of times its size.
  constexpr size_t kBytesPerStep = 16;
  constexpr size_t kStepsForAnySample = 2000;
  const size_t bytes = text_bytes(examples_);
  const size_t max_steps = bytes / kBytesPerStep + 2 * examples_.size() + kStepsForAnySample;
  text_.room(bytes + kPadding);
  steps_.reserve(max_steps);
  for (Example& example : examples_) {
    example.text = pad(example.text, text_);
    text_.truncate(text_.size() - kPadding);
    Graph::Parse parse;
    graph.parse(example.text, parse);
    if (!steps_.empty() && steps_.size() + parse.steps().size() > max_steps) break;
    steps_.insert(steps_.end(), parse.steps().begin(), parse.steps().end());
    first_steps_.push_back(static_cast<uint32_t>(steps_.size()));
  }
  examples_.resize(first_steps_.size() - 1);

  std::vector<size_t> value_counts(nodes_.size());
  for (const Graph::Step& step : steps_) value_counts[step.node] += step.begin == step.end ? 0 : 1;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    nodes_[node].edge_counts.resize(graph.edges_of(static_cast<Graph::NodeId>(node)).size() + 1);
    nodes_[node].values.reserve(value_counts[node]);
  }
  for (uint32_t example = 0; example < size(); ++example) {
    uint32_t index = 0;
    for (const Graph::Step& step : steps(example)) {
      Node& node = nodes_[step.node];
      ++node.edge_counts[step.choice];
      if (step.begin == step.end) {
        ++node.empty_count;
      } else {
        node.values.push_back({text_of(example, step), example, index});
      }
      ++index;
    }
  }
}

}  // namespace sardine::grammar
