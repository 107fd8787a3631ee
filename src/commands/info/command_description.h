// These functions describe entries of the command table in the forms that COMMAND replies with.
#pragma once

#include "engine/command_table.h"
#include "resp/writer.h"

namespace sardine {

// Writes the names of a key's flags, such as "RW" and "access", as a set.
void write_key_flags(resp::Writer& out, CommandFlags flags);
// Writes one element of COMMAND INFO's reply.
void write_command_info(resp::Writer& out, const ListedCommand& listed);
// Writes one name and its value in the map that COMMAND DOCS replies with.
void write_command_docs(resp::Writer& out, const ListedCommand& listed);

}  // namespace sardine
