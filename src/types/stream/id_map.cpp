#include "types/stream/id_map.h"

namespace sardine::stream {
namespace {

// A leaf is searched from its start, so these limits weigh a lookup's time against each leaf's overhead of about 50
// bytes.
constexpr LeafLimits kLeafLimits = {.count = 48, .bytes = 2048};

}  // namespace

LeafTree::Path IdMap::path_near(StreamId id) const {
  const Arena& arena = tree_.storage().arena;
  return tree_.find(id.ms, id.ms, [&](BlockId block) { return IdLeaf(arena.view(block)).base() <= id; });
}

void IdMap::for_each(const StreamRange& range, RecordVisitor visit) const {
  if (empty()) return;
  LeafTree::Path path = path_near(range.backwards ? range.last : range.first);
  while (IdLeaf(tree_.view(path)).for_each(range, visit)) {
    const bool has_moved = range.backwards ? path.previous() : path.next();
    if (!has_moved) return;
  }
}

void IdMap::put(const Record& record) {
  Scratch changed;
  const auto start_leaf = [&] {
    const IdLeaf none;
    none.splice(none.end(), none.end(), record, changed);
    push_leaf(changed.view());
  };
  if (empty()) return start_leaf();

  const LeafTree::Path path = path_near(record.id);
  const IdLeaf leaf(tree_.view(path));
  const IdLeaf::Cursor from = leaf.seek(record.id);
  IdLeaf::Cursor to = from;
  const bool replaces = !to.done() && to.peek().id == record.id;
  if (replaces) to.next();
  const bool overflows = !replaces && tree_.pieces(leaf.size() + 1, leaf.bytes().size(), kLeafLimits) > 1;
  // Ids mostly come in order. Starting a new leaf for such an id, instead of splitting, keeps the earlier leaves full.
  if (overflows && from.done() && path.is_last()) return start_leaf();
  leaf.splice(from, to, record, changed);
  if (!overflows) return replace_leaf(path, changed.view());

  const IdLeaf whole(changed.view());
  IdLeaf::Cursor middle = whole.begin();
  while (middle.index() < whole.size() / 2) middle.next();
  const size_t middle_rank = path.rank() + middle.index();
  Scratch half;
  whole.splice(middle, whole.end(), std::nullopt, half);
  replace_leaf(path, half.view());
  half.clear();
  whole.copy_from(middle, half);
  insert_leaf(middle_rank, half.view());
}

void IdMap::erase(StreamId id) {
  if (empty()) return;
  const LeafTree::Path path = path_near(id);
  const IdLeaf leaf(tree_.view(path));
  const IdLeaf::Cursor from = leaf.seek(id);
  IdLeaf::Cursor to = from;
  if (to.done()) return;
  const Record record = to.next();
  if (record.id != id) return;
  Scratch changed;
  leaf.splice(from, to, std::nullopt, changed);
  replace_leaf(path, changed.view());
}

void IdMap::replace_leaf_near(StreamId id, Bytes leaf) {
  if (!empty()) {
    replace_leaf(path_near(id), leaf);
  } else if (!leaf.empty()) {
    push_leaf(leaf);
  }
}

void IdMap::insert_leaf(size_t rank, Bytes leaf) {
  const IdLeaf added(leaf);
  tree_.insert(rank, added.base().ms, leaf, added.size());
  ++leaf_count_;
}

void IdMap::replace_leaf(const LeafTree::Path& path, Bytes leaf) {
  if (leaf.empty()) {
    tree_.erase(path);
    --leaf_count_;
  } else {
    tree_.write(path, leaf, IdLeaf(leaf).size());
  }
}

void IdMap::for_each_leaf(FunctionRef<void(IdLeaf)> visit) const {
  tree_.for_each([&](Bytes leaf) {
    visit(IdLeaf(leaf));
    return true;
  });
}

size_t IdMap::rewrite_leaf(size_t rank, FunctionRef<void(IdLeaf, Buffer&)> change) {
  size_t in_leaf = rank;
  const LeafTree::Path path = tree_.at(in_leaf);
  Scratch changed;
  change(IdLeaf(tree_.view(path)), changed);
  if (!changed.empty()) replace_leaf(path, changed.view());
  return rank - in_leaf;
}

bool IdMap::free_last(FunctionRef<void(IdLeaf)> release) {
  return tree_.free_last([&](Bytes leaf) {
    release(IdLeaf(leaf));
    --leaf_count_;
  });
}

size_t IdMap::memory_bytes(Sizing sizing, FunctionRef<size_t(IdLeaf)> outside) const {
  return tree_.memory_bytes(sizing, [&](Bytes leaf) { return outside(IdLeaf(leaf)); });
}

}  // namespace sardine::stream
