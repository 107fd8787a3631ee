#pragma once

#include <tuple>

#include "bus/context.h"
#include "bus/nodes_file.h"

namespace sardine::bus {

// Keeps nodes.conf up to date. Syncing is slow, so only the epochs are waited for.
class ConfigSaver {
 public:
  explicit ConfigSaver(Context& context) : context_(context) {}

  // Writes the file, whether or not it has changed. Returns whether that worked.
  bool save(Durability durability) {
    const Topology& topology = context_.topology;
    has_failed_ = !context_.server.save(print_nodes_file(topology, context_.settings.tls_cluster), durability);
    if (has_failed_) return false;
    written_version_ = topology.version();
    if (durability == Durability::kSynced) {
      synced_version_ = written_version_;
      synced_epochs_ = epochs();
      context_.synced_config_epoch = context_.myself().config_epoch;
    }
    return true;
  }

  // Makes sure that a crash cannot take back an epoch or a vote, and returns whether it could. After a failure, only
  // sync_changes() tries again.
  bool sync_epochs() { return synced_epochs_ == epochs() || (!has_failed_ && save(Durability::kSynced)); }
  void write_changes() {
    if (sync_epochs() && !has_failed_ && written_version_ != context_.topology.version()) save(Durability::kWritten);
  }
  void sync_changes() {
    if (synced_version_ != context_.topology.version()) save(Durability::kSynced);
  }

 private:
  using Epochs = std::tuple<uint64_t, uint64_t, uint64_t>;

  Epochs epochs() const {
    return {context_.topology.current_epoch, context_.topology.last_vote_epoch, context_.myself().config_epoch};
  }

  Context& context_;
  uint64_t written_version_ = 0;
  uint64_t synced_version_ = 0;
  std::optional<Epochs> synced_epochs_;
  bool has_failed_ = false;
};

}  // namespace sardine::bus
