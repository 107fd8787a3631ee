#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine {

// Adds keys up by pattern, in bounded memory. Ids become `*`, and so do the words between colons that turn out to be
// data: those that are many and each rare.
class PatternCensus {
 public:
  struct Totals {
    Totals& operator+=(const Totals& other);

    size_t keys = 0;
    size_t keys_with_deadline = 0;
    size_t stored_bytes = 0;
    size_t logical_bytes = 0;
  };

  struct Line {
    std::string pattern;
    Totals totals;
  };

  void add(Bytes key, const Totals& totals);

  // Those that store the most, in that order.
  std::vector<Line> largest(size_t count);

 private:
  struct Node {
    Totals ending_here;
    size_t keys = 0;  // Here and below.
    bool has_data_words = false;
    std::map<std::string, std::unique_ptr<Node>, std::less<>> children;
  };

  Node& child(Node& parent, Bytes word);
  void fold_rare_children(Node& parent);
  void merge(Node& into, Node& from);
  void collect(Node& node, const std::string& prefix, std::vector<Line>& lines);

  Node root_;
  size_t node_count_ = 0;
};

}  // namespace sardine
