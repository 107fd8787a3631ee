#pragma once

#include "gateway/watches.h"

namespace sardine::gateway {

// Runs a task of commands on keys, packed or plain, as one atomic step, and writes its reply. If a watched key has
// changed, the reply says so instead. Throws std::runtime_error if the task is refused or the backend fails.
void run_task(const Job& job, Task& task, Watches& watches, resp::Writer& out);

}  // namespace sardine::gateway
