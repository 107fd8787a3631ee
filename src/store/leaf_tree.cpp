#include "store/leaf_tree.h"

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kFanout = 64;
constexpr size_t kStressFanout = 8;
constexpr size_t kStressLeafElements = 8;
constexpr size_t kSampledLeaves = 256;

// The last index whose key passes the test, which index 0 is taken to do. It has no branch to mispredict.
template <class Node, class Test>
size_t last_passing(const Node& node, Test passes) {
  size_t index = 0;
  for (size_t span = node.size(); span > 1; span -= span / 2) {
    index += static_cast<size_t>(passes(node[index + span / 2].key)) * (span / 2);
  }
  return index;
}

template <class Node>
auto position(Node& node, size_t index) {
  return node.begin() + static_cast<ptrdiff_t>(index);
}

}  // namespace

template <class Choose>
void LeafTree::Path::descend(const Node* node, Choose choose) {
  for (; node != nullptr; node = leaf().node.get()) {
    assert(depth_ < steps_.size());
    steps_[depth_++] = {node, choose(*node)};
  }
}

uint64_t LeafTree::Path::key() const {
  for (size_t level = depth_; level-- > 0;) {
    if (const auto [node, index] = steps_[level]; index > 0) return (*node)[index].key;
  }
  return 0;
}

size_t LeafTree::Path::rank() const {
  size_t before = 0;
  for (size_t level = 0; level < depth_; ++level) {
    for (size_t index = 0; index < steps_[level].index; ++index) before += (*steps_[level].node)[index].count;
  }
  return before;
}

bool LeafTree::Path::is_first() const {
  return std::all_of(steps_.begin(), steps_.begin() + depth_, [](Step each) { return each.index == 0; });
}

bool LeafTree::Path::is_last() const {
  return std::all_of(steps_.begin(), steps_.begin() + depth_,
                     [](Step each) { return each.index + 1 == each.node->size(); });
}

bool LeafTree::Path::step(bool forwards) {
  for (size_t level = depth_; level-- > 0;) {
    auto& [node, index] = steps_[level];
    if (index == (forwards ? node->size() - 1 : 0)) continue;
    index = forwards ? index + 1 : index - 1;
    depth_ = level + 1;
    descend(leaf().node.get(), [&](const Node& below) { return forwards ? 0 : below.size() - 1; });
    return true;
  }
  return false;
}

LeafTree::~LeafTree() {
  shed(SIZE_MAX, [](Bytes) {});
}

LeafTree::Path LeafTree::find(uint64_t key) const {
  Path path;
  path.descend(&root_,
               [&](const Node& node) { return last_passing(node, [&](uint64_t each) { return each <= key; }); });
  return path;
}

LeafTree::Path LeafTree::find(uint64_t low, uint64_t high, FunctionRef<bool(BlockId)> starts_before) const {
  const auto is_before = [&](const Child& child) {
    if (child.key < low) return true;
    const Child* first = &child;
    while (first->node) first = &first->node->front();
    return starts_before(first->block);
  };
  Path path;
  path.descend(&root_, [&](const Node& node) {
    const size_t last = last_passing(node, [&](uint64_t each) { return each <= high; });
    if (last == 0 || is_before(node[last])) return last;
    return static_cast<size_t>(std::partition_point(node.begin() + 1, position(node, last), is_before) - node.begin()) -
           1;
  });
  return path;
}

LeafTree::Path LeafTree::at(size_t& rank) const {
  assert(rank < size_);
  Path path;
  path.descend(&root_, [&](const Node& node) {
    size_t index = 0;
    for (; rank >= node[index].count; ++index) rank -= node[index].count;
    return index;
  });
  return path;
}

LeafTree::Path LeafTree::last() const {
  Path path;
  path.descend(&root_, [](const Node& node) { return node.size() - 1; });
  return path;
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
  const size_t change = count - path.count();
  size_ += change;
  const Path::Step* step = path.steps_.data();
  for (Node* node = &root_; node != nullptr; node = (*node)[step++->index].node.get()) {
    (*node)[step->index].count += change;
  }
}

