#pragma once

#include "store/leaf_tree.h"
#include "types/stream/id_run.h"

namespace sardine::stream {

// Any number of records, as a tree of runs. Their values are opaque to it. A view is good until the map changes.
class IdMap {
 public:
  explicit IdMap(Storage& storage) : tree_(storage) {}

  size_t size() const { return tree_.size(); }
  bool empty() const { return tree_.empty(); }
  size_t run_count() const { return run_count_; }

  std::optional<Bytes> find(StreamId id) const { return run_near(id).find(id); }
  void for_each(const StreamRange& range, RecordVisitor visit) const;

  // These keep the runs short.
  void put(const Record& record);
  void erase(StreamId id);

  // For an owner that decides where the runs end. The run near an id is the one that would hold it, and is empty only
  // if the map is.
  IdRun run_near(StreamId id) const { return empty() ? IdRun() : IdRun(tree_.view(path_near(id))); }
  void replace_run_near(StreamId id, Bytes run);
  void push_run(Bytes run) { insert_run(size(), run); }
  void for_each_run(FunctionRef<void(IdRun)> visit) const;
  // Has `change` write a new form of the run with the record of this rank, with the same ids, or nothing to leave it.
  // Returns the rank of the run's first record.
  size_t rewrite_run(size_t rank, FunctionRef<void(IdRun, Buffer&)> change);

  // Frees the last run, if there is one, after `release` sees it. Returns whether any remain.
  bool free_last(FunctionRef<void(IdRun)> release);
  // `outside` tells what a run's values own elsewhere.
  size_t memory_bytes(Sizing sizing, FunctionRef<size_t(IdRun)> outside) const;

 private:
  LeafTree::Path path_near(StreamId id) const;
  void insert_run(size_t rank, Bytes run);
  void replace_run(const LeafTree::Path& path, Bytes run);

  LeafTree tree_;
  size_t run_count_ = 0;
};

}  // namespace sardine::stream
