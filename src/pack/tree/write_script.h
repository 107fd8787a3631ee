#pragma once

#include "client/batch.h"

namespace sardine::pack {

// Returns the Lua script that makes every change to the default layout's buckets, which are the backend's hashes that
// hold records. The comment at the top of the script, in write_script.cpp, describes its arguments and its result.
const client::Script& write_script();

// An entry in the script's arguments is one write, with the bucket in which the caller guesses that its key belongs. If
// the entry is simply carried out there, the script reports nothing. Otherwise it reports one of these. A large row is
// a row that has a hash of its own.
enum class WriteOutcome : uint8_t {
  kDoneElsewhere,  // The entry was carried out in another bucket.
  kConflict,       // The entry's condition failed, so nothing in its group was written.
  kMustWait,       // The entry cannot be carried out while its slot is being moved.
  kReplies,        // The entry's commands ran on a large row, and their replies are returned.
  kPlain,          // A plain key has the entry's name, or may have, so nothing in its group was written.
};

}  // namespace sardine::pack
