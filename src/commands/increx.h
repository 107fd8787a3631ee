#pragma once

#include "engine/call.h"

namespace sardine {

void increx(Call& c);

}  // namespace sardine
