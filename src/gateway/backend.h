#pragma once

#include <set>

#include "gateway/lane.h"
#include "gateway/options.h"

namespace sardine::gateway {

// Represents one of the backend's databases: its connections, its layout, its lanes, and the work that goes on there in
// the background.
class Backend {
 public:
  // Connects to the database with this number, or else to the URL's. Throws what open_layout() does.
  Backend(const Options& options, std::optional<int> database, Fibers& fibers, ScratchEngine& scratch_engine);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  void start_upkeep();
  // The fibers of the upkeep end when they next wake.
  void stop_upkeep() { is_stopping_ = true; }

  client::Client& client() { return client_; }
  // Only the functions that never talk to the backend may be called on this layout. A Worker has one for the others.
  pack::Layout& layout() { return *layout_; }
  // Returns whether the namespace has patterns, so that other keys and commands pass through.
  bool passes_through() const { return !patterns_.empty(); }
  const pack::KeyPatterns& patterns() const { return patterns_; }
  // Returns whether the key is packed if it holds a string or a hash.
  bool packs(Bytes key) const { return !passes_through() || patterns_.matches(key); }
  // Returns the text with which the namespace's own keys start.
  Bytes own_prefix() const { return own_prefix_; }
  // Returns the error for a key that may not pass through, or nothing. Once the namespace has been given other
  // patterns, any key may be packed elsewhere.
  Bytes refusal_of(Bytes key) const {
    if (watch_->has_stale_patterns()) return watch_->refusal();
    return key.starts_with(own_prefix_) ? "ERR The keys of the gateway's namespace are not for clients" : Bytes();
  }
  // Records the namespace's settings again after a flush. If that fails, the upkeep does it within a second.
  void restore_namespace() { watch_->restore_settings(); }
  // Returns the backend's slot for a plain key.
  Slot plain_slot(Bytes key) const { return client_.is_cluster() ? slot_of(key) : 0; }

  Lane& lane_for(const Operation& operation);
  // Returns an idle worker, or a new one.
  std::unique_ptr<Worker> borrow_worker();
  void give_back(std::unique_ptr<Worker> worker);

  // These are the names that blocked commands have pinned. The upkeep renews their pins.
  std::multiset<std::string, std::less<>> long_pins;

 private:
  void maintain();
  void watch_over();
  // Packs the plain strings and hashes that match.
  void adopt_all();
  // Goes once through the plain keys, and returns whether none is left that could be packed.
  bool try_to_adopt_all(Worker& worker);

  const Options& options_;
  Fibers& fibers_;
  ScratchEngine& scratch_engine_;
  client::Client client_;
  std::unique_ptr<pack::Layout> layout_;
  pack::BackendWatch* watch_ = nullptr;  // It is null for an open layout.
  pack::KeyPatterns patterns_;
  std::string own_prefix_;
  absl::flat_hash_map<std::pair<const client::Node*, Lane::Kind>, std::unique_ptr<Lane>> lanes_;
  std::vector<std::unique_ptr<Worker>> idle_workers_;
  bool is_stopping_ = false;
};

}  // namespace sardine::gateway
