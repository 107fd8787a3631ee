#include "pack/tree/tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

constexpr size_t kMaxNamespaceBytes = 64;
constexpr size_t kHints = 1021;
constexpr int kMaxVotes = 32;
// This limit is enough for 50 billion keys, and keeps the record of splits within 64 MB.
constexpr NodeId kMaxRememberedNode = NodeId{1} << 17;

}  // namespace

// A run's first members wait in the leaf, so even where runs are the rule, some keys are found there.
void Tree::PlacementHint::note_place(std::optional<Bytes> run_stem) {
  run_votes = std::clamp(run_votes + (run_stem ? 1 : -1), -kMaxVotes, kMaxVotes);
  if (run_stem && stem != *run_stem) stem = *run_stem;
}

Tree::Tree(Bytes name_space) : tags_(kTags), hints_(kHints) {
  const auto is_allowed = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || c == ':'; };
  if (name_space.empty() || name_space.size() > kMaxNamespaceBytes || !std::ranges::all_of(name_space, is_allowed)) {
    throw Error("a namespace is 1 to 64 letters, digits, and _ - . or :");
  }
  for (size_t tag = 0; tag < kTags; ++tag) {
    tags_[tag].root = fmt::format("{}:{{{}}}", name_space, tag);
    tags_[tag].slot = sardine::slot_of(tags_[tag].root);
  }
}

Bytes Tree::node_name(size_t tag, NodeId node) {
  name_.clear();
  name_.append(root(tag));
  for (size_t steps_left = depth_of(node); steps_left > 0; --steps_left) {
    name_.append_byte(static_cast<uint8_t>('0' + (node >> (2 * (steps_left - 1)) & 3)));
  }
  return name_.view();
}

Bytes Tree::run_name(size_t tag, Bytes stem, Bytes group) {
  own_key(tag, 'r', {});
  name_.append_byte(static_cast<uint8_t>(stem.size()));
  name_.append(stem);
  name_.append(group);
  return name_.view();
}

Bytes Tree::own_key(size_t tag, char letter, Bytes field) {
  name_.clear();
  name_.append(root(tag));
  name_.append({&letter, 1});
  name_.append(field);
  return name_.view();
}

NodeId Tree::likely_leaf(size_t tag, Bytes group) const {
  const std::vector<bool>& splits = tags_[tag].splits;
  if (splits.empty()) return kRoot;
  const Path path(group);
  NodeId node = kRoot;
  for (size_t depth = 0; node < splits.size() && splits[node]; ++depth) node = node << 2 | path[depth];
  return node;
}

void Tree::note_leaf(size_t tag, NodeId node) {
  std::vector<bool>& splits = tags_[tag].splits;
  if (node < splits.size()) splits[node] = false;
  for (node >>= 2; node >= kRoot; node >>= 2) {
    if (node >= kMaxRememberedNode) continue;
    if (node >= splits.size()) splits.resize(std::bit_ceil(node + 1));
    splits[node] = true;
  }
}

void Tree::note_bucket(size_t tag, Bytes name, const Field& field) {
  name.remove_prefix(std::min(name.size(), root(tag).size()));
  if (name.size() >= 2 && name[0] == 'r') return hint_for(field).note_place(name.substr(2, byte_at(name, 1)));
  if (field.is_member()) hint_for(field).note_place(std::nullopt);
  NodeId node = kRoot;
  for (const char digit : name.substr(0, Path::kMaxDepth)) node = node << 2 | (digit & 3);
  note_leaf(tag, node);
}

}  // namespace sardine::pack
