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

  // Returns 0 if no stamp is free.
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
  // For a key that was last used at an earlier time.
  uint8_t stamp_at(int64_t unix_ms, int64_t now_ms);

  // To within a fifth or a second, if that is known.
  std::optional<int64_t> idle_ms(uint8_t stamp, int64_t now_ms) const;
  // How many epochs have begun since. A stamp that names none is the coldest.
  unsigned coldness(uint8_t stamp) const { return static_cast<unsigned>(epochs_.size()) - rank_[renaming_[stamp]]; }

  // Makes all stamps name nothing. They are free after the next sweep.
  void forget_all();
  bool wants_sweep() const { return !retired_.empty(); }
  const Renaming& renaming() const { return renaming_; }
  // A sweep frees only the stamps that had been retired when it began.
  void begin_sweep() { sweeping_ = retired_.size(); }
  void end_sweep();

 private:
  static constexpr int64_t kEpochMs = 1000;
  static constexpr size_t kEpochsPerTurnover = 32;

  struct Epoch {
    uint8_t stamp;
    int64_t first_ms;
    int64_t last_ms;
  };

  void begin_epoch(int64_t now_ms);
  void insert_epoch(size_t position, int64_t unix_ms, int64_t now_ms);
  void merge_epochs(int64_t now_ms);
  void retire(uint8_t stamp, uint8_t successor);

  std::vector<Epoch> epochs_;  // The oldest first.
  std::vector<uint8_t> free_;
  std::vector<uint8_t> retired_;
  size_t sweeping_ = 0;
  Renaming renaming_;
  std::array<uint8_t, 256> rank_{};  // Of each stamp's epoch, from 1.
  size_t used_in_epoch_ = 0;
};

}  // namespace sardine
