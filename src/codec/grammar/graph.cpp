#include "codec/grammar/graph.h"

#include <algorithm>
#include <optional>

namespace sardine::grammar {
namespace {

constexpr size_t kHeadBytes = sizeof(lanes::Bytes16);
// An anchor is found by the hash of this many bytes. There is one at every kAnchorStride bytes of a literal.
constexpr size_t kAnchorBytes = 6;
constexpr size_t kAnchorStride = 3;
// A jump takes about four bytes, so it must match more than that, and more still if it leaves the parse lost.
constexpr size_t kMinPartialJumpBytes = 10;
// A parse may examine this many bytes for each byte of text. After that, the rest of the text is one field.
constexpr size_t kWorkPerByte = 64;
constexpr size_t kWorkForAnyText = 1024;

}  // namespace

Graph::Graph(std::span<const NodePlan> plans) {
  nodes_.reserve(plans.size());
  Offsets offsets;
  std::string literals;
  size_t edge_count = 0;
  for (const NodePlan& plan : plans) {
    for (const EdgePlan& edge : plan.edges) {
      if (offsets.try_emplace(edge.literal, literals.size()).second) literals += edge.literal;
    }
    edge_count += plan.edges.size();
  }
  edges_.reserve(edge_count);
  literals_ = to_model_vector(literals.append(kPadding, '\0'));
  for (const NodePlan& plan : plans) add_node(plan, offsets);
  assert(nodes_.size() <= kMaxNodes && edges_.size() <= kMaxEdges);
  index_literals();
}

void Graph::add_node(const NodePlan& plan, const Offsets& offsets) {
  std::vector<std::pair<Bytes, NodeId>> sorted;
  sorted.reserve(plan.edges.size());
  for (const EdgePlan& edge : plan.edges) sorted.emplace_back(edge.literal, edge.target);
  std::ranges::sort(sorted, std::greater(),
                    [](const auto& edge) { return std::pair(edge.first.size(), edge.second == kEnd); });
  Node node = {.first_edge = static_cast<uint16_t>(edges_.size()),
               .edge_count = static_cast<uint16_t>(sorted.size()),
               .usual_size = plan.usual_size,
               .max_size = plan.max_size,
               .is_delimited = plan.is_delimited};
  std::string stops;
  for (const auto& [text, target] : sorted) {
    edges_.push_back({.text = literals_.data() + offsets.at(text),
                      .size = static_cast<uint16_t>(text.size()),
                      .target = target,
                      .head_mask = static_cast<uint32_t>(low_mask(std::min(text.size(), kHeadBytes)))});
    if (text.empty()) {
      node.may_end = node.may_end || target == kEnd;
    } else if (stops.find(text[0]) == Bytes::npos) {
      stops.push_back(text[0]);
    }
  }
  node.stop_count = static_cast<uint8_t>(std::min(stops.size(), kMaxStops + 1));
  for (size_t i = 0; i < kMaxStops && !stops.empty(); ++i)
    node.stops[i] = 0x01010101U * byte_at(stops, i % stops.size());
  nodes_.push_back(node);
}

size_t Graph::anchor_slot(const char* text) const {
  return hash_padded({text, kAnchorBytes}) >> (64 - std::countr_zero(anchors_.size()));
}

// Where anchors collide, those at either end of a literal win, and otherwise the earlier edge does.
void Graph::index_literals() {
  anchors_.resize(std::bit_ceil(literals_.size() / 2));
  for (const bool ends_only : {true, false}) {
    for (size_t index = 0; index < edges_.size(); ++index) {
      const Bytes text = edges_[index].literal();
      if (text.size() < kAnchorBytes) continue;
      const auto add_anchor = [&](size_t offset) {
        Anchor& anchor = anchors_[anchor_slot(&text[offset])];
        if (anchor.edge == Anchor().edge) anchor = {static_cast<uint16_t>(index), static_cast<uint16_t>(offset)};
      };
      add_anchor(0);
      add_anchor(text.size() - kAnchorBytes);
      for (size_t offset = 0; !ends_only && offset + kAnchorBytes <= text.size(); offset += kAnchorStride)
        add_anchor(offset);
    }
  }
}

// Parses one text.
class Graph::Parser {
 public:
  Parser(const Graph& graph, Bytes text)
      : graph_(graph), text_(text), work_left_(static_cast<int64_t>(kWorkPerByte * text.size() + kWorkForAnyText)) {}

