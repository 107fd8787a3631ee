#pragma once

#include "gateway/job.h"

namespace sardine::gateway {

// Tries to run MGET, EXISTS or TOUCH on packed and plain keys of a single server, at one moment and without a write.
// Returns false, having written no reply, if the step is anything else or if a PlainJob must run it after all.
bool try_mixed_read(const Job& job, const Step& step, resp::Writer& out);

}  // namespace sardine::gateway
