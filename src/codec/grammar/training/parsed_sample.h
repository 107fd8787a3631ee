#pragma once

#include "codec/grammar/graph.h"
#include "codec/model.h"

namespace sardine::grammar {

// Represents one field of one example. Its text is padded and not empty.
struct Occurrence {
  Bytes text;
  uint32_t example;
  uint32_t step;  // Among the example's.
};
using Occurrences = std::vector<Occurrence>;

// Returns at most `most` of the items, spread evenly.
template <class T>
std::vector<T> spread(std::span<const T> items, size_t most) {
  std::vector<T> picked;
  const size_t count = std::min(items.size(), most);
  picked.reserve(count);
  for (size_t i = 0; i < count; ++i) picked.push_back(items[i * items.size() / count]);
  return picked;
}
template <class T>
std::vector<T> spread(const std::vector<T>& items, size_t most) {
  return spread(std::span<const T>(items), most);
}

// Returns the examples in a fixed random order, so that the first few of them are a fair sample too.
std::vector<Example> shuffled(std::vector<Example> examples);

// Holds a sample as a graph splits it, which is what fields are trained on.
class ParsedSample {
 public:
  // Holds what was seen at one node.
  struct Node {
    Occurrences values;
    uint32_t empty_count = 0;
    std::vector<uint32_t> edge_counts;  // The last is for jumps.
  };

  // The examples' keys and siblings must outlive this object.
  ParsedSample(const Graph& graph, std::vector<Example> examples);

  // Returns how many of the examples it took, which is all of them unless they have very many fields.
  size_t size() const { return examples_.size(); }
  const Example& example(size_t index) const { return examples_[index]; }
  std::span<const Graph::Step> steps(size_t example) const {
    return std::span(steps_).subspan(first_steps_[example], first_steps_[example + 1] - first_steps_[example]);
  }
  Bytes text_of(size_t example, const Graph::Step& step) const {
    return {examples_[example].text.data() + step.begin, step.end - step.begin};
  }
  std::span<Node> nodes() { return nodes_; }

 private:
  Buffer text_;
  std::vector<Example> examples_;
  std::vector<Graph::Step> steps_;
  std::vector<uint32_t> first_steps_ = {0};
  std::vector<Node> nodes_;
};

}  // namespace sardine::grammar
