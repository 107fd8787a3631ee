#pragma once

#include "base/random.h"
#include "pack/backend_limits.h"
#include "pack/tree/backend_watch.h"
#include "pack/tree/model_publisher.h"
#include "pack/tree/plain_keys.h"
#include "pack/tree/sweep_plan.h"
#include "pack/tree/tree_scan.h"
#include "pack/tree/tree_writer.h"

namespace sardine::pack {

// Implements the default layout, in which each hash tag has a tree of the backend's hashes. See tree.h for its keys,
// key_format.h for its fields and record_format.h for its values.
class TreeLayout final : public Layout {
 public:
  // Throws Error if the namespace's name is not valid, BackendWatch finds the backend unsafe, or the backend's listpack
  // limits are too low. With Use::kReadOnly it leaves the backend as it is, and may only be read and scanned.
  TreeLayout(client::Client& client, Bytes name_space, Use use = Use::kReadWrite);

  std::unique_ptr<Layout> fork() override { return fork_tree(); }
  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  std::string confirm() override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  bool is_sharded() const override { return client_.is_cluster(); }
  Slot slot_of(Bytes key) override;
  Slot backend_slot(Slot group_slot) const override { return tree_.slot(group_slot); }
  std::string lock(std::span<const Bytes> keys) override;
  void unlock() override { locks_.release(); }
  void read_large_rows(std::span<const RowRead> reads) override;
  bool read_pieces(Bytes key, LongText& text) override;
  void watch(Accesses accesses) override;
  // Only one of a layout's forks may be given this work.
  int64_t maintain() override;
  int64_t now_ms() override { return watch_.now_ms(); }

  Tree& tree() { return tree_; }
  BackendWatch& backend_watch() { return watch_; }
  const KeyPatterns& patterns() const { return watch_.settings().patterns; }
  PlainKeys& plain_keys() { return plain_keys_; }

 private:
  // Holds what a layout's forks have in common.
  struct Shared {
    Shared(client::Client& client, Bytes name_space, Use use);

    Tree tree;
    BackendWatch watch;
    BackendLimits limits;
    ModelStore models;
    ModelPublisher publisher;
    SweepPlan sweeps;
    // Eviction goes on from here on each primary, and is not tried again before this time if it has found nothing.
    struct Eviction {
      TreeScan::Position position;
      int64_t rest_until_us = 0;
    };
    std::map<const client::Node*, Eviction> evictions;
  };
  // Describes a key that a scan has found. The key may have expired.
  struct ScannedKey {
    bool is_placeholder() const { return deadline == PlainKeys::kPlaceholderDeadline; }

    std::string key;
    int64_t deadline;
    // If its value is in another key of the backend, which may be gone, this is that key's letter.
    char own_key = 0;
  };
  using Searches = std::span<const TreeReader::Search* const>;

  TreeLayout(client::Client& client, std::shared_ptr<Shared> shared);
  std::unique_ptr<TreeLayout> fork_tree();

  // These are in tree_layout.cpp.
  //
  // Returns whether the backend has become unsafe, and if so gives every access the error.
  bool refuses(Accesses accesses);
  bool minds_plain_keys() const { return !patterns().empty() && !habits.ignores_plain_keys; }
  void read_records(Accesses accesses);
  // Sets the access's item from what the search has found.
  void decode(const TreeReader::Search& search, int64_t now_ms);
  // Sets `row_size` in the access of each of these large rows and long texts, or fetches a long text if that is the
  // habit. One whose hash is gone is reported as absent.
  void look_into_hashes(Searches large);
  // Returns the accesses that may be written, leaving out the groups with a name that this namespace may not pack now.
  std::vector<Access*> admit(Accesses accesses);
  // Encodes the access's item and queues it in the writer. `kind` is null if the item does not suit a model.
  void add_write(Access& access, ModelPublisher::Kind* kind, const StoredModel* model);

  // These are in tree_layout_scans.cpp.
  //
  // Takes one step of a scan, appends the keys that it finds to `found`, and returns the position at which to go on.
  TreeScan::Position scan_step(TreeScan::Position from, size_t end_tag, size_t count,
                               client::Client::RetryPolicy retry_policy, std::vector<ScannedKey>& found);
  // Returns those of the keys whose values the backend has evicted, or HDEL has emptied. Throws Error if it fails.
  std::set<std::string> find_gone(std::span<const ScannedKey> found);
  // Appends to `keys` the strings and hashes that the placeholders stand for.
  void find_unpacked(std::span<const ScannedKey> found, std::vector<std::string>& keys);
  // Erases the records of those keys that read as absent, and returns how many that was tried for.
  size_t erase_absent(std::span<const Bytes> keys);
  // Scans the next part of the tag in `sweeping_`, and erases its expired keys and emptied large rows. Returns whether
  // it erased any, and they were at least a tenth of the keys that it saw.
  bool sweep_some();
  // Erases some entries that have TTLs from the primary of this slot, if the backend's policy allows that, and returns
  // whether it did. The backend cannot evict those that share a bucket with a permanent entry.
  bool evict_some(Slot slot);

  client::Client& client_;
  std::shared_ptr<Shared> shared_;
  Tree& tree_;
  BackendWatch& watch_;
  Random random_;
  TreeReader reader_;
  TreeLocks locks_;
  TreeWriter writer_;
  TreeScan scanner_;
  PlainKeys plain_keys_;
  std::optional<TreeScan::Position> sweeping_;  // The position of the sweep in progress, if any.
  // These are the models that have been used by writes since the last confirm().
  std::vector<ModelStore::Need> used_models_;
  // This is true in the fork that evicts, which must not set off another eviction.
  bool is_evicting_ = false;
  client::Batch batch_;
};

}  // namespace sardine::pack
