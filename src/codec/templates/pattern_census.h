#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"

namespace sardine {

inline constexpr size_t kMaxPatternWordBytes = 64;

// Appends the key with `*` in place of each variable part, such as a number or a UUID.
void write_key_outline(Bytes key, Buffer& outline);

// Keeps Totals for each pattern of keys, in bounded memory. A pattern is a key with `*` in place of its variable parts,
// such as numbers and UUIDs. A word between colons also becomes `*` if it turns out to be data: many words occur in its
// position, and it is rare among them. The Totals of such words are then merged with +=.
template <class Totals>
class PatternCensus {
 public:
  struct Line {
    std::string pattern;
    Totals* totals;
  };

  // Counts the key, and returns the Totals of its pattern. The reference is good until the next call of add() or
  // lines(). Pass a `count` of 0 for a key that has been counted before.
  Totals& add(Bytes key, size_t count = 1) {
    Scratch outline;
    write_key_outline(key, outline);
    Node* node = &root_;
    Bytes rest = outline.view();
    for (size_t words = 1, colon = 0; colon != Bytes::npos; ++words) {
      if (node->children.size() > node->prefixes + kMaxChildren) fold_rare_children(*node);
      node->keys += count;
      colon = words == kMaxWords ? Bytes::npos : rest.find(':');
      node = &child(*node, rest.substr(0, colon));
      rest = rest.substr(colon + 1);
    }
    node->keys += count;
    if (!node->ending_here) node->ending_here = std::make_unique<Totals>();
    return *node->ending_here;
  }

  // Returns every pattern with its Totals. The pointers are good until the next call of add() or lines().
  std::vector<Line> lines() {
    std::vector<Line> found;
    collect(root_, "", found);
    return found;
  }

 private:
  static constexpr size_t kMaxChildren = 64;
  static constexpr size_t kMaxPrefixes = 256;
  static constexpr size_t kMaxNodes = 4096;
  static constexpr size_t kMaxWords = 8;
  // Among many children, one with less than this share of the keys is data.
  static constexpr size_t kRareOneIn = 32;

  // A node stands for one word of a pattern. Its children are the words that come after the next colon.
  struct Node {
    // These are the Totals of the keys that end at this node, or null if none does.
    std::unique_ptr<Totals> ending_here;
    size_t keys = 0;      // The keys that end at this node or below it.
    size_t prefixes = 0;  // The children that were kept because they are prefixes.
    // While this is true, fold_rare_children() keeps the children that are prefixes.
    bool spares_prefixes = true;
    // This is true once the node has had so many children that the rare ones count as data.
    bool has_data_words = false;
    std::map<std::string, std::unique_ptr<Node>, std::less<>> children;
  };

  // Returns the child for this word, and makes it if it is new. A new word gets the child `*` instead if it is too long
  // or there are too many nodes.
  Node& child(Node& parent, Bytes word) {
    if (const auto known = parent.children.find(word); known != parent.children.end()) return *known->second;
    if (word != "*" && (word.size() > kMaxPatternWordBytes || node_count_ >= kMaxNodes)) return child(parent, "*");
    ++node_count_;
    return *parent.children.emplace(word, std::make_unique<Node>()).first->second;
  }

  // Merges the rare children into the child `*`. A word with `*` after it is a prefix, and is kept however few keys it
  // has. Once a node has kMaxPrefixes of them, its rare prefixes are merged too.
  void fold_rare_children(Node& parent) {
    parent.has_data_words = true;
    parent.spares_prefixes = parent.spares_prefixes && parent.prefixes < kMaxPrefixes;
    parent.prefixes = 0;
    Node& wildcard = child(parent, "*");
    std::erase_if(parent.children, [&](const auto& entry) {
      Node& node = *entry.second;
      const bool is_prefix = parent.spares_prefixes && node.children.contains("*");
      const bool rare = &node != &wildcard && !is_prefix && node.keys * kRareOneIn < parent.keys;
      parent.prefixes += is_prefix ? 1 : 0;
      if (rare) merge(wildcard, node);
      return rare;
    });
  }

  // Moves the counts and Totals of `from` and its descendants to `into`. The caller must then destroy `from`.
  void merge(Node& into, Node& from) {
    --node_count_;
    into.keys += from.keys;
    if (!into.ending_here) {
      into.ending_here = std::move(from.ending_here);
    } else if (from.ending_here) {
      *into.ending_here += *from.ending_here;
    }
    into.has_data_words = into.has_data_words || from.has_data_words;
    for (const auto& [word, node] : from.children) merge(child(into, word), *node);
  }

  // Appends a Line for each pattern below the node. `prefix` is the text of the pattern so far.
  void collect(Node& node, const std::string& prefix, std::vector<Line>& found) {
    if (node.has_data_words || node.children.size() > kMaxChildren) fold_rare_children(node);
    for (const auto& [word, below] : node.children) {
      if (below->ending_here) found.push_back({prefix + word, below->ending_here.get()});
      collect(*below, prefix + word + ":", found);
    }
  }

  Node root_;
  size_t node_count_ = 0;
};

}  // namespace sardine
