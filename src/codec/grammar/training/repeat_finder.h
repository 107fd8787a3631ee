#pragma once

#include <optional>

#include "codec/grammar/repeat.h"
#include "codec/grammar/training/parsed_sample.h"

namespace sardine::grammar {

// Describes a repeat whose source has no number yet.
struct Echo {
  // These stand for the sources that are Outside, in place of a node.
  static constexpr Graph::NodeId kKey = Graph::kEnd;
  static constexpr Graph::NodeId kSibling = Graph::kEnd - 1;

  // Returns the text that this stands for at the value's place. It lies in the sample or in `space`.
  Bytes text_at(const Occurrence& value, const ParsedSample& sample, Repeat::Space& space) const;

  auto operator<=>(const Echo&) const = default;

  Graph::NodeId source = kKey;
  Repeat repeat;
};

enum class Extent : uint8_t {
  kWhole,  // The repeat is all of the value.
  kInside,
};

// Returns the repeat that would save the most on these values of one field, if any would save. `may_be_source` says
// which nodes may be repeated.
std::optional<Echo> find_echo(const Occurrences& values, Extent extent, const ParsedSample& sample,
                              const std::vector<bool>& may_be_source);

}  // namespace sardine::grammar
