// The landmarks give the graph its outline, with a node for each state. The gaps that follow a state are then divided
// again and again by what they have in common, until only fields are left.
#include "codec/grammar/training/graph_trainer.h"

#include <algorithm>
#include <numeric>

#include "codec/grammar/alphabet.h"
#include "codec/grammar/training/gaps.h"
#include "codec/grammar/training/landmarks.h"
#include "codec/grammar/training/parsed_sample.h"
#include "codec/grammar/training/shortcuts.h"

namespace sardine::grammar {
namespace {

using NodeId = Graph::NodeId;

// A format shows itself in this much text.
constexpr size_t kMaxSampleBytes = size_t{320} * 1024;
constexpr size_t kMaxFormatExamples = 2000;
// A landmark must be in this share of the examples, and save the memory of its nodes in the whole data.
constexpr size_t kRarestLandmarkOneIn = 250;
constexpr size_t kMinLandmarkExamples = 3;
constexpr double kMinLandmarkUses = 100;

constexpr size_t kMaxStates = 500;
// Most of these go when chains of literals are joined.
constexpr size_t kMaxDraftNodes = Graph::kMaxNodes;
constexpr size_t kMaxEdgesOfNode = 64;
constexpr int kMaxDepth = 48;
// A field may be this much longer than twice the longest that was seen, before its end is no longer looked for.
constexpr uint32_t kSizeMargin = 64;

class Builder {
 public:
  Builder(const MarkedSample& sample, size_t nodes) : sample_(sample), nodes_(nodes) {}

  // Gives the node the edges, and adds the further nodes, that the gaps call for.
  void divide(NodeId node, Gaps gaps, int depth = 0) {
    take_fixed_gaps(node, gaps);
    const bool may_divide = depth < kMaxDepth;
    while (!gaps.empty() && may_divide && has_room()) {
      const Bytes prefix = GapReader(sample_, gaps).prefix();
      if (prefix.empty()) break;
      branch(node, gaps, prefix, depth);
    }
    if (gaps.empty()) return;
    move_suffixes_to_exits(gaps);
    const GapReader reader(sample_, gaps);
    if (!may_divide || !has_room() || gaps.size() < GapReader::kEnough || reader.is_enum())
      return make_field(node, gaps);
    if (reader.starts_with_length()) return cut_at_place(node, std::move(gaps), 1, {}, depth);
    if (const std::optional<char> tag = reader.tag()) {
      branch(node, gaps, {&*tag, 1}, depth);
      return divide(node, std::move(gaps), depth + 1);
    }
    if (const auto place = reader.fixed_place())
      return cut_at_place(node, std::move(gaps), place->first, {&place->second, 1}, depth);
    if (const auto separator = reader.separator()) return cut_at_separator(node, gaps, *separator, depth);
    make_field(node, gaps);
  }

  std::vector<Graph::NodePlan> finish() {
    join_literals();
    // The nodes that can still be reached are numbered in the order that they are found.
    std::vector<NodeId> order = {Graph::kStart, Graph::kLost};
    std::vector<NodeId> new_ids(nodes_.size(), Graph::kEnd);
    new_ids[Graph::kStart] = Graph::kStart;
    std::vector<Graph::NodePlan> plans;
    const size_t most_edges = edge_limit();
    while (plans.size() < order.size()) {
      Node& node = nodes_[order[plans.size()]];
      Graph::NodePlan plan = {.usual_size = node.usual_size, .max_size = 2 * node.longest + kSizeMargin};
      plan.is_delimited = !node.edges.empty();
      std::ranges::sort(node.edges, std::greater(), &Edge::count);
      node.edges.resize(std::min(node.edges.size(), most_edges));
      for (auto& [edge, count] : node.edges) {
        if (edge.target != Graph::kEnd && new_ids[edge.target] == Graph::kEnd) {
          new_ids[edge.target] = static_cast<NodeId>(order.size());
          order.push_back(edge.target);
        }
        if (!edge.literal.empty() && node.bytes_seen[byte_at(edge.literal, 0)]) plan.is_delimited = false;
        plan.edges.push_back(
            {std::move(edge.literal), edge.target == Graph::kEnd ? Graph::kEnd : new_ids[edge.target]});
      }
      plans.push_back(std::move(plan));
    }
    return plans;
  }

 private:
  struct Edge {
    Graph::EdgePlan plan;
    size_t count = 0;
  };
  struct Node {
    std::vector<Edge> edges;
    uint32_t usual_size = Graph::kVaries;
    uint32_t longest = 0;  // The size of the longest field.
    ByteSet bytes_seen;    // In its fields. It has every byte if they were too few to tell.
  };