  void run(Parse& result) {
    const Node* const nodes = graph_.nodes_.data();
    const Edge* const edges = graph_.edges_.data();
    const char* const first = text_.data();
    const char* const end = first + text_.size();
    const char* at = first;
    for (size_t id = kStart; id != kEnd;) {
      const Node& node = nodes[id];
      const std::span<const Edge> choices(edges + node.first_edge, node.edge_count);
      Step step = {
          .begin = static_cast<uint32_t>(at - first), .node = static_cast<NodeId>(id), .choice = node.edge_count};
      if (const Edge* edge = find_edge(node, choices, at, end)) [[likely]] {
        step.choice = static_cast<uint16_t>(edge - choices.data());
        step.end = static_cast<uint32_t>(at - first);
        at += edge->size;
        id = edge->target;
      } else {
        size_t position = step.begin;
        work_left_ -= std::min<int64_t>(end - at, node.max_size);
        Jump jump = find_departure(node, position);
        if (jump.size == 0) jump = find_jump(position);
        result.jumps_.append_fixed(jump);
        step.end = static_cast<uint32_t>(position);
        at = first + position + jump.size;
        id = jump.target;
      }
      new (result.steps_.extend(sizeof step)) Step(step);
    }
  }

 private:
  // Returns the edge whose literal is at `at`, or null. `may_be_empty` admits an empty literal that does not end the
  // text.
  [[gnu::always_inline]] const Edge* edge_at(std::span<const Edge> choices, const char* at, const char* end,
                                             bool may_be_empty) {
    const auto left = static_cast<size_t>(end - at);
    for (const Edge& edge : choices) {
      if ((differences(at, edge.text) & edge.head_mask) != 0) continue;
      if (edge.target == kEnd ? edge.size != left : edge.size > left || (edge.size == 0 && !may_be_empty)) continue;
      if (edge.size <= kHeadBytes || equal_padded(at + kHeadBytes, edge.text + kHeadBytes, edge.size - kHeadBytes))
        return &edge;
      work_left_ -= edge.size;
    }
    work_left_ -= std::ssize(choices) / 4;
    return nullptr;
  }

  // Returns a bit for each of the 16 bytes from `at` on at which one of the node's literals may start.
  static uint32_t stops_at(const Node& node, const char* at) {
    using Quads = uint32_t __attribute__((vector_size(16)));
    const auto is_stop = [&](size_t index) {
      return load<lanes::Bytes16>(at) == std::bit_cast<lanes::Bytes16>(Quads{} + node.stops[index]);
    };
    if (node.stop_count == 1) return lanes::to_bits(is_stop(0));
    return node.stop_count > kMaxStops ? 0xFFFF : lanes::to_bits(is_stop(0) | is_stop(1) | is_stop(2) | is_stop(3));
  }

