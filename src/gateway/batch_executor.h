#pragma once

#include <absl/container/flat_hash_map.h>

#include "gateway/early_reads.h"

namespace sardine::gateway {

// Carries out a round's operations, so that each client's writes become visible in the order that it sent them.
//
// It goes in steps, each of which is one batch of reads and one of writes for all the clients. A step takes from each
// pipeline the reads at its front, and then a window: the operations that follow, as far as their keys share a slot. A
// window's keys are written as one group, all at one moment, on condition that none of those that were read has
// changed. If another process has got in first, the window is applied again, and is made smaller so that it soon gets
// through.
//
// All the operations on one key are applied together, which joins the windows that they are in. So a hot key costs one
// write a step, however many clients want it.
class BatchExecutor {
 public:
  // Unless it keeps the order, only the operations on each key do, and a step takes all of a pipeline.
  BatchExecutor(pack::Layout& layout, Workbench& workbench, Replies& replies, bool keeps_order)
      : layout_(layout),
        workbench_(workbench),
        replies_(replies),
        applier_(layout, workbench, replies),
        early_reads_(layout, applier_, replies),
        keeps_order_(keeps_order) {}

  // Takes one client's operations, which must last until run() has given them their replies.
  void add(std::span<Operation> operations);
  void run();

 private:
  // The backend serves nobody else while it writes a group.
  static constexpr size_t kMaxWindowKeys = 512;

  struct Pipeline {
    std::span<Operation> left;
    // Just past its last write.
    const Operation* writes_end;
    size_t key_limit = kMaxWindowKeys;
    size_t read_limit = SIZE_MAX;
    bool may_guess = true;

    // The current step's parts of `left`.
    std::span<Operation> early_reads;
    std::span<Operation> window;
    size_t window_keys = 0;
    // The window's keys need no order among themselves, so each is written on its own.
    bool is_loose = false;
  };

  void plan(Pipeline& pipeline);
  void plan_window(Pipeline& pipeline, std::span<Operation> rest);
  void plan_operation(Pipeline& pipeline, Operation& operation);
  bool is_in_window(const Pipeline& pipeline, const Operation& operation) const;
  KeyWork& work_for(Operation& operation);

  void read();
  void enlist(Pipeline& pipeline);
  bool can_follow(const KeyWork& work, const Operation& operation) const;
  void commit();
  bool apply(KeyWork& work);
  void take_outcome(KeyWork& work);
  void adjust_limits(Pipeline& pipeline);
  void advance(Pipeline& pipeline);
  void end_step();

  void fail(Operation& operation, Bytes error);
  std::span<KeyWork* const> works() const { return std::span(work_pointers_).first(work_count_); }

  pack::Layout& layout_;
  Workbench& workbench_;
  Replies& replies_;
  Applier applier_;
  EarlyReads early_reads_;
  bool keeps_order_;
  std::vector<Pipeline> pipelines_;
  // Kept from step to step, with their strings' memory.
  std::deque<KeyWork> works_;
  std::vector<KeyWork*> work_pointers_;
  size_t work_count_ = 0;
  absl::flat_hash_map<absl::string_view, KeyWork*> by_key_;
  std::vector<pack::Access*> accesses_;
  std::vector<Operation*> unconfirmed_;
  bool has_met_moving_slot_ = false;
  // How many of the latest keys that commands added to were new.
  size_t new_key_streak_ = kMaxWindowKeys;
};

}  // namespace sardine::gateway