  bool has_room() const { return nodes_.size() < kMaxDraftNodes; }
  NodeId add_node() {
    nodes_.emplace_back();
    return static_cast<NodeId>(nodes_.size() - 1);
  }
  void add_edge(NodeId node, Bytes literal, NodeId target, size_t count) {
    if (literal.size() > Graph::kMaxLiteralBytes) return;
    std::vector<Edge>& edges = nodes_[node].edges;
    const auto known = std::ranges::find_if(
        edges, [&](const Edge& edge) { return edge.plan.target == target && edge.plan.literal == literal; });
    if (known != edges.end()) {
      known->count += count;
    } else {
      edges.push_back({{std::string(literal), target}, count});
    }
  }

  // Calls `visit` with each group of gaps that have the same exit.
  template <class Visitor>
  static void for_each_exit(Gaps& gaps, Visitor visit) {
    const auto exit_of = [](const Gap& gap) { return std::pair(gap.target, gap.exit()); };
    if (!std::ranges::is_sorted(gaps, {}, exit_of)) std::ranges::sort(gaps, {}, exit_of);
    for (auto first = gaps.begin(); first != gaps.end();) {
      const auto last = std::ranges::upper_bound(first, gaps.end(), exit_of(*first), {}, exit_of);
      visit(std::span(first, last));
      first = last;
    }
  }

  // Makes an edge of each gap that is nearly always the same before its exit, and removes those gaps.
  void take_fixed_gaps(NodeId node, Gaps& gaps) {
    Gaps others;
    for_each_exit(gaps, [&](std::span<Gap> group) {
      const std::optional<Bytes> text = GapReader(sample_, group).whole();
      const size_t others_before = others.size();
      std::ranges::copy_if(group, std::back_inserter(others), [&](const Gap& gap) { return gap.text != text; });
      if (text) {
        add_edge(node, {text->data(), text->size() + group[0].exit_size}, group[0].target,
                 group.size() - (others.size() - others_before));
      }
    });
    gaps = std::move(others);
  }

  // Makes an edge of the prefix, which leads to the rest of the gaps that start with it, and removes those gaps.
  void branch(NodeId node, Gaps& gaps, Bytes prefix, int depth) {
    Gaps rests;
    std::erase_if(gaps, [&](const Gap& gap) {
      const bool is_taken = gap.text.starts_with(prefix);
      if (is_taken) rests.push_back({gap.text.substr(prefix.size()), gap.exit_size, gap.target});
      return is_taken;
    });
    const NodeId next = add_node();
    add_edge(node, prefix, next, rests.size());
    divide(next, std::move(rests), depth + 1);
  }

  void move_suffixes_to_exits(Gaps& gaps) const {
    for_each_exit(gaps, [&](std::span<Gap> group) {
      // The few gaps that lack the longest suffix may have a shorter one in common.
      for (int attempt = 0; attempt < 2 && !group.empty(); ++attempt) {
        const Bytes suffix = GapReader(sample_, group).suffix();
        const auto having = std::ranges::partition(group, [&](const Gap& gap) { return !gap.text.ends_with(suffix); });
        for (Gap& gap : having) {
          gap.text.remove_suffix(suffix.size());
          gap.exit_size += static_cast<uint32_t>(suffix.size());
        }
        group = group.first(group.size() - having.size());
      }
    });
  }

  // Makes the node a field of this size, followed by the literal.
  void cut_at_place(NodeId node, Gaps gaps, size_t size, Bytes literal, int depth) {
    Gaps rests;
    std::erase_if(gaps, [&](const Gap& gap) {
      const bool is_taken = gap.text.size() >= size && gap.text.substr(size).starts_with(literal);
      if (is_taken) rests.push_back({gap.text.substr(size + literal.size()), gap.exit_size, gap.target});
      return is_taken;
    });
    make_field(node, gaps);
    const NodeId next = add_node();
    add_edge(node, literal, next, rests.size());
    nodes_[node].usual_size = static_cast<uint32_t>(size);
    nodes_[node].bytes_seen.set();
    nodes_[node].longest = std::max(nodes_[node].longest, static_cast<uint32_t>(size));
    divide(next, std::move(rests), depth + 1);
  }

  void cut_at_separator(NodeId node, const Gaps& gaps, GapReader::Separator separator, int depth) {
    const NodeId next = separator.is_loop ? node : add_node();
    Gaps parts;
    Gaps rests;
    for (Gap gap : gaps) {
      size_t at = GapReader::find_separator(sample_, gap.text, separator.byte);
      const bool has_rest = at != Bytes::npos && !separator.is_loop;
      while (at != Bytes::npos) {
        parts.push_back({gap.text.substr(0, at), 1, next});
        gap.text.remove_prefix(at + 1);
        at = separator.is_loop ? GapReader::find_separator(sample_, gap.text, separator.byte) : Bytes::npos;
      }
      (has_rest ? rests : parts).push_back(gap);
    }
    divide(node, std::move(parts), depth + 1);
    if (!separator.is_loop) divide(next, std::move(rests), depth + 1);
  }

