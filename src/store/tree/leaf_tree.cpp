#include "store/tree/leaf_tree.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kFanout = 64;
constexpr size_t kStressFanout = 8;
constexpr size_t kStressLeafElements = 8;
constexpr size_t kSampledLeaves = 256;

// Returns the last index whose key passes the test. Index 0 is assumed to pass. The search has no branch on the keys to
// mispredict, and tests three at a time, since each step must wait for the one before.
template <class Node, class Test>
size_t last_passing(const Node& node, Test passes) {
  const auto* first = node.data();
  const auto count_at = [&](size_t offset) { return static_cast<size_t>(passes(first[offset].key)); };
  size_t span = node.size();
  for (; span >= 4; span -= span / 4 * 3) {
    const size_t quarter = span / 4;
    first += quarter * (count_at(quarter) + count_at(2 * quarter) + count_at(3 * quarter));
  }
  return static_cast<size_t>(first - node.data()) + (count_at(span / 2) & (span > 1 ? 1 : 0)) +
         (count_at(span - 1) & (span > 2 ? 1 : 0));
}

}  // namespace

LeafTree::Node LeafTree::node_in(const Arena& arena, BlockId node) {
  const Bytes bytes = arena.view(node);
  return {reinterpret_cast<const Child*>(bytes.data()), bytes.size() / sizeof(Child)};
}

template <class Choose>
void LeafTree::Path::descend(size_t level, BlockId node, Choose choose) {
  for (; level < depth_; ++level) {
    const Node children = node_in(*arena_, node);
    const size_t index = choose(children, depth_ - 1 - level);
    steps_[level] = {children.data(), children.size(), index, node};
    node = children[index].block;
  }
  block_ = node;
}

// `choose` is given each node on the way, with the number of levels of nodes below it.
template <class Choose>
LeafTree::Path LeafTree::path_by(Choose choose) const {
  Path path;
  assert(!empty() && height_ <= path.steps_.size());
  path.arena_ = &storage_->arena;
  path.lone_count_ = size_;
  path.depth_ = height_;
  path.descend(0, root_, choose);
  return path;
}

uint64_t LeafTree::Path::key() const {
  for (size_t level = depth_; level-- > 0;) {
    if (const Step& step = steps_[level]; step.index > 0) return step.children[step.index].key;
  }
  return 0;
}

size_t LeafTree::Path::rank() const {
  size_t before = 0;
  for (const Step& step : std::span(steps_).first(depth_)) {
    for (const Child& child : Node(step.children, step.index)) before += child.count;
  }
  return before;
}

bool LeafTree::Path::is_first() const {
  return std::all_of(steps_.begin(), steps_.begin() + depth_, [](Step each) { return each.index == 0; });
}

bool LeafTree::Path::is_last() const {
  return std::all_of(steps_.begin(), steps_.begin() + depth_, [](Step each) { return each.index + 1 == each.size; });
}

bool LeafTree::Path::step(bool forwards) {
  for (size_t level = depth_; level-- > 0;) {
    Step& turn = steps_[level];
    if (turn.index == (forwards ? turn.size - 1 : 0)) continue;
    turn.index = forwards ? turn.index + 1 : turn.index - 1;
    descend(level + 1, turn.children[turn.index].block,
            [&](Node below, size_t) { return forwards ? 0 : below.size() - 1; });
    return true;
  }
  return false;
}

LeafTree::Path LeafTree::find(uint64_t key) const {
  return path_by([&](Node node, size_t) { return last_passing(node, [&](uint64_t each) { return each <= key; }); });
}

LeafTree::Path LeafTree::find(uint64_t low, uint64_t high, FunctionRef<bool(BlockId)> starts_before) const {
  return path_by([&](Node node, size_t levels_below) {
    const auto is_before = [&](const Child& child) {
      if (child.key < low) return true;
      BlockId first = child.block;
      for (size_t level = 0; level < levels_below; ++level) first = node_in(storage_->arena, first).front().block;
      return starts_before(first);
    };
    const size_t last = last_passing(node, [&](uint64_t each) { return each <= high; });
    if (last == 0 || is_before(node[last])) return last;
    const Node undecided = node.subspan(1, last - 1);
    return static_cast<size_t>(std::ranges::partition_point(undecided, is_before) - undecided.begin());
  });
}

