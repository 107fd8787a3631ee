// The default layout's keys in the backend, and what this process remembers of them. Each starts with a root,
// `NAMESPACE:{TAG}`, so that all of a tag's keys share a slot.
//
//   root, digits 0 to 3              a leaf, which is a hash of fields; or once it has been split, a string
//   root, "r", stem's size, stem, group    a run: a hash from members' numbers, plus 100 for each further part
//   root, "o", field                 a record that overflows
//   root, "h", field                 a large row's hash
//   root, "m", name in hex           a model
//   root, "l"                        a lock, while a command on several keys runs
//   tag 0's root, "c" or "v"         the catalogue of models, and the format's version
//
// A key is in its run if its leaf has a pointer to one, whose value is the stem, and otherwise in the leaf.
#pragma once

#include "client/batch.h"
#include "pack/key_format.h"

namespace sardine::pack {

// A 1, and then two bits for each step down from the root.
using NodeId = uint64_t;
inline constexpr NodeId kRoot = 1;
inline size_t depth_of(NodeId node) { return static_cast<size_t>(std::bit_width(node >> 1)) / 2; }

class Tree {
 public:
  // What the last keys of one shape were like. A wrong guess costs a round trip, and nothing else.
  struct Habit {
    void note_place(std::optional<Bytes> run_stem);
    bool expects_run() const { return run_votes > 0; }

    std::string stem;
    int run_votes = 0;
    size_t parts = 1;
    size_t reads_with_fewer_parts = 0;
  };

  explicit Tree(Bytes name_space);

  Bytes root(size_t tag) const { return tags_[tag].root; }
  client::Slot slot(size_t tag) const { return tags_[tag].slot; }

  // Each result lasts until the next call.
  Bytes node_name(size_t tag, NodeId node);
  Bytes run_name(size_t tag, Bytes stem, Bytes group);
  Bytes own_key(size_t tag, char letter, Bytes field);

  NodeId likely_leaf(size_t tag, Bytes group) const;
  // Takes note that the node's ancestors have been split.
  void note_leaf(size_t tag, NodeId node);
  void forget_splits(size_t tag) { tags_[tag].splits.clear(); }
  // The same, from a bucket's name.
  void note_bucket(size_t tag, Bytes name, const Field& field);

  Habit& habit_of(const Field& field) { return habits_[field.shape() % habits_.size()]; }

 private:
  struct Tag {
    std::string root;
    client::Slot slot;
    std::vector<bool> splits;  // By NodeId.
  };

  std::vector<Tag> tags_;
  std::vector<Habit> habits_;
  Buffer name_;
};

}  // namespace sardine::pack
