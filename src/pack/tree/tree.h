// Names the default layout's keys in the backend. Keys are spread over kTags hash tags, and each tag has a tree of
// hashes in which a full leaf splits into four. Every name starts with the tag's root, `NAMESPACE:{TAG}`, so that all
// of a tag's keys share a slot.
//
//   root, a path of digits 0 to 3        a leaf, which is a hash of fields, or a string once it has been split
//   root, "r", stem's size, stem, group  a run, which is a hash for the members of one group
//   root, "o", field                     a record that overflows, because it does not fit in its bucket
//   root, "h", field                     the hash of a large row, which is a row too large for a record
//   root, "t", field                     the pieces of a long text (see long_text.h)
//   root, "x", field                     a trace, for a moment after a name has been a plain key's (see plain_keys.h)
//   root, "m", name in hex               a model
//   root, "a"                            a key that is written for WAIT to have a write to wait for
//   scope, "l"                           a lock, while a command on several keys runs
//   scope, "e"                           a flag, which is set before any of the scope's keys is given a TTL
//   scope, "w"                           a hash with a token for each field that a client watches
//   scope, "u"                           a hash of pins (see plain_keys.h)
//   tag 0's root, "c"                    the catalogue of models
//   tag 0's root, "s"                    a hash of the scripts that the gateways' clients have loaded
//   tag 0's root, "v"                    the format's version
//   tag 0's root, "p"                    the patterns of the keys that are packed, if not all are
//
// A tag's scope is its own root on a Cluster, and tag 0's on a single server, where one script writes to many tags.
//
// In a run, a record's first part is named by its member's number, from 0 to 99. Each further part adds 100 to that.
//
// A key is in its group's run if its leaf has a pointer to that run, and otherwise it is in the leaf. The pointer's
// value is the run's stem: a prefix, possibly empty, that its values share. If a value is the stem followed by a
// number, the run stores only the number. A "bucket" is a leaf or a run. key_format.h defines fields, groups and
// members.
#pragma once

#include "client/batch.h"
#include "pack/format_v1/key_format.h"

namespace sardine::pack {

// Identifies a node in a tag's tree. Its bits are a leading 1, and then two bits for each step down from the root.
using NodeId = uint64_t;
inline constexpr NodeId kRoot = 1;
inline size_t depth_of(NodeId node) { return static_cast<size_t>(std::bit_width(node >> 1)) / 2; }

// Builds the names of the default layout's keys, and caches what this process has learned about where entries are. It
// never contacts the backend.
class Tree {
 public:
  // Records how the recent keys of one shape (see Field::shape()) were stored, in order to guess how the next one is. A
  // wrong guess costs a round trip, and nothing else.
  struct PlacementHint {
    // Records that a key was in a run with this stem, or in a leaf if there is no stem.
    void note_place(std::optional<Bytes> run_stem);
    bool expects_run() const { return run_votes > 0; }

    std::string stem;                   // The stem of the run that was seen last.
    int run_votes = 0;                  // Keys seen in runs minus keys seen in leaves, within bounds.
    size_t parts = 1;                   // The number of a record's parts that a read asks for.
    size_t reads_with_fewer_parts = 0;  // The number of consecutive reads that needed fewer than `parts`.
  };

  // Throws Error if the name is not valid.
  explicit Tree(Bytes name_space);

  Bytes root(size_t tag) const { return tags_[tag].root; }
  Slot slot(size_t tag) const { return tags_[tag].slot; }
  // Returns the text with which all of the namespace's keys start.
  Bytes prefix() const { return root(0).substr(0, root(0).rfind('{') + 1); }

  // Each of these three returns the name of a key in the backend. The view is good until any of them is called again.
  // The name that own_key() builds is the tag's root, the letter, and then `field`.
  Bytes node_name(size_t tag, NodeId node);
  Bytes run_name(size_t tag, Bytes stem, Bytes group);
  Bytes own_key(size_t tag, char letter, Bytes field);

  // Returns the leaf that holds this group, going by the splits that this process knows of.
  NodeId likely_leaf(size_t tag, Bytes group) const;
  // Records that the node is a leaf, and so that its ancestors have been split.
  void note_leaf(size_t tag, NodeId node);
  void forget_splits(size_t tag) { tags_[tag].splits.clear(); }
  // Records that `field` belongs in the leaf or run with this name, by updating the known splits and the field's hint.
  void note_bucket(size_t tag, Bytes name, const Field& field);

  // Returns the hint for keys of this field's shape. Different shapes may share a hint.
  PlacementHint& hint_for(const Field& field) { return hints_[field.shape() % hints_.size()]; }

 private:
  struct Tag {
    std::string root;
    Slot slot;
    std::vector<bool> splits;  // True for each node known to be split, indexed by NodeId.
  };

  std::vector<Tag> tags_;
  std::vector<PlacementHint> hints_;
  // This holds the name that was built last.
  Buffer name_;
};

}  // namespace sardine::pack
