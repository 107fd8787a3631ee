#pragma once

#include "gateway/operation.h"
#include "gateway/scratch_engine.h"
#include "pack/layout.h"

namespace sardine::gateway {

// Works out what operations do to an item, and what they reply. It never talks to the backend.
class Applier {
 public:
  Applier(pack::Layout& layout, ScratchEngine& scratch_engine) : layout_(layout), scratch_engine_(scratch_engine) {}

  // Applies a list of operations to the access's item, and returns whether the item changed. A large row is a hash
  // whose fields stay in the backend, so a hash command on one is added to the access's row commands instead.
  //
  // Where rows are stored as text, only hash commands may follow a hash command that writes.
  bool apply(Operation* first, pack::Access& access);
  // Returns a command that runs the operation on a large row. When the backend has run the command, the operation gets
  // its reply and is marked as answered, so the operation must last until then.
  static pack::RowCommand row_command_for(Operation& operation);

 private:
  // These two functions apply one or more operations, move `next` past them, and return whether the item changed.
  // apply_some() runs one operation by its shortcut (see shortcuts.h) if it can, and otherwise calls run_in_engine(),
  // which runs as many as it can in the scratch engine.
  bool apply_some(Operation*& next, Bytes key, pack::Item& item);
  bool run_in_engine(Operation*& next, Bytes key, pack::Item& item);

  pack::Layout& layout_;
  ScratchEngine& scratch_engine_;
};

}  // namespace sardine::gateway
