// What the connection commands share with other families.
#pragma once

#include "engine/call.h"

namespace sardine {

// Throws unless the text could be one field of CLIENT LIST. `what` names it in the error.
void check_client_label(Bytes text, Bytes what = "Client names");

// Throws unless there is such a database.
size_t checked_database_index(Call& c, int64_t index);

}  // namespace sardine
