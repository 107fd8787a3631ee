#pragma once

#include "pack/tree/namespace_settings.h"

namespace sardine::pack {

// Says whether a process may write to the backend.
enum class Use : uint8_t { kReadWrite, kReadOnly };

// Checks about once a second that the backend is safe for the default layout: its eviction policy must spare keys
// without a TTL, and the namespace must have a format that this program knows and the patterns that it began with. It
// also tracks the backend's clock and memory, and records the settings in a namespace that has none.
class BackendWatch {
 public:
  // Every process that is running notices a change of the settings within this time.
  static constexpr auto kTimeToNotice = std::chrono::milliseconds(2500);

  // Makes the first check. Throws Error if the backend is unsafe, or answers with an error. With
  // Use::kReadOnly it records nothing, and throws if the namespace is not there.
  BackendWatch(client::Client& client, Tree& tree, Use use);

  // Checks the backend if it is time to, and returns whether it did.
  bool look_if_due();
  // Returns the error that every access must get if the backend has become unsafe, and otherwise an empty string.
  const std::string& refusal() const { return refusal_; }
  // Returns the Unix time by the backend's clock. All processes must use that clock, or one could remove an entry that
  // another does not yet consider expired.
  int64_t now_ms() const;

  const NamespaceSettings& settings() const { return settings_; }
  // Returns whether the namespace has since been given other patterns than those in settings().
  bool has_stale_patterns() const { return has_stale_patterns_; }
  // Gives the namespace the newest format. Throws Error if that fails.
  void upgrade();
  // Records new patterns. Throws Error if that fails, or if `replaces` is false and the namespace has others.
  void record_patterns(const KeyPatterns& patterns, bool replaces);
  // Records the settings again after a flush, and returns the backend's error or an empty string.
  std::string restore_settings();

  // Returns whether what only format 2 has may be written.
  bool allows_format_2() const;
  // Returns whether entries with TTLs are to be evicted when the backend is full.
  bool evicts() const { return has_volatile_policy_ && allows_format_2(); }
  // Returns a slot of a primary that was over its memory limit at the last check, and forgets it.
  std::optional<Slot> take_full_primary();

 private:
  // Makes one check, updates the refusal and the clock's offset, and sets the time of the next check.
  void look(client::Client::RetryPolicy retry_policy);
  // Compares what the namespace records with `settings_`, and returns the reason to refuse it, if there is one.
  std::string review(const NamespaceSettings& recorded);

  client::Client& client_;
  Tree& tree_;
  Use use_;
  client::Batch batch_;
  NamespaceSettings settings_;
  std::string refusal_;
  bool has_stale_patterns_ = false;
  bool has_volatile_policy_ = false;
  std::vector<Slot> full_primaries_;
  int64_t clock_offset_us_ = 0;  // The backend's time minus this machine's.
  int64_t next_look_us_ = 0;
  // After an upgrade, processes that know only format 1 may go on writing until this time.
  std::chrono::steady_clock::time_point upgrade_settles_;
};

}  // namespace sardine::pack
