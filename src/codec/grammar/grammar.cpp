// For each step of a value's parse, its code has the field, and then the choice of an edge or of a jump:
//
//   jump:  0                                                      the value ends here
//          1, edge, gamma bytes skipped at the literal's start, gamma bytes left at its end, 1 if the parse is lost
#include "codec/grammar/grammar.h"

#include <fmt/core.h>

namespace sardine {
namespace {

// A long code is followed by the size of its text, which would be slow to find by decoding.
constexpr size_t kMinLongCodeBytes = 256;
using StatedSize = uint16_t;
constexpr size_t kUnstatedSize = UINT16_MAX;

}  // namespace

using grammar::BitReader;
using grammar::CodeWriter;
using grammar::Graph;

Grammar::Grammar(Graph graph, std::vector<NodePlan> plans, Traits traits) : graph_(std::move(graph)), traits_(traits) {
  nodes_.reserve(plans.size());
  for (NodePlan& plan : plans) {
    nodes_.push_back({grammar::Field(std::move(plan.field)), grammar::code_for_choices(std::move(plan.edge_weights)),
                      graph_.edges_of(static_cast<Graph::NodeId>(nodes_.size()))});
  }
  // This stands for the overhead on a node's several small allocations.
  constexpr size_t kOverheadPerNode = 80;
  memory_bytes_ = sizeof *this + graph_.memory_bytes() + nodes_.size() * (sizeof(Node) + kOverheadPerNode);
  for (const Node& node : nodes_) memory_bytes_ += node.field.memory_bytes() + node.edge_code.memory_bytes();
}

template <class Observer>
void Grammar::write(Bytes text, const grammar::Outside& outside, CodeWriter& code, Observer observe) const {
  Graph::Parse parse;
  graph_.parse(text, parse);
  const std::span<const Graph::Step> steps = parse.steps();
  ByteReader jumps = parse.jumps();
  grammar::Encoder encoder = {.code = code, .value = text, .steps = steps, .sources = grammar::Sources(outside)};
  const Node* const nodes = nodes_.data();
  for (const Graph::Step& step : steps) {
    const Node& node = nodes[step.node];
    encoder.step = &step;
    const grammar::Coding* coding = node.field.encode({text.data() + step.begin, step.end - step.begin}, encoder);
    if (node.field.source() != grammar::Sources::kNone)
      encoder.sources.note(node.field.source(), step.begin, step.end - step.begin);
    code.choose(node.edge_code, step.choice);
    if (step.choice < node.edges.size()) {
      observe(coding, node.edges[step.choice].literal());
    } else {
      const auto jump = jumps.fixed<Graph::Jump>();
      write_jump(jump, code);
      observe(coding, text_of(jump));
    }
  }
}

void Grammar::write(Bytes text, const grammar::Outside& outside, CodeWriter& code) const {
  write(text, outside, code, [](const grammar::Coding*, Bytes) {});
}

template <bool HasSurprises>
grammar::Cursor Grammar::read_steps(grammar::Cursor at, grammar::Decoder& decoder) const {
  const Node* const nodes = nodes_.data();
  for (size_t id = Graph::kStart; id != Graph::kEnd;) {
    const Node& node = nodes[id];
    if (const uint8_t source = node.field.source(); source == grammar::Sources::kNone) {
      at = HasSurprises ? node.field.decode_any(at, decoder) : node.field.decode_expected(at, decoder);
    } else {
      const size_t begin = decoder.offset_of(at.to);
      at = HasSurprises ? node.field.decode_any(at, decoder) : node.field.decode_expected(at, decoder);
      decoder.sources.note(source, begin, decoder.offset_of(at.to) - begin);
    }
    decoder.end_field(at.to);

    const size_t choice = HasSurprises ? decoder.choices.choose(node.edge_code, at.bits) : node.edge_code.read(at.bits);
    Bytes literal;
    if (choice < node.edges.size()) [[likely]] {
      literal = node.edges[choice].literal();
      id = node.edges[choice].target;
    } else {
      BitReader bits = at.bits;
      const Graph::Jump jump = read_jump(bits);
      at.bits = bits;
      literal = text_of(jump);
      id = jump.target;
    }
    at.to = grammar::copy_padded(decoder.reserve(at.to, literal.size()), literal);
  }
  return at;
}

BitReader Grammar::read(BitReader bits, grammar::ChoiceReader& choices, const grammar::Outside& outside, Buffer& out,
                        TextRange wanted) const {
  grammar::Decoder decoder(choices, outside, wanted, out);
  const grammar::Cursor start = {bits, decoder.start()};
  const grammar::Cursor end =
      choices.has_surprises() ? read_steps<true>(start, decoder) : read_steps<false>(start, decoder);
  decoder.finish(end.to);
  return end.bits;
}

void Grammar::write_jump(const Graph::Jump& jump, CodeWriter& code) const {
  code.put(jump.size > 0 ? 1 : 0, 1);
  if (jump.size == 0) return;
  code.put(jump.edge, edge_bits());
  code.put_gamma(jump.offset);
  code.put_gamma(graph_.edges()[jump.edge].size - jump.offset - jump.size);
  code.put(jump.target == Graph::kLost ? 1 : 0, 1);
}

Graph::Jump Grammar::read_jump(BitReader& bits) const {
  Graph::Jump jump;
  if (bits.get(1) == 0) return jump;
  jump.edge = static_cast<uint16_t>(bits.get(edge_bits()));
  const Graph::Edge& edge = graph_.edges()[jump.edge];
  jump.offset = static_cast<uint16_t>(bits.get_gamma());
  jump.size = static_cast<uint16_t>(edge.size - jump.offset - bits.get_gamma());
  jump.target = bits.get(1) == 1 ? Graph::kLost : edge.target;
  return jump;
}

Bytes Grammar::text_of(const Graph::Jump& jump) const {
  static constexpr std::array<char, grammar::kPadding> kNothing{};
  return {jump.size == 0 ? kNothing.data() : graph_.edges()[jump.edge].text + jump.offset, jump.size};
}

bool Grammar::encode(Bytes text, Bytes key, Buffer& out) const {
  CodeWriter code;
  Scratch space;
  write(grammar::pad(text, space), {key}, code);
  const Bytes coded = code.finish();
  const bool is_long = coded.size() >= kMinLongCodeBytes;
  if (coded.size() + (is_long ? sizeof(StatedSize) : 0) >= text.size()) return false;
  out.append(coded);
  if (is_long) out.append_fixed(static_cast<StatedSize>(std::min(text.size(), kUnstatedSize)));
  return true;
}

void Grammar::decode_part(Bytes coded, Bytes key, TextRange wanted, Buffer& out) const {
  if (coded.size() >= kMinLongCodeBytes) coded.remove_suffix(sizeof(StatedSize));
  Scratch space;
  BitReader bits(grammar::pad(coded, space).data(), 0);
  grammar::ChoiceReader choices(bits);
  read(bits, choices, {key}, out, wanted);
}

size_t Grammar::text_size(Bytes coded, Bytes key) const {
  if (coded.size() >= kMinLongCodeBytes) {
    if (const size_t stated = load<StatedSize>(coded.end() - sizeof(StatedSize)); stated != kUnstatedSize)
      return stated;
  }
  Scratch text;
  decode(coded, key, text);
  return text.size();
}

void Grammar::outline(const Example& value, Buffer& out) const {
  CodeWriter code;
  size_t bits_before = code.bit_count();
  Scratch space;
  write(grammar::pad(value.text, space), {value.key, value.sibling}, code,
        [&](const grammar::Coding* coding, Bytes literal) {
          if (coding != nullptr) out.append(fmt::format("<{} {}b>", coding->name(), code.bit_count() - bits_before));
          bits_before = code.bit_count();
          out.append(literal);
        });
}

}  // namespace sardine
