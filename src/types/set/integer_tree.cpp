#include "types/set/integer_tree.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "base/numbers.h"
#include "types/prefetched_members.h"

namespace sardine {
namespace {

constexpr LeafLimits kIntegerLeaf = {.count = 1024, .bytes = 768};

uint64_t key_of(int64_t value) {
  return static_cast<uint64_t>(value) ^ uint64_t { 1 } << 63;
}

}  // namespace

bool IntegerTree::contains(int64_t value) const {
  return !tree_.empty() && IntegerLeaf(tree_.view(tree_.find(key_of(value)))).find(value).found;
}

void IntegerTree::prefetch(std::span<const Bytes> members) const {
  constexpr size_t kMaxCachedIntegers = 1'000'000;
  if (size() <= kMaxCachedIntegers) return;
  absl::InlinedVector<uint64_t, kPrefetchedMembers> keys;
  for (const Bytes member : members) {
    if (const auto value = parse_integer(member)) keys.push_back(key_of(*value));
  }
  tree_.prefetch(keys);
}

int64_t IntegerTree::at(size_t rank) const {
  const IntegerLeaf leaf(tree_.view(tree_.at(rank)));
  return leaf.at(rank);
}

bool IntegerTree::for_each(int64_t from, FunctionRef<bool(int64_t)> visit) const {
  if (tree_.empty()) return true;
  LeafTree::Path path = tree_.find(key_of(from));
  do {
    const IntegerLeaf leaf(tree_.view(path));
    if (!leaf.for_each(leaf.find(from).index, visit)) return false;
  } while (path.next());
  return true;
}

int64_t* IntegerTree::filter(std::span<const int64_t> sorted, simd::Keep keep, int64_t* to) const {
  if (tree_.empty()) return IntegerLeaf().filter(sorted, keep, to);
  while (!sorted.empty()) {
    const LeafTree::Path path = tree_.find(key_of(sorted.front()));
    const IntegerLeaf leaf(tree_.view(path));
    const auto end = path.is_last() ? sorted.end() : std::ranges::upper_bound(sorted, leaf.at(leaf.size() - 1));
    const size_t count = std::max<size_t>(1, end - sorted.begin());
    to = leaf.filter(sorted.first(count), keep, to);
    sorted = sorted.subspan(count);
  }
  return to;
}

void IntegerTree::append(IntegerLeaf leaf) {
  if (leaf.size() == 0) return;
  tree_.insert(size(), key_of(leaf.at(0)), leaf.bytes(), leaf.size());
  if (tree_.pieces(leaf.size(), leaf.bytes().size(), kIntegerLeaf) > 1) split(tree_.last(), leaf);
}

void IntegerTree::append_copy(const IntegerTree& other) {
  other.tree_.for_each([&](Bytes leaf) {
    append(IntegerLeaf(leaf));
    return true;
  });
}

void IntegerTree::split(const LeafTree::Path& path, IntegerLeaf leaf) {
  std::vector<int64_t> values;
  leaf.unpack(values);
  const size_t pieces = tree_.pieces(leaf.size(), leaf.bytes().size(), kIntegerLeaf);
  const size_t rank = path.rank();
  for (size_t piece = 0; piece < pieces; ++piece) {
    const size_t first = values.size() * piece / pieces;
    const size_t count = values.size() * (piece + 1) / pieces - first;
    Scratch packed;
    IntegerLeaf::pack({&values[first], count}, packed);
    if (piece == 0) {
      tree_.write(path, packed.view(), count);
    } else {
      tree_.insert(rank + first, key_of(values[first]), packed.view(), count);
    }
  }
}

bool IntegerTree::add(int64_t value) {
  Scratch edited;
  if (!tree_.empty()) {
    const LeafTree::Path path = tree_.find(key_of(value));
    prefetch_lines(tree_.view(path));
    const IntegerLeaf leaf(tree_.view(path));
    const auto [index, found] = leaf.find(value);
    if (found) return false;
    leaf.insert(index, value, edited);
    if (tree_.pieces(leaf.size() + 1, edited.size(), kIntegerLeaf) == 1) {
      tree_.write(path, edited.view(), leaf.size() + 1);
      return true;
    }
    if (index < leaf.size() || !path.is_last()) {
      split(path, IntegerLeaf(edited.view()));
      return true;
    }
    // A new highest integer starts a new leaf, so that integers added in rising order leave full leaves behind them.
    edited.clear();
  }
  IntegerLeaf::pack({&value, 1}, edited);
  append(IntegerLeaf(edited.view()));
  return true;
}

bool IntegerTree::remove(int64_t value) {
  if (tree_.empty()) return false;
  const LeafTree::Path path = tree_.find(key_of(value));
  const auto [index, found] = IntegerLeaf(tree_.view(path)).find(value);
  if (found) erase(path, index);
  return found;
}

void IntegerTree::remove_at(size_t rank) {
  const LeafTree::Path path = tree_.at(rank);
  erase(path, rank);
}

void IntegerTree::erase(const LeafTree::Path& path, size_t index) {
  if (path.count() == 1) {
    tree_.erase(path);
    return;
  }
  Scratch edited;
  IntegerLeaf(tree_.view(path)).erase(index, edited);
  tree_.write(path, edited.view(), path.count() - 1);

  const auto left = tree_.pair_to_join(path, kIntegerLeaf);
  if (!left) return;
  LeafTree::Path right = *left;
  right.next();
  std::vector<int64_t> values;
  IntegerLeaf(tree_.view(*left)).unpack(values);
  IntegerLeaf(tree_.view(right)).unpack(values);
  edited.clear();
  IntegerLeaf::pack(values, edited);
  // Two dense leaves whose integers are far apart take more room when they are joined.
  if (tree_.pieces(values.size(), edited.size(), kIntegerLeaf) > 1) return;
  tree_.write(*left, edited.view(), values.size());
  tree_.erase(right);
}

bool IntegerTree::free_some() {
  return tree_.free_last([](Bytes) {});
}

size_t IntegerTree::memory_bytes(Sizing sizing) const {
  return tree_.memory_bytes(sizing, [](Bytes) { return size_t{0}; });
}

}  // namespace sardine
