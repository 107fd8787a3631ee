#include "commands/pattern_census.h"

#include <algorithm>

#include "codec/skeleton.h"
#include "codec/template.h"

namespace sardine {
namespace {

constexpr size_t kMaxChildren = 64;
constexpr size_t kMaxNodes = 4096;
constexpr size_t kMaxWords = 8;
constexpr size_t kMaxWordBytes = 64;
// Among many children, one with less than this share of the keys is data.
constexpr size_t kRareOneIn = 32;

// A key with no skeleton is binary, or very long. Only its first word is kept, if that is text.
void write_outline(Bytes key, Buffer& outline) {
  Scratch skeleton;
  if (infer_skeleton(key, skeleton)) {
    Template(skeleton.view()).print_outline(outline);
    return;
  }
  if (const size_t colon = key.substr(0, kMaxWordBytes).find(':'); colon != Bytes::npos) {
    write_outline(key.substr(0, colon), outline);
    outline.append(":");
  }
  outline.append("*");
}

}  // namespace

PatternCensus::Totals& PatternCensus::Totals::operator+=(const Totals& other) {
  keys += other.keys;
  keys_with_deadline += other.keys_with_deadline;
  stored_bytes += other.stored_bytes;
  logical_bytes += other.logical_bytes;
  return *this;
}

void PatternCensus::add(Bytes key, const Totals& totals) {
  Scratch outline;
  write_outline(key, outline);
  Node* node = &root_;
  Bytes rest = outline.view();
  for (size_t words = 1, colon = 0; colon != Bytes::npos; ++words, rest = rest.substr(colon + 1)) {
    if (node->children.size() > kMaxChildren) fold_rare_children(*node);
    ++node->keys;
    colon = words == kMaxWords ? Bytes::npos : rest.find(':');
    node = &child(*node, rest.substr(0, colon));
  }
  ++node->keys;
  node->ending_here += totals;
}

PatternCensus::Node& PatternCensus::child(Node& parent, Bytes word) {
  if (const auto known = parent.children.find(word); known != parent.children.end()) return *known->second;
  if (word != "*" && (word.size() > kMaxWordBytes || node_count_ >= kMaxNodes)) return child(parent, "*");
  ++node_count_;
  return *parent.children.emplace(word, std::make_unique<Node>()).first->second;
}

void PatternCensus::fold_rare_children(Node& parent) {
  parent.has_data_words = true;
  Node& wildcard = child(parent, "*");
  std::erase_if(parent.children, [&](const auto& entry) {
    Node& node = *entry.second;
    const bool rare = &node != &wildcard && node.keys * kRareOneIn < parent.keys;
    if (rare) merge(wildcard, node);
    return rare;
  });
}

// `from` is to be dropped.
void PatternCensus::merge(Node& into, Node& from) {
  --node_count_;
  into.keys += from.keys;
  into.ending_here += from.ending_here;
  into.has_data_words = into.has_data_words || from.has_data_words;
  for (const auto& [word, node] : from.children) merge(child(into, word), *node);
}

void PatternCensus::collect(Node& node, const std::string& prefix, std::vector<Line>& lines) {
  if (node.has_data_words || node.children.size() > kMaxChildren) fold_rare_children(node);
  for (const auto& [word, below] : node.children) {
    if (below->ending_here.keys > 0) lines.push_back({prefix + word, below->ending_here});
    collect(*below, prefix + word + ":", lines);
  }
}

std::vector<PatternCensus::Line> PatternCensus::largest(size_t count) {
  std::vector<Line> lines;
  collect(root_, "", lines);
  const auto end = lines.begin() + static_cast<ptrdiff_t>(std::min(count, lines.size()));
  std::ranges::partial_sort(lines, end, std::greater(), [](const Line& line) { return line.totals.stored_bytes; });
  lines.erase(end, lines.end());
  return lines;
}

}  // namespace sardine
