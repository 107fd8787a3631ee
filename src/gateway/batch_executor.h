#pragma once

#include <absl/container/flat_hash_map.h>

#include "gateway/early_reads.h"

namespace sardine::gateway {

// Carries out many clients' operations on packed keys, so that each client's writes become visible in the order that it
// sent them. A pipeline is one client's operations.
//
// It goes in steps, each of which is one batch of reads and one of writes for all the clients. A step takes from each
// pipeline the reads at its front, which are called early reads, and then a window: the operations that follow, as far
// as their keys share a slot. A window's keys are written as one group, all at one moment, on condition that none of
// the keys that were read has changed. If another process has got in first, the window is applied again, and is made
// smaller so that it soon gets through.
//
// All the operations on one key are applied together, so windows that share a key are written as one group. So a hot
// key costs one write a step, however many clients want it.
class BatchExecutor {
 public:
  // If `keeps_order` is false, only operations on the same key stay in order, and a step takes a whole pipeline.
  BatchExecutor(pack::Layout& layout, ScratchEngine& scratch_engine, bool keeps_order)
      : layout_(layout),
        scratch_engine_(scratch_engine),
        applier_(layout, scratch_engine),
        early_reads_(layout, applier_),
        keeps_order_(keeps_order) {}

  // Takes one client's operations, which must last until run() has given them their replies.
  void add(std::span<Operation> operations);
  // Runs steps until every operation that was added has its reply. A failed access becomes an error reply. A pipeline
  // is left unfinished, though, once one of its operations has been diverted or has met an outage of the backend.
  void run();

 private:
  // Windows are limited because the backend serves nobody else while it writes a group.
  static constexpr size_t kMaxWindowKeys = 512;
  // Windows that share a key are joined into one group. If a window's next request would make its group larger than
  // this, the window ends before that request. It never ends within a request for this reason.
  static constexpr size_t kMaxGroupKeys = 2 * kMaxWindowKeys;

  // After this many steps in a row that get nowhere, a request is diverted to a job, which can lock its keys.
  static constexpr int kMostFruitlessSteps = 16;

  // Tracks one client's operations from step to step.
  struct Pipeline {
    std::span<Operation> left;  // The operations from the first unanswered one on.
    // This points just past the pipeline's last write.
    const Operation* writes_end;
    // These limit the keys in the next window and the early reads of the next step. Both shrink after a conflict.
    size_t key_limit = kMaxWindowKeys;
    size_t read_limit = SIZE_MAX;
    // This becomes false once a window with a key that was guessed to be absent has had a conflict.
    bool may_guess = true;
    int fruitless_steps = 0;

    // These are the parts of `left` that the current step takes.
    std::span<Operation> early_reads;
    std::span<Operation> window;
    // This is the number of distinct keys in the window.
    size_t window_keys = 0;
    // If this is true, the window's keys need no order among themselves, so each is written on its own.
    bool is_loose = false;
  };

  // Chooses the pipeline's early reads and its window for this step.
  void plan(Pipeline& pipeline);
  // Chooses the window from the front of `rest`, which is what follows the early reads.
  void plan_window(Pipeline& pipeline, std::span<Operation> rest);
  // Counts the operation's key as part of the window, and decides whether the step must read that key.
  void plan_operation(Pipeline& pipeline, Operation& operation);
  // Returns whether the pipeline's window already has an operation on this operation's key.
  bool is_in_window(const Pipeline& pipeline, const Operation& operation) const;
  // Returns this step's KeyWork for the operation's key, making it if need be, and points the operation to it.
  KeyWork& work_for(Operation& operation);

  // Reads the keys that the step needs from the backend, and answers the early reads.
  void read();
  // Appends the window's operations to their keys' lists, and joins those keys into one group if their order matters.
  // It shortens the window if what has been read shows that it must end sooner.
  void enlist(Pipeline& pipeline);
  // Returns whether the operations can all be enlisted now. If they cannot be run here at all, it diverts them.
  bool admit(std::span<Operation> operations) const;
  // Gives the error of a key that could not be read to the operations, and returns whether there was one. An operation
  // that replaces or erases the key does not need the read.
  static bool fail_if_unread(std::span<Operation> operations);
  // Returns whether the operation can be applied in the same step as those that are already listed for its key.
  bool can_follow(const KeyWork& work, const Operation& operation) const;
  // Applies every key's operations, sends the backend the groups that need writing or checking, and takes the outcomes.
  void commit();
  // Applies the key's operations to its item, and returns whether their replies depend on a commit.
  bool apply(KeyWork& work);
  // Marks the key's operations as answered if the commit succeeded. After a conflict they are left to be tried again.
  // After an error the writes get that error, and the reads are left to be tried again.
  void take_outcome(KeyWork& work);
  // Shrinks the pipeline's limits after a conflict, and grows them otherwise. After a conflict on a guessed key, it
  // stops the guessing instead.
  void adjust_limits(Pipeline& pipeline);
  // Adjusts the pipeline's limits, and drops the answered operations from its front. It ends the pipeline if an
  // operation has been diverted or has met an outage.
  void advance(Pipeline& pipeline);
  // Frees the step's KeyWorks for reuse, and removes the pipelines that are finished.
  void end_step();

  // Returns the KeyWork of each key in the current step.
  std::span<KeyWork* const> works() const { return std::span(work_pointers_).first(work_count_); }

  pack::Layout& layout_;
  ScratchEngine& scratch_engine_;
  Applier applier_;
  EarlyReads early_reads_;
  bool keeps_order_;
  std::vector<Pipeline> pipelines_;
  // These objects are reused from step to step, so that their strings keep their memory. The first `work_count_` of
  // them are in use.
  std::deque<KeyWork> works_;
  std::vector<KeyWork*> work_pointers_;
  size_t work_count_ = 0;
  absl::flat_hash_map<absl::string_view, KeyWork*> by_key_;
  // This lists the accesses of the read or the commit that is being made.
  std::vector<pack::Access*> accesses_;
  // These writes have been answered, but get an error instead if Layout::confirm() fails at the end of run().
  std::vector<Operation*> unconfirmed_;
  // This is true if a write in this run() has had a conflict because its slot is being moved between nodes.
  bool has_met_moving_slot_ = false;
  // This counts how many keys in a row turned out to be new when they were read for a command that adds data. A long
  // streak lets the executor guess that such keys are absent, and skip reading them.
  size_t new_key_streak_ = kMaxWindowKeys;
};

}  // namespace sardine::gateway
