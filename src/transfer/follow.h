#pragma once

#include "transfer/copier.h"

namespace sardine::transfer {

// Copies the sources, and keeps the target current with the live ones until a stop is requested. It then brings the
// target up to date once more. It prints how it follows each source, and the lag. Outages are waited out, and other
// failures throw std::runtime_error.
void follow(Ends& ends, Copier& copier);

}  // namespace sardine::transfer