BlockId LeafTree::insert(size_t rank, uint64_t key, Bytes leaf, size_t count) {
  // Whoever makes leaves also frees some, so that garbage cannot pile up however fast values are replaced.
  storage_->disposal.step();

  const BlockId block = storage_->arena.allocate(leaf);
  Child child{.key = key, .count = count, .block = block};
  if (empty()) {
    root_.push_back(std::move(child));
  } else {
    insert_under(root_, at(--rank).steps_.data(), std::move(child));
  }
  size_ += count;
  if (root_.size() > fanout()) {
    Child left{.count = size_, .node = std::make_unique<Node>(std::move(root_))};
    Child right = split_off(left);
    root_ = Node();
    root_.push_back(std::move(left));
    root_.push_back(std::move(right));
  }
  return block;
}

void LeafTree::insert_under(Node& node, const Path::Step* step, Child leaf) {
  const auto add_next = [&](Child added) {
    if (node.size() == node.capacity()) node.reserve(node.size() + node.size() / 4 + 1);
    node.insert(position(node, step->index + 1), std::move(added));
  };
  Child& child = node[step->index];
  if (!child.node) {
    add_next(std::move(leaf));
    return;
  }
  child.count += leaf.count;
  insert_under(*child.node, step + 1, std::move(leaf));
  if (child.node->size() > fanout()) add_next(split_off(child));
}

LeafTree::Child LeafTree::split_off(Child& full) {
  Node& left = *full.node;
  const auto middle = position(left, left.size() / 2);
  Child right{.key = middle->key};
  right.node = std::make_unique<Node>(std::make_move_iterator(middle), std::make_move_iterator(left.end()));
  left.erase(middle, left.end());
  left.shrink_to_fit();
  for (const Child& moved : *right.node) right.count += moved.count;
  full.count -= right.count;
  return right;
}

void LeafTree::erase(const Path& path) {
  storage_->arena.free(path.block());
  size_ -= path.count();
  erase_under(root_, path.steps_.data(), path.count());
  while (root_.size() == 1 && root_.front().node) {
    const std::unique_ptr<Node> only = std::move(root_.front().node);
    root_ = std::move(*only);
  }
}

void LeafTree::erase_under(Node& node, const Path::Step* step, size_t count) {
  size_t index = step->index;
  node[index].count -= count;
  if (node[index].count > 0) {
    erase_under(*node[index].node, step + 1, count);
    if (node.size() == 1) return;
    index = std::max<size_t>(index, 1);
    Node& left = *node[index - 1].node;
    Node& right = *node[index].node;
    if (left.size() + right.size() > fanout() * 3 / 4) return;
    right.front().key = node[index].key;
    left.insert(left.end(), std::make_move_iterator(right.begin()), std::make_move_iterator(right.end()));
    node[index - 1].count += node[index].count;
  }
  node.erase(position(node, index));
  if (node.size() * 2 < node.capacity()) node.shrink_to_fit();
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

  // Only under one parent, since the keys above it could not follow the elements.
  const auto [parent, index] = path.steps_[path.depth_ - 1];
  for (const size_t other : {index - 1, index + 1}) {
    if (other >= parent->size()) continue;
    const Child& neighbour = (*parent)[other];
    if (!fits_quarters(3, path.count() + neighbour.count, bytes + storage_->arena.view(neighbour.block).size()))
      continue;
    Path first = path;
    first.steps_[path.depth_ - 1].index = std::min(index, other);
    return first;
  }
  return std::nullopt;
}

bool LeafTree::shed(size_t leaves, FunctionRef<void(Bytes leaf)> release) {
  for (; leaves > 0 && !empty(); --leaves) {
    const Path path = last();
    release(view(path));
    erase(path);
  }
  return !empty();
}

size_t LeafTree::memory_bytes(FunctionRef<size_t(Bytes leaf)> outside) const {
  size_t bytes = 0;
  size_t counted = 0;
  for (size_t sample = 0, unseen = 0; unseen < size_ && sample < kSampledLeaves; ++sample) {
    const size_t rank = std::max(unseen, sample * size_ / kSampledLeaves);
    size_t in_leaf = rank;
    const Path path = at(in_leaf);
    bytes += sizeof(Child) + storage_->arena.footprint(path.block()) + outside(view(path));
    counted += path.count();
    unseen = rank - in_leaf + path.count();
  }
  return empty() ? 0 : static_cast<size_t>(__uint128_t{bytes} * size_ / counted);
}

}  // namespace sardine
