#pragma once

#include "gateway/key_accesses.h"
#include "gateway/workbench.h"

namespace sardine::gateway {

// One run of a command that needs several keys together, such as RENAME or MSETNX.
//
// Where the keys share a slot, it reads them, and writes them as one group on condition that none has changed.
//
// Otherwise it locks them, writes the targets, and only then erases RENAME's source, so that a failure in between
// leaves a copy too many and never one too few. It does not rely on the lock, which a writer may not know or may
// outlast: each write is guarded, a try that meets a conflict is undone, and what a source holds when it is erased is
// what its target gets.
class MultiKeyCommand {
 public:
  static bool has(Bytes name);

  // The words must outlast it.
  MultiKeyCommand(pack::Layout& layout, Workbench& workbench, Replies& replies, const Command& command, Words words,
                  bool resp3);
  MultiKeyCommand(const MultiKeyCommand&) = delete;
  MultiKeyCommand& operator=(const MultiKeyCommand&) = delete;
  ~MultiKeyCommand();

  // Returns the reply, or throws CommandError.
  Slice run();

 private:
  // A key that is to be written, and what it held.
  struct Change {
    pack::Access* access;
    pack::Item before;
  };

  void lock();
  // These return false if there was a conflict, and then they have changed nothing.
  bool try_as_group();
  bool try_in_steps();
  bool erase_source(Change& source, Change& target);

  std::vector<Change> apply(KeyAccesses& accesses);
  std::vector<Change> transfer(std::vector<Change>& keys);
  void store_moved_item(const Change& source, const Change& target);
  void undo(std::span<const Change> changes);
  bool is_out_of_time() const;
  bool renames() const { return command_.name.starts_with("rename"); }

  pack::Layout& layout_;
  Workbench& workbench_;
  Replies& replies_;
  const Command& command_;
  Words words_;
  bool resp3_;
  std::vector<Bytes> keys_;
  int64_t end_us_;
  bool shares_slot_ = true;
  bool is_locked_ = false;
  Slice reply_;
};

}  // namespace sardine::gateway
