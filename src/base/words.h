#pragma once

#include <span>

#include "base/bytes.h"

namespace sardine {

// Words is a view of some or all of a request's words. They point into the request, and are good for as long as it is.
using Words = std::span<const Bytes>;

}  // namespace sardine
