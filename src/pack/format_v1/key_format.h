// This file is part of stored format version 1, which is frozen: no byte that it writes may change.
//
// It defines how a key becomes a field of a hash. The packing is fixed and reversible, and depends on nothing learned.
//
// A key is packed as a sequence of pieces. A piece starts with a byte that has a placeholder's kind in its high four
// bits and a count of letters in its low four. The letters follow at five bits each, and then the packed placeholder. A
// key's id is the last number in it, and a number that is a whole word is preferred to one that ends a word. Keys that
// differ only in the last two digits of their id are the members of a run, which has up to 100 keys. Their pieces
// leave those digits out, and these shared pieces are called the group. A key without an id is a lone key. Every field
// but a lone key's starts with a mark byte, which is the first number in its line below. A run's pointer says that the
// run has moved to a hash of its own. A further part holds more of a record that is too long for one field.
//
//   lone key:       pieces
//   member:         156 + the two digits, group
//   run's pointer:  144, group
//   long key:       145, the SHA-256 of the key, which is then in the record
//   further part:   145 + the part's number, the first part's field
#pragma once

#include <string>

#include "base/buffer.h"

namespace sardine::pack {

// This is the number of hash tags over which a namespace's keys are spread.
inline constexpr size_t kTags = 4096;
inline constexpr uint8_t kPointerMark = 144;
inline constexpr uint8_t kDigestMark = 145;
inline constexpr uint8_t kFirstMemberMark = 156;
inline constexpr size_t kRunSize = 100;

// Holds the packed form of a key, which is the name of the key's field in a leaf. A leaf is one of the backend's
// hashes, which form a tree for each hash tag (see pack/tree/tree.h).
class Field {
 public:
  static constexpr size_t kMaxBytes = 63;

  explicit Field(Bytes key);

  // Returns the packed key. The view is good for as long as this object exists.
  Bytes bytes() const { return {bytes_.data(), size_}; }
  // Returns whether the key has a numeric id, and so can be a member of a run.
  bool is_member() const { return byte_at(bytes(), 0) >= kFirstMemberMark; }
  // Returns whether the key was too long to pack, so that the field holds its SHA-256.
  bool is_digest() const { return byte_at(bytes(), 0) == kDigestMark; }
  // Returns the last two digits of the key's id, as a number. It requires is_member().
  size_t member() const { return byte_at(bytes(), 0) - kFirstMemberMark; }
  // Returns the field without its mark. These are the bytes that are hashed to choose the tag and the leaf.
  Bytes group() const { return bytes().substr(byte_at(bytes(), 0) >= kPointerMark ? 1 : 0); }
  // Returns the key's hash tag, which is below kTags.
  size_t tag() const;

  // Returns a hash that is the same for keys that differ only in their placeholders. It is used for guesses, and is not
  // stored.
  uint32_t shape() const { return shape_; }

 private:
  std::array<char, kMaxBytes> bytes_;
  uint8_t size_;
  uint32_t shape_ = 0;
};

// Returns the key that was packed into a field, which must be a lone key's or a member's. Throws Error if the field is
// malformed.
std::string key_of(Bytes field);

// Gives a group's path down the tree: at each depth, which of a split leaf's four children the group goes to.
class Path {
 public:
  static constexpr size_t kMaxDepth = 24;

  explicit Path(Bytes group);

  unsigned operator[](size_t depth) const { return digest_[depth / 2] >> (depth % 2 == 0 ? 4 : 0) & 3; }

 private:
  std::array<uint8_t, 20> digest_;
};

}  // namespace sardine::pack
