#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace sardine {

// Tells from a one-byte stamp when a key was last used.
//
// A stamp names an epoch, which is a stretch of time. An epoch lasts a second, or less if a 32nd of the keys are used
// in it, so the order is as fine on a busy server as on a quiet one. When stamps run short, the neighbouring epochs
// that are shortest for their age are merged. Their stamps are free again once a sweep has renamed them in every key.
class RecencyStamps {
 public:
  using Renaming = std::array<uint8_t, 256>;

  RecencyStamps();

  // Returns the new stamp for a key that has just been used, or 0 if no stamp is free.
  uint8_t after_use(uint8_t stamp, size_t key_count, int64_t now_ms) {
    if (epochs_.empty() || now_ms - epochs_.back().first_ms >= kEpochMs ||
        used_in_epoch_ > key_count / kEpochsPerTurnover) {
      begin_epoch(now_ms);
      if (epochs_.empty()) return 0;
    }
    Epoch& current = epochs_.back();
    current.last_ms = now_ms;
    used_in_epoch_ += stamp != current.stamp ? 1 : 0;
    return current.stamp;
  }
  // Returns the stamp for a key that was last used at `unix_ms`, or 0 if that needs a new stamp and none is free.
  uint8_t stamp_at(int64_t unix_ms, int64_t now_ms);

  // Returns how long ago a key with this stamp was used, or nothing if that time is known neither to within 20% nor to
  // within a second.
  std::optional<int64_t> idle_ms(uint8_t stamp, int64_t now_ms) const;
  // Returns how many epochs are newer than the stamp's. A stamp that names no epoch is the coldest.
  unsigned coldness(uint8_t stamp) const { return static_cast<unsigned>(epochs_.size()) - rank_[renaming_[stamp]]; }

  // Forgets all the epochs. Their stamps are free again after the next sweep.
  void forget_all();
  bool wants_sweep() const { return !retired_.empty(); }
  // Returns a table that maps each retired stamp to its replacement, and every other stamp to itself.
  const Renaming& renaming() const { return renaming_; }
  // A sweep frees only the stamps that had been retired when it began.
  void begin_sweep() { sweeping_ = retired_.size(); }
  void end_sweep();

 private:
  static constexpr int64_t kEpochMs = 1000;
  // An epoch ends early once more than one key in this many has been used in it.
  static constexpr size_t kEpochsPerTurnover = 32;

  struct Epoch {
    uint8_t stamp;
    int64_t first_ms;
    int64_t last_ms;
  };

  void begin_epoch(int64_t now_ms);
  void insert_epoch(size_t position, int64_t unix_ms, int64_t now_ms);
  void merge_epochs(int64_t now_ms);
  // Takes a stamp out of use. It counts as `successor` until a sweep has replaced it in every key.
  void retire(uint8_t stamp, uint8_t successor);

  std::vector<Epoch> epochs_;     // The oldest is first.
  std::vector<uint8_t> free_;     // These stamps can be given to new epochs.
  std::vector<uint8_t> retired_;  // These stamps are out of use, but keys may still have them.
  size_t sweeping_ = 0;           // The running sweep will free this many stamps from the front of `retired_`.
  Renaming renaming_;
  std::array<uint8_t, 256> rank_{};  // The position of each stamp's epoch in `epochs_`, counted from 1.
  size_t used_in_epoch_ = 0;         // This counts the keys that have been used in the newest epoch.
};

}  // namespace sardine
