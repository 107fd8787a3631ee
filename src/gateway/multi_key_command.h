#pragma once

#include "gateway/job.h"

namespace sardine::gateway {

// Runs one request for a command that needs several keys together, such as RENAME or MSETNX.
//
// Where the keys share a slot, it reads them, and writes them as one group on condition that none has changed.
//
// Otherwise it locks them, writes the targets, and only then erases RENAME's source, so that a failure in between may
// leave the value under both keys, but never loses it. It does not rely on the lock, since another writer may ignore
// it, and it may lapse. So each write happens only if its key is unchanged, and a try that meets a conflict is undone.
// The target gets whatever the source holds at the moment when it is erased.
class MultiKeyCommand {
 public:
  // The step's words must outlive this object.
  MultiKeyCommand(const Job& job, const Step& step);
  MultiKeyCommand(const MultiKeyCommand&) = delete;
  MultiKeyCommand& operator=(const MultiKeyCommand&) = delete;
  // Releases the lock, if run() took one.
  ~MultiKeyCommand();

  // Runs the command, trying again after each conflict, and writes the reply. Throws NeedsBackend if it meets a plain
  // key, and CommandError if the backend fails or conflicts go on for too long.
  void run(resp::Writer& out);

 private:
  // Holds a key that is to be written, and the item that the key held before.
  struct Change {
    pack::Access* access;
    pack::Item before;
  };

  // Locks the keys, unless they are locked or the command only reads keys in several slots. Throws CommandError if that
  // fails.
  void lock();
  // These three functions return false if there was a conflict, and then they have changed nothing. try_as_group()
  // makes one try with a single atomic write. try_in_steps() makes one with separate writes, for keys in different
  // slots. erase_source() is its last step for a RENAME, and undoes the write to the target if the source cannot be
  // erased.
  bool try_as_group();
  bool try_in_steps();
  bool erase_source(Change& source, Change& target);

  // Runs the command on what has been read, and leaves the new items in the accesses. Returns the keys that have
  // changed, with RENAME's source last.
  std::vector<Change> apply(pack::KeyAccesses& accesses);
  // Gives the source's item to the target of a RENAME or COPY, if the reply says that the command took effect. Returns
  // the keys that change, with the target first.
  std::vector<Change> transfer(std::vector<Change>& keys);
  // Gives the target the last value of a source that changed after it was copied, and has now been erased. If the
  // target cannot take the value, this puts the source back and throws CommandError.
  void store_moved_item(const Change& source, const Change& target);
  // Puts back what the keys held before. A key that another client has written since then keeps its new value.
  void undo(std::span<const Change> changes);
  bool is_out_of_time() const;
  bool moves_value() const { return plan_.transfer == Transfer::kMovesValue; }

  pack::Layout& layout_;
  ScratchEngine& scratch_engine_;
  const CommandPlan& plan_;
  Words words_;
  // These are the command's distinct keys, sorted.
  std::vector<Bytes> keys_;
  // This is the time, on the steady clock, after which conflicts are no longer retried.
  int64_t end_us_;
  // This is true if the keys can be written as one group: they share a slot, and it has not been found to be moving.
  bool shares_slot_ = true;
  bool is_locked_ = false;
  resp::Writer reply_;
};

}  // namespace sardine::gateway
