#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/lanes.h"
#include "codec/grammar/padded.h"
#include "codec/model_memory.h"

namespace sardine::grammar {

// Describes the arrangement of one kind's values, and splits a value by it into fields and fixed text.
//
// A node stands for a field, which may be empty. An edge has the fixed text, or literal, that leads from one field to
// the next. A node with several edges is a branch, and a cycle is a loop. A field ends where one of its node's literals
// begins. If none does, the parse jumps: to the start of such a literal if the field surely ends there, and
// otherwise to the next stretch of text that matches some literal anywhere in the graph.
class Graph {
 public:
  using NodeId = uint16_t;
  static constexpr NodeId kStart = 0;
  // This node's field is unknown text, which follows a jump that matched only a part of a literal.
  static constexpr NodeId kLost = 1;
  // An edge to kEnd matches only at the end of the value.
  static constexpr NodeId kEnd = UINT16_MAX;
  static constexpr size_t kMaxNodes = 1024;
  static constexpr size_t kMaxEdges = 4096;
  static constexpr size_t kMaxLiteralBytes = UINT16_MAX;
  static constexpr uint32_t kVaries = UINT32_MAX;

  // These two describe a graph to be built.
  struct EdgePlan {
    bool operator==(const EdgePlan&) const = default;

    std::string literal;
    NodeId target;
  };
  struct NodePlan {
    std::vector<EdgePlan> edges;
    // This is the size that the field nearly always has, or kVaries. An edge with an empty literal, other than one to
    // kEnd, is taken only after a field of exactly this size.
    uint32_t usual_size = kVaries;
    // A literal is looked for only this far from the field's start.
    uint32_t max_size = 0;
    // This is set if the field never has the first byte of any of the node's literals, and so surely ends at one.
    bool is_delimited = false;
  };

  struct Edge {
    // Returns padded text, which is good for as long as the graph is.
    Bytes literal() const { return {text, size}; }

    const char* text;
    uint16_t size;
    NodeId target;
    uint32_t head_mask;  // This has a bit for each of the literal's first 16 bytes.
  };

  // Describes where a jump lands, which is `size` bytes from `offset` in the literal of `edge`.
  struct Jump {
    uint16_t edge = 0;
    uint16_t offset = 0;
    uint16_t size = 0;  // It is 0 if the value ends without another match.
    NodeId target = kEnd;
  };

  // Describes one field of a parsed value, and what follows it.
  struct Step {
    uint32_t begin;
    uint32_t end;
    NodeId node;
    // This is the index of the edge among the node's. If it equals their number, a jump follows instead.
    uint16_t choice;
  };

  // Holds the result of parsing one value.
  class Parse {
   public:
    std::span<const Step> steps() const {
      return {reinterpret_cast<const Step*>(steps_.view().data()), steps_.size() / sizeof(Step)};
    }
    // Returns a reader of the Jumps, in order.
    ByteReader jumps() const { return ByteReader(jumps_.view()); }

   private:
    friend class Graph;

    Scratch steps_;
    Scratch jumps_;
  };

  // The first two nodes are kStart and kLost.
  explicit Graph(std::span<const NodePlan> plans);
  Graph(Graph&&) = default;

  // Parses padded text, in time linear in its size. The last step leads to kEnd. `result` must be new.
  void parse(Bytes text, Parse& result) const;

  size_t node_count() const { return nodes_.size(); }
  std::span<const Edge> edges() const { return edges_; }
  std::span<const Edge> edges_of(NodeId node) const {
    return {edges_.data() + nodes_[node].first_edge, nodes_[node].edge_count};
  }

  size_t memory_bytes() const;

 private:
  static constexpr size_t kMaxStops = 4;

  struct Node {
    // Each of these has the first byte of one of the node's literals in every lane. There may be repeats, to fill the
    // array. If there are more than fit, `stop_count` says so, and every position is tried.
    std::array<uint32_t, kMaxStops> stops;
    uint16_t first_edge;
    uint16_t edge_count;
    uint32_t usual_size;
    uint32_t max_size;
    uint8_t stop_count;
    bool is_delimited;
    bool may_end;  // It has an edge to kEnd with an empty literal.
  };

  // Says that a few bytes of text are at `offset` in the literal of `edge`.
  struct Anchor {
    uint16_t edge = UINT16_MAX;
    uint16_t offset = 0;
  };

  class Parser;

  // This says where each literal is in `literals_`.
  using Offsets = std::map<Bytes, size_t>;

  void add_node(const NodePlan& plan, const Offsets& offsets);
  void index_literals();
  // Returns the index in `anchors_` for the text at this address.
  size_t anchor_slot(const char* text) const;

  ModelVector<Node> nodes_;
  ModelVector<Edge> edges_;  // A node's edges are together, with the longest literal first.
  ModelVector<char> literals_;
  ModelVector<Anchor> anchors_;
};

}  // namespace sardine::grammar
