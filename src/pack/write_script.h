#pragma once

#include "client/batch.h"

namespace sardine::pack {

// Every change to the default layout's buckets is made by this script, which is in write_script.cpp.
const client::Script& write_script();
// What it says of an entry that did not simply go where it was expected to.
enum class WriteOutcome : uint8_t { kDoneElsewhere, kConflict, kMustWait, kReplies };

}  // namespace sardine::pack
