#pragma once

#include "gateway/workbench.h"

namespace sardine::gateway {

// Works out what operations do to an item, and what they reply. It never talks to the backend.
class Applier {
 public:
  Applier(pack::Layout& layout, Workbench& workbench, Replies& replies)
      : layout_(layout), workbench_(workbench), replies_(replies) {}

  // Applies a list of operations to the access's item, and returns whether that changed. A hash command on a large row
  // is added to the access's row commands instead.
  //
  // Where rows are stored as text, only hash commands may follow one that writes.
  bool apply(Operation* first, pack::Access& access);
  // When the backend has run it, it gives the operation its reply and marks it as answered.
  pack::RowCommand row_command_for(Operation& operation);

 private:
  // These take operations from the front of a list, and return whether the item changed.
  bool apply_some(Operation*& next, Bytes key, pack::Item& item);
  bool run_in_engine(Operation*& next, Bytes key, pack::Item& item);

  pack::Layout& layout_;
  Workbench& workbench_;
  Replies& replies_;
};

}  // namespace sardine::gateway