LeafTree::Path LeafTree::at(size_t& rank) const {
  assert(rank < size_);
  return path_by([&](Node node, size_t) {
    size_t index = 0;
    for (; rank >= node[index].count; ++index) rank -= node[index].count;
    return index;
  });
}

LeafTree::Path LeafTree::last() const {
  return path_by([](Node node, size_t) { return node.size() - 1; });
}

void LeafTree::prefetch(std::span<const uint64_t> keys) const {
  constexpr size_t kFrontBytes = 768;
  absl::InlinedVector<BlockId, 16> blocks(keys.size(), root_);
  for (size_t level = 0; level < height_; ++level) {
    for (size_t i = 0; i < keys.size(); ++i) {
      const Node node = node_in(storage_->arena, blocks[i]);
      blocks[i] = node[last_passing(node, [&](uint64_t each) { return each <= keys[i]; })].block;
      storage_->arena.prefetch_index(blocks[i]);
    }
  }
  for (const BlockId leaf : blocks) prefetch_lines(storage_->arena.view(leaf).substr(0, kFrontBytes));
}

void LeafTree::for_each(FunctionRef<bool(Bytes leaf)> visit) const {
  if (empty()) return;
  size_t rank = 0;
  for (Path path = at(rank); visit(view(path)) && path.next();) {
  }
}

void LeafTree::write(const Path& path, Bytes leaf, size_t count) {
  assert(count > 0);
  storage_->arena.assign(path.block(), leaf);
  const size_t change = count - count_of(path);
  if (change == 0) return;
  size_ += change;
  for (const Path::Step& step : std::span(path.steps_).first(height_)) edit_node(step.node)[step.index].count += change;
}

void LeafTree::splice_node(BlockId node, size_t index, size_t removed, Node inserted) {
  storage_->arena.splice(node, index * sizeof(Child), removed * sizeof(Child),
                         Bytes(reinterpret_cast<const char*>(inserted.data()), inserted.size_bytes()));
}

BlockId LeafTree::insert(size_t rank, uint64_t key, Bytes leaf, size_t count) {
  Arena& arena = storage_->arena;
  const Child new_leaf = {key, count, arena.allocate(leaf)};
  if (empty()) {
    root_ = new_leaf.block;
    size_ = count;
    return new_leaf.block;
  }
  if (height_ == 0) {
    root_ = arena.create(Child{0, size_, root_});
    height_ = 1;
  }

  size_t before = rank == 0 ? 0 : rank - 1;
  const Path path = at(before);
  size_ += count;
  // A node that overflows gives half of its children to a new one, which the level above must then take.
  std::optional<Child> added = new_leaf;
  for (size_t level = height_; level-- > 0;) {
    const Path::Step& step = path.steps_[level];
    const bool is_lowest = level + 1 == height_;
    if (!is_lowest) edit_node(step.node)[step.index].count += count - (added ? added->count : 0);
    if (!added) continue;
    splice_node(step.node, is_lowest && rank == 0 ? 0 : step.index + 1, 0, {&*added, 1});
    added = step.size < fanout() ? std::nullopt : std::optional(split_off(step.node));
  }
  if (added) {
    root_ = arena.create(std::array<Child, 2>{Child{0, size_ - added->count, root_}, *added});
    ++height_;
  }
  return new_leaf.block;
}

LeafTree::Child LeafTree::split_off(BlockId full) {
  const Node children = node_in(storage_->arena, full);
  const size_t middle = children.size() / 2;
  const Node moved = children.subspan(middle);
  Child right = {moved.front().key, 0, storage_->arena.allocate(Bytes())};
  for (const Child& child : moved) right.count += child.count;
  splice_node(right.block, 0, 0, moved);
  splice_node(full, middle, moved.size(), {});
  return right;
}

