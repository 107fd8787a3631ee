#include "types/set/member_tree.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "types/prefetched_members.h"

namespace sardine {
namespace {

constexpr LeafLimits kMemberLeaf = {.count = 144, .bytes = 2048};

uint64_t key_of(uint64_t hash) { return hash >> (64 - MemberTree::kCursorBits); }

}  // namespace

bool MemberTree::contains(const HashedMember& member) const {
  return !tree_.empty() && MemberLeaf(tree_.view(tree_.find(key_of(member.hash)))).find(member, coder());
}

void MemberTree::prefetch(std::span<const Bytes> members) const {
  constexpr size_t kMaxCachedMembers = 250'000;
  if (size() <= kMaxCachedMembers) return;
  absl::InlinedVector<uint64_t, kPrefetchedMembers> keys;
  for (const Bytes member : members) keys.push_back(key_of(HashedMember(storage(), member).hash));
  tree_.prefetch(keys);
}

Bytes MemberTree::at(size_t rank, Buffer& scratch) const {
  const MemberLeaf leaf(tree_.view(tree_.at(rank)));
  return coder().text(leaf.stored(rank), scratch);
}

void MemberTree::for_each_leaf(FunctionRef<bool(MemberLeaf, KeyRange)> visit) const {
  if (tree_.empty()) return;
  size_t rank = 0;
  LeafTree::Path path = tree_.at(rank);
  for (bool has_more = true; has_more;) {
    const MemberLeaf leaf(tree_.view(path));
    const uint64_t first = path.key();
    has_more = path.next();
    if (!visit(leaf, {first, has_more ? path.key() : UINT64_MAX})) return;
  }
}

// All trees are in the order of one hash. So between sets of similar size and coding, leaves are compared with leaves,
// and nothing is decoded or hashed.
void MemberTree::find_all(MemberLeaf candidates, KeyRange range, std::span<uint8_t> found) const {
  constexpr size_t kMaxLeaves = 6;
  if (tree_.empty() || candidates.size() == 0) return;
  absl::InlinedVector<MemberLeaf, kMaxLeaves + 1> leaves;
  LeafTree::Path path = tree_.find(range.first);
  do {
    leaves.emplace_back(tree_.view(path));
  } while (leaves.size() <= kMaxLeaves && path.next() && path.key() <= range.last);

  if (leaves.size() <= kMaxLeaves && MemberCoder::are_alike(leaves[0].stored(0), candidates.stored(0))) {
    for (const MemberLeaf& leaf : leaves) leaf.find_all(candidates, coder(), found);
    return;
  }
  Scratch text;
  candidates.for_each([&](size_t index, Bytes stored) {
    if (found[index] == 0) found[index] = contains({storage(), coder().text(stored, text)}) ? 1 : 0;
  });
}

// A leaf's members are in no order, so taking only some of them means hashing them all.
uint64_t MemberTree::scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes)> visit) const {
  if (tree_.empty()) return 0;
  LeafTree::Path path = tree_.find(cursor);
  const MemberLeaf leaf(tree_.view(path));
  const bool is_whole = (cursor == 0 || (!path.is_first() && cursor == path.key())) && leaf.size() <= count;
  uint64_t end = path.next() ? path.key() : 0;

  std::vector<std::pair<uint64_t, Bytes>> remaining;
  leaf.for_each([&](size_t, Bytes stored) {
    const uint64_t key = is_whole ? cursor : key_of(coder().hash(stored));
    if (key >= cursor) remaining.emplace_back(key, stored);
  });
  if (remaining.size() > count) {
    const auto last = remaining.begin() + static_cast<ptrdiff_t>(count - 1);
    std::ranges::nth_element(remaining, last);
    if (last->first + 1 < key_of(UINT64_MAX)) end = last->first + 1;
  }
  Scratch scratch;
  for (const auto& [key, stored] : remaining) {
    if (end == 0 || key < end) visit(coder().text(stored, scratch));
  }
  return end;
}

void MemberTree::adopt(MemberLeaf leaf) {
  if (leaf.size() == 0) return;
  Scratch packed;
  MemberLeaf::join({leaf}, packed);
  tree_.insert(0, 0, {}, leaf.size());
  write(tree_.last(), packed.view());
}

void MemberTree::copy(const MemberTree& other) {
  if (other.tree_.empty()) return;
  LeafTree::Path path = other.tree_.find(0);
  do {
    Scratch leaf;
    MemberLeaf(other.tree_.view(path)).copy(coder(), leaf);
    tree_.insert(size(), path.key(), leaf.view(), path.count());
  } while (path.next());
}

