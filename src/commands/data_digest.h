// DEBUG DIGEST and DEBUG DIGEST-VALUE. They give what Redis gives for the same data.
#pragma once

#include "engine/call.h"

namespace sardine {

void reply_data_digest(Call& c);
// For the keys that remain in the arguments.
void reply_value_digests(Call& c);

}  // namespace sardine