  // Returns the edge that ends the field which starts at `at`, and moves `at` to the field's end. Returns null if there
  // is none.
  [[gnu::always_inline]] const Edge* find_edge(const Node& node, std::span<const Edge> choices, const char*& at,
                                               const char* end) {
    const auto left = static_cast<size_t>(end - at);
    if (node.usual_size <= left) {
      if (const Edge* edge = edge_at(choices, at + node.usual_size, end, node.usual_size > 0)) {
        at += node.usual_size;
        return edge;
      }
    }
    const char* const limit = node.stop_count == 0 ? at : at + std::min<size_t>(left, node.max_size);
    for (const char* window = at; window < limit; window += kHeadBytes) {
      for (uint32_t stops = stops_at(node, window); stops != 0; stops &= stops - 1) {
        const char* const position = window + std::countr_zero(stops);
        if (position >= limit) break;
        if (const Edge* edge = edge_at(choices, position, end, false)) {
          at = position;
          return edge;
        }
        if (node.is_delimited || work_left_ < 0) return nullptr;
      }
    }
    if (!node.may_end || left > node.max_size) return nullptr;
    at = end;
    return &*std::ranges::find_if(choices, [](const Edge& edge) { return edge.size == 0 && edge.target == kEnd; });
  }

  // Looks for the sure end of a field that starts at `at`, where the text departs from one of the node's literals after
  // matching some of it, as it does before a new member. Returns a jump to that match, and moves `at` to it, if it can.
  Jump find_departure(const Node& node, size_t& at) {
    const std::span<const Edge> choices(graph_.edges_.data() + node.first_edge, node.edge_count);
    const auto is_stop = [&](char c) {
      return std::ranges::any_of(choices, [&](const Edge& edge) { return edge.literal().starts_with(c); });
    };
    size_t end = at + node.usual_size;
    if (node.is_delimited) {
      const Bytes field = text_.substr(at, node.max_size);
      end = at + static_cast<size_t>(std::ranges::find_if(field, is_stop) - field.begin());
      work_left_ -= static_cast<int64_t>((end - at) * choices.size() / 4);
    }
    Jump best;
    for (size_t choice = 0; choice < choices.size() && end < text_.size() && work_left_ >= 0; ++choice) {
      const Bytes literal = choices[choice].literal();
      const auto size = static_cast<uint16_t>(std::ranges::mismatch(literal, text_.substr(end)).in1 - literal.begin());
      work_left_ -= size;
      if (size > best.size)
        best = {.edge = static_cast<uint16_t>(node.first_edge + choice), .size = size, .target = kLost};
    }
    if (best.size > 0) at = end;
    return best;
  }

  // Returns the first jump from `at` on, and moves `at` to where it starts.
  Jump find_jump(size_t& at) {
    for (size_t position = at; position + kAnchorBytes <= text_.size() && work_left_ >= 0; ++position) {
      const Anchor anchor = graph_.anchors_[graph_.anchor_slot(&text_[position])];
      if (anchor.edge == Anchor().edge) continue;
      const Edge& edge = graph_.edges_[anchor.edge];
      const Bytes known = edge.literal();
      if (!equal_padded(&text_[position], &known[anchor.offset], kAnchorBytes)) continue;

      const Bytes ahead = known.substr(anchor.offset);
      const auto after = static_cast<size_t>(std::ranges::mismatch(ahead, text_.substr(position)).in1 - ahead.begin());
      size_t before = 0;
      while (before < std::min<size_t>(anchor.offset, position - at) &&
             known[anchor.offset - before - 1] == text_[position - before - 1]) {
        ++before;
      }
      const bool is_complete = after == ahead.size() && (edge.target != kEnd || position + after == text_.size());
      if (!is_complete && before + after < kMinPartialJumpBytes) continue;
      at = position - before;
      return {.edge = anchor.edge,
              .offset = static_cast<uint16_t>(anchor.offset - before),
              .size = static_cast<uint16_t>(before + after),
              .target = is_complete ? edge.target : kLost};
    }
    at = text_.size();
    return {};
  }

  const Graph& graph_;
  Bytes text_;
  int64_t work_left_;
};

void Graph::parse(Bytes text, Parse& result) const { Parser(*this, text).run(result); }

size_t Graph::memory_bytes() const {
  return nodes_.size() * sizeof(Node) + edges_.size() * sizeof(Edge) + literals_.size() +
         anchors_.size() * sizeof(Anchor);
}

}  // namespace sardine::grammar