  void make_field(NodeId node, Gaps& gaps) {
    if (gaps.empty()) return;
    // An edge that is there already has no field before it, and must be tried first.
    if (nodes_[node].edges.empty()) nodes_[node].usual_size = GapReader(sample_, gaps).usual_size();
    for (const Gap& gap : gaps)
      nodes_[node].longest = std::max(nodes_[node].longest, static_cast<uint32_t>(gap.text.size()));
    for (const Gap& gap : gaps) {
      for (const char byte : gap.text) nodes_[node].bytes_seen.set(static_cast<uint8_t>(byte));
    }
    constexpr size_t kGapsToTell = 50;
    if (gaps.size() < kGapsToTell && nodes_[node].longest > 0) nodes_[node].bytes_seen.set();
    for_each_exit(gaps, [&](std::span<Gap> group) { add_edge(node, group[0].exit(), group[0].target, group.size()); });
  }

  // Makes each edge go past the nodes that have no field and no choice.
  void join_literals() {
    // A literal that several edges would each get a copy of must be short.
    constexpr size_t kMaxCopiedBytes = 512;
    std::vector<size_t> edges_into(nodes_.size());
    for (const Node& node : nodes_) {
      for (const Edge& edge : node.edges) {
        if (edge.plan.target != Graph::kEnd) ++edges_into[edge.plan.target];
      }
    }
    const std::vector<Node> before = nodes_;
    for (Node& node : nodes_) {
      for (auto& [edge, count] : node.edges) {
        for (size_t copies = 0; edge.target != Graph::kEnd;) {
          const Node& next = before[edge.target];
          if (next.longest > 0 || next.edges.size() != 1) break;
          const Graph::EdgePlan& onward = next.edges[0].plan;
          copies += edges_into[edge.target] - 1;
          if (copies * (onward.literal.size() + 1) > kMaxCopiedBytes ||
              edge.literal.size() + onward.literal.size() > Graph::kMaxLiteralBytes)
            break;
          edge.literal += onward.literal;
          edge.target = onward.target;
        }
      }
    }
  }

  // Returns the most edges that a node may keep, so that the graph has no more than it can hold.
  size_t edge_limit() const {
    size_t limit = kMaxEdgesOfNode;
    const auto total = [&] {
      size_t sum = 0;
      for (const Node& node : nodes_) sum += std::min(node.edges.size(), limit);
      return sum;
    };
    while (total() > Graph::kMaxEdges) --limit;
    return limit;
  }

  const MarkedSample& sample_;
  std::vector<Node> nodes_;
};

NodeId node_of_state(size_t state) { return static_cast<NodeId>(state == 0 ? Graph::kStart : Graph::kLost + state); }

}  // namespace

Graph train_graph(std::span<const Example> examples, double scale) {
  const size_t fitting = examples.size() * kMaxSampleBytes / (text_bytes(examples) + 1) + 1;
  const MarkedSample sample(shuffled(spread(examples, std::min(fitting, kMaxFormatExamples))));
  const size_t count = sample.texts().size();
  const auto worth_memory =
      static_cast<size_t>(kMinLandmarkUses / scale * static_cast<double>(count) / static_cast<double>(examples.size()));
  const size_t min_count =
      std::max({kMinLandmarkExamples, count / kRarestLandmarkOneIn, std::min(worth_memory, count / 3)});
  const Landmarks landmarks = find_landmarks(sample, min_count, kMaxStates);

  std::vector<Gaps> gaps_after(landmarks.state_count);
  for (size_t example = 0; example < landmarks.by_example.size(); ++example) {
    const Bytes text = sample.texts()[example];
    const char* start = text.data();
    size_t state = 0;
    for (const auto& [word, next_state] : landmarks.by_example[example]) {
      gaps_after[state].push_back(
          {Bytes(start, word.data()), static_cast<uint32_t>(word.size()), node_of_state(next_state)});
      start = word.data() + word.size();
      state = next_state;
    }
    gaps_after[state].push_back({Bytes(start, text.data() + text.size()), 0, Graph::kEnd});
  }

  // The busiest states go first, while there is room for their nodes.
  std::vector<size_t> states(gaps_after.size());
  std::iota(states.begin(), states.end(), 0);
  std::ranges::sort(states, std::greater(), [&](size_t state) { return gaps_after[state].size(); });
  Builder builder(sample, landmarks.state_count + 1);
  for (const size_t state : states) builder.divide(node_of_state(state), std::move(gaps_after[state]));
  std::vector<Graph::NodePlan> plans = builder.finish();
  add_shortcuts(plans, sample.texts());
  return Graph(plans);
}

}  // namespace sardine::grammar
