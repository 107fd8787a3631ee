#pragma once

#include "gateway/job.h"

namespace sardine::gateway {

// These functions serve commands that only the backend can run, and that are not about particular keys' values. They
// throw std::runtime_error if the backend fails.

// Runs a command on every primary, and replies as the first does.
void run_on_every_primary(const Job& job, Words words, resp::Writer& out);
// Runs WAIT or WAITAOF on every primary, and replies with the lowest counts.
void wait_for_replicas(const Job& job, Words words, resp::Writer& out);
// Asks the backend about a command that the gateway does not know, such as a module's. Throws CommandError if the
// backend does not know it either, or if it is for administrators.
Step describe_foreign_command(const Job& job, Words words);

}  // namespace sardine::gateway