void LeafTree::erase(const Path& path) {
  Arena& arena = storage_->arena;
  const size_t count = count_of(path);
  size_ -= count;
  for (size_t level = height_; level-- > 0;) {
    const Path::Step& step = path.steps_[level];
    Child& child = edit_node(step.node)[step.index];
    child.count -= count;
    if (child.count == 0) {
      arena.free(child.block);
      splice_node(step.node, step.index, 1, {});
    } else if (step.size > 1) {
      join_if_sparse(step.node, std::max<size_t>(step.index, 1));
    }
  }
  if (empty()) {
    arena.free(root_);
    *this = LeafTree(*storage_);
  }
  while (height_ > 0 && node_in(arena, root_).size() == 1) {
    const BlockId old_root = root_;
    root_ = node_in(arena, root_).front().block;
    --height_;
    arena.free(old_root);
  }
}

void LeafTree::join_if_sparse(BlockId parent, size_t index) {
  Arena& arena = storage_->arena;
  const Child left = node_in(arena, parent)[index - 1];
  const Child right = node_in(arena, parent)[index];
  const size_t left_size = node_in(arena, left.block).size();
  const Node moved = node_in(arena, right.block);
  if (left_size + moved.size() > fanout() * 3 / 4) return;
  splice_node(left.block, left_size, 0, moved);
  edit_node(left.block)[left_size].key = right.key;
  arena.free(right.block);
  edit_node(parent)[index - 1].count += right.count;
  splice_node(parent, index, 1, {});
}

size_t LeafTree::fanout() const { return storage_->options.stress ? kStressFanout : kFanout; }

size_t LeafTree::most_elements(LeafLimits limits) const {
  return storage_->options.stress ? kStressLeafElements : limits.count;
}

size_t LeafTree::pieces(size_t count, size_t bytes, LeafLimits limits) const {
  const size_t most = most_elements(limits);
  if (count <= most && bytes <= limits.bytes) return 1;
  return std::min(count, 1 + std::max((count - 1) / most, (bytes - 1) / limits.bytes));
}

std::optional<LeafTree::Path> LeafTree::pair_to_join(const Path& path, LeafLimits limits) const {
  const auto fits_quarters = [&](size_t quarters, size_t count, size_t bytes) {
    return 4 * count <= quarters * most_elements(limits) && 4 * bytes <= quarters * limits.bytes;
  };
  const size_t bytes = view(path).size();
  // A queue's end leaves are about to empty or to fill anyway.
  if (!fits_quarters(1, path.count(), bytes) || path.is_first() || path.is_last()) return std::nullopt;

  // Only leaves with the same parent are joined, since otherwise the keys higher up would no longer match the elements.
  const auto [siblings, sibling_count, index, parent] = path.steps_[path.depth_ - 1];
  for (const size_t other : {index - 1, index + 1}) {
    if (other >= sibling_count) continue;
    const Child& neighbour = siblings[other];
    if (!fits_quarters(3, path.count() + neighbour.count, bytes + storage_->arena.view(neighbour.block).size())) {
      continue;
    }
    Path first = path;
    if (other < index) first.previous();
    return first;
  }
  return std::nullopt;
}

bool LeafTree::free_last(FunctionRef<void(Bytes leaf)> release) {
  if (empty()) return false;
  const Path path = last();
  release(view(path));
  erase(path);
  return !empty();
}

void LeafTree::clear(FunctionRef<void(Bytes leaf)> release) {
  while (free_last(release)) {
  }
}

size_t LeafTree::memory_bytes(Sizing sizing, FunctionRef<size_t(Bytes leaf)> outside) const {
  size_t bytes = 0;
  size_t counted = 0;
  const size_t samples = sizing == Sizing::kExact ? size_ : kSampledLeaves;
  for (size_t sample = 0, unseen = 0; unseen < size_ && sample < samples; ++sample) {
    const size_t rank = std::max(unseen, sample * (size_ / samples));
    size_t in_leaf = rank;
    const Path path = at(in_leaf);
    bytes += sizeof(Child) + storage_->arena.footprint(path.block()) + outside(view(path));
    counted += path.count();
    unseen = rank - in_leaf + path.count();
  }
  return empty() ? 0 : static_cast<size_t>(__uint128_t{bytes} * size_ / counted);
}

}  // namespace sardine
