// The connection commands share these checks with other command families.
#pragma once

#include "engine/call.h"

namespace sardine {

// Throws CommandError unless the text is printable ASCII without spaces, as a field of CLIENT LIST must be. `what`
// names the text in the error.
void check_client_label(Bytes text, Bytes what = "Client names");

// Returns the index. Throws CommandError if there is no such database.
size_t checked_database_index(Call& c, int64_t index);

}  // namespace sardine
