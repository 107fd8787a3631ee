// These functions hash stored data, so that the contents of two servers can be compared.
#pragma once

#include "engine/call.h"

namespace sardine {

void reply_data_digest(Call& c);
// Replies to DEBUG DIGEST-VALUE with a hash for each key that remains in the arguments. These too equal Redis's.
void reply_value_digests(Call& c);

}  // namespace sardine
