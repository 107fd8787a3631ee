#pragma once

#include "transfer/ends.h"

namespace sardine::transfer {

// Holds the options of `sardine migrate`.
struct MigrateOptions {
  EndOptions ends;
  bool follows = false;
  bool replaces = false;
  // This is the ledger's path. If it is empty, the ledger is in the user's folder for state.
  std::string state_path;
};

// Copies the sources to the target, and prints a summary. Throws std::runtime_error, with one line that has the cause
// and what was copied, if the copy is not whole.
void migrate(const MigrateOptions& options);

}  // namespace sardine::transfer
