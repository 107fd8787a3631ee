#include "types/stream/id_map.h"

namespace sardine::stream {
namespace {

// A run is searched from its start, so this weighs a lookup's time against a leaf's 50 bytes or so.
constexpr LeafLimits kRunLimits = {.count = 48, .bytes = 2048};

}  // namespace

LeafTree::Path IdMap::path_near(StreamId id) const {
  const Arena& arena = tree_.storage().arena;
  return tree_.find(id.ms, id.ms, [&](BlockId block) { return IdRun(arena.view(block)).base() <= id; });
}

void IdMap::for_each(const StreamRange& range, RecordVisitor visit) const {
  if (empty()) return;
  LeafTree::Path path = path_near(range.backwards ? range.last : range.first);
  while (IdRun(tree_.view(path)).for_each(range, visit) && (range.backwards ? path.previous() : path.next())) {
  }
}

void IdMap::put(const Record& record) {
  Scratch changed;
  const auto start_run = [&] {
    const IdRun none;
    none.splice(none.end(), none.end(), record, changed);
    push_run(changed.view());
  };
  if (empty()) return start_run();

  const LeafTree::Path path = path_near(record.id);
  const IdRun run(tree_.view(path));
  const IdRun::Cursor from = run.seek(record.id);
  IdRun::Cursor to = from;
  const bool replaces = !to.done() && to.peek().id == record.id;
  if (replaces) to.next();
  const bool overflows = !replaces && tree_.pieces(run.size() + 1, run.bytes().size(), kRunLimits) > 1;
  // Ids mostly come in order, and then the runs that they leave behind are full.
  if (overflows && from.done() && path.is_last()) return start_run();
  run.splice(from, to, record, changed);
  if (!overflows) return replace_run(path, changed.view());

  const IdRun whole(changed.view());
  IdRun::Cursor middle = whole.begin();
  while (middle.index() < whole.size() / 2) middle.next();
  const size_t middle_rank = path.rank() + middle.index();
  Scratch half;
  whole.splice(middle, whole.end(), std::nullopt, half);
  replace_run(path, half.view());
  half.clear();
  whole.copy_from(middle, half);
  insert_run(middle_rank, half.view());
}

void IdMap::erase(StreamId id) {
  if (empty()) return;
  const LeafTree::Path path = path_near(id);
  const IdRun run(tree_.view(path));
  const IdRun::Cursor from = run.seek(id);
  IdRun::Cursor to = from;
  if (to.done() || to.next().id != id) return;
  Scratch changed;
  run.splice(from, to, std::nullopt, changed);
  replace_run(path, changed.view());
}

void IdMap::replace_run_near(StreamId id, Bytes run) {
  if (!empty()) {
    replace_run(path_near(id), run);
  } else if (!run.empty()) {
    push_run(run);
  }
}

void IdMap::insert_run(size_t rank, Bytes run) {
  const IdRun added(run);
  tree_.insert(rank, added.base().ms, run, added.size());
  ++run_count_;
}

void IdMap::replace_run(const LeafTree::Path& path, Bytes run) {
  if (run.empty()) {
    tree_.erase(path);
    --run_count_;
  } else {
    tree_.write(path, run, IdRun(run).size());
  }
}

void IdMap::for_each_run(FunctionRef<void(IdRun)> visit) const {
  tree_.for_each([&](Bytes leaf) {
    visit(IdRun(leaf));
    return true;
  });
}

size_t IdMap::rewrite_run(size_t rank, FunctionRef<void(IdRun, Buffer&)> change) {
  size_t in_run = rank;
  const LeafTree::Path path = tree_.at(in_run);
  Scratch changed;
  change(IdRun(tree_.view(path)), changed);
  if (!changed.empty()) replace_run(path, changed.view());
  return rank - in_run;
}

bool IdMap::free_last(FunctionRef<void(IdRun)> release) {
  return tree_.free_last([&](Bytes leaf) {
    release(IdRun(leaf));
    --run_count_;
  });
}

size_t IdMap::memory_bytes(Sizing sizing, FunctionRef<size_t(IdRun)> outside) const {
  return tree_.memory_bytes(sizing, [&](Bytes leaf) { return outside(IdRun(leaf)); });
}

}  // namespace sardine::stream
