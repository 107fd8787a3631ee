// These handlers are the subcommands of MEMORY that reply with text for people to read.
#pragma once

namespace sardine {

struct Call;

void memory_doctor(Call& c);
void memory_malloc_stats(Call& c);

}  // namespace sardine
