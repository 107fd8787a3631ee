#include "base/version.h"

namespace sardine {

std::string_view sardine_version() { return SARDINE_VERSION; }

}  // namespace sardine
