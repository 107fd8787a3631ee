#pragma once

#include "base/random.h"
#include "pack/backend_limits.h"
#include "pack/backend_watch.h"
#include "pack/sweep_plan.h"
#include "pack/teacher.h"
#include "pack/tree_walk.h"
#include "pack/tree_writer.h"

namespace sardine::pack {

// The default layout: see tree.h for its keys, key_format.h for its fields and record_format.h for its values.
class TreeLayout final : public Layout {
 public:
  TreeLayout(client::Client& client, Bytes name_space);

  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  std::string confirm() override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  bool is_sharded() const override { return client_.is_cluster(); }
  client::Slot slot_of(Bytes key) override;
  std::string lock(std::span<const Bytes> keys) override;
  void unlock() override { locks_.release(); }
  void read_large_rows(std::span<const RowRead> reads) override;
  int64_t maintain() override;
  int64_t now_ms() override { return watch_.now_ms(); }

 private:
  struct Sighting {
    std::string key;
    int64_t deadline;
    bool is_large_row;
  };

  bool refuses(Accesses accesses);
  void drop_emptied_rows(std::span<const TreeReader::Search* const> large);
  void add_write(Access& access, Teacher::Kind* kind);
  TreeWalk::Position walk(TreeWalk::Position from, size_t end_tag, size_t count, client::Client::Patience patience,
                          std::vector<Sighting>& found);
  bool sweep_some();

  client::Client& client_;
  Tree tree_;
  BackendWatch watch_;
  BackendLimits limits_;
  Random random_;
  TreeReader reader_;
  TreeLocks locks_;
  TreeWriter writer_;
  TreeWalk walk_;
  ModelStore models_;
  Teacher teacher_;
  SweepPlan sweeps_;
  std::optional<TreeWalk::Position> sweeping_;
  // Those that the writes since the last confirm() have used.
  std::set<const StoredModel*> used_models_;
  client::Batch batch_;
};

}  // namespace sardine::pack
