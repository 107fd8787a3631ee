#pragma once

#include "codec/grammar/field.h"
#include "codec/model.h"

namespace sardine {

// Says whether a model may code free text as tokens, which is the slowest thing that it does.
enum class UseTokens : uint8_t { kNo, kYes };

// Codes a value as its path through a graph of fixed text, and the fields along that path. It codes any bytes, in time
// linear in their size, and text that it does not know takes about its own size.
class Grammar final : public TextModel {
 public:
  // Says what a grammar's fields make use of.
  struct Traits {
    bool repeats_key = false;
    bool repeats_sibling = false;
    bool has_tokens = false;
  };
  // Holds what was learned about one node of the graph.
  struct NodePlan {
    grammar::Field::Plan field;
    std::vector<uint32_t> edge_weights;  // The last is for a jump.
  };

  Grammar(grammar::Graph graph, std::vector<NodePlan> plans, Traits traits);

  bool encode(Bytes text, Bytes key, Buffer& out) const override;
  void decode(Bytes coded, Bytes key, Buffer& out) const override { decode_part(coded, key, {}, out); }
  void decode_part(Bytes coded, Bytes key, TextRange wanted, Buffer& out) const override;
  size_t text_size(Bytes coded, Bytes key) const override;
  void outline(Bytes text, Bytes key, Buffer& out) const override { outline({key, text}, out); }
  bool repeats_key() const override { return traits_.repeats_key; }
  bool compresses() const override { return traits_.has_tokens; }
  size_t memory_bytes() const override { return memory_bytes_; }

  const Traits& traits() const { return traits_; }
  void outline(const Example& value, Buffer& out) const;

  // These two code a value as a part of a larger code. The text must be padded.
  void write(Bytes text, const grammar::Outside& outside, grammar::CodeWriter& code) const;
  grammar::BitReader read(grammar::BitReader bits, grammar::ChoiceReader& choices, const grammar::Outside& outside,
                          Buffer& out, TextRange wanted = {}) const;

 private:
  struct Node {
    grammar::Field field;
    grammar::PrefixCode edge_code;
    std::span<const grammar::Graph::Edge> edges;
  };

  // Does what write() does. After each field, it calls `observe` with the coding that took the field and the fixed text
  // that follows.
  template <class Observer>
  void write(Bytes text, const grammar::Outside& outside, grammar::CodeWriter& code, Observer observe) const;
  template <bool HasSurprises>
  grammar::Cursor read_steps(grammar::Cursor at, grammar::Decoder& decoder) const;
  void write_jump(const grammar::Graph::Jump& jump, grammar::CodeWriter& code) const;
  grammar::Graph::Jump read_jump(grammar::BitReader& bits) const;
  // Returns the padded text that the jump lands on.
  Bytes text_of(const grammar::Graph::Jump& jump) const;
  unsigned edge_bits() const { return static_cast<unsigned>(std::bit_width(graph_.edges().size())); }

  grammar::Graph graph_;
  ModelVector<Node> nodes_;
  Traits traits_;
  size_t memory_bytes_;
};

}  // namespace sardine