void MemberTree::give_up(Buffer& out) {
  MemberLeafBuilder members;
  tree_.clear([&](Bytes leaf) { members.add_all(MemberLeaf(leaf)); });
  MemberLeaf::join({members.leaf()}, out);
}

void MemberTree::write(const LeafTree::Path& path, Bytes bytes) {
  const MemberLeaf leaf(bytes);
  const size_t pieces = tree_.pieces(leaf.size(), bytes.size(), kMemberLeaf);
  if (pieces == 1) {
    tree_.write(path, bytes, leaf.size());
    return;
  }
  struct Entry {
    uint64_t key;
    uint8_t tag;
    Bytes stored;
  };
  std::vector<Entry> entries;
  entries.reserve(leaf.size());
  leaf.for_each(
      [&](size_t index, Bytes stored) { entries.push_back({key_of(coder().hash(stored)), leaf.tag(index), stored}); });
  std::ranges::sort(entries, {}, &Entry::key);

  const size_t rank = path.rank();
  const size_t share = (entries.size() + pieces - 1) / pieces;
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    MemberLeafBuilder piece;
    // Members with the same tree key have to share a leaf.
    for (; end < entries.size() && (end < first + share || entries[end].key == entries[end - 1].key); ++end) {
      piece.add(entries[end].tag, entries[end].stored);
    }
    Scratch packed;
    MemberLeaf::join({piece.leaf()}, packed);
    if (first == 0) {
      tree_.write(path, packed.view(), end);
    } else {
      tree_.insert(rank + first, entries[first].key, packed.view(), end - first);
    }
  }
}

bool MemberTree::add(const HashedMember& member, Bytes key) {
  const LeafTree::Path path = tree_.empty() ? LeafTree::Path() : tree_.find(key_of(member.hash));
  const MemberLeaf leaf(tree_.empty() ? Bytes() : tree_.view(path));
  if (leaf.find(member, coder())) return false;
  Scratch stored;
  coder().encode(member, key, stored);
  Scratch edited;
  leaf.insert(leaf.size(), member.tag(), stored.view(), edited);
  if (tree_.empty()) {
    adopt(MemberLeaf(edited.view()));
  } else {
    write(path, edited.view());
  }
  return true;
}

bool MemberTree::remove(const HashedMember& member) {
  if (tree_.empty()) return false;
  const LeafTree::Path path = tree_.find(key_of(member.hash));
  const auto found = MemberLeaf(tree_.view(path)).find(member, coder());
  if (found) erase(path, found->index);
  return found.has_value();
}

void MemberTree::remove_at(size_t rank) {
  const LeafTree::Path path = tree_.at(rank);
  erase(path, rank);
}

void MemberTree::erase(const LeafTree::Path& path, size_t index) {
  const MemberLeaf leaf(tree_.view(path));
  coder().release(leaf.stored(index));
  if (leaf.size() == 1) {
    tree_.erase(path);
    return;
  }
  Scratch edited;
  leaf.erase(index, 1, edited);
  tree_.write(path, edited.view(), leaf.size() - 1);

  const auto left = tree_.pair_to_join(path, kMemberLeaf);
  if (!left) return;
  LeafTree::Path right = *left;
  right.next();
  edited.clear();
  MemberLeaf::join({MemberLeaf(tree_.view(*left)), MemberLeaf(tree_.view(right))}, edited);
  tree_.write(*left, edited.view(), left->count() + right.count());
  tree_.erase(right);
}

uint64_t MemberTree::recode(uint64_t cursor, Bytes key) {
  if (tree_.empty()) return 0;
  const LeafTree::Path path = tree_.find(cursor);
  LeafTree::Path following = path;
  const uint64_t next = following.next() ? following.key() : 0;
  const MemberLeaf leaf(tree_.view(path));
  if (Scratch better; leaf.recode(coder(), key, better)) tree_.write(path, better.view(), leaf.size());
  return next;
}

bool MemberTree::free_some() {
  return tree_.free_last([&](Bytes leaf) { MemberLeaf(leaf).release(coder()); });
}

size_t MemberTree::memory_bytes(Sizing sizing) const {
  return tree_.memory_bytes(sizing, [&](Bytes leaf) { return MemberLeaf(leaf).footprint(coder()); });
}

}  // namespace sardine
