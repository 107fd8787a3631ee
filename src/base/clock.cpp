#include "base/clock.h"

#include <chrono>

namespace sardine {
namespace {

template <class Source>
int64_t microseconds() {
  return std::chrono::duration_cast<std::chrono::microseconds>(Source::now().time_since_epoch()).count();
}

}  // namespace

int64_t SystemClock::unix_us() { return microseconds<std::chrono::system_clock>(); }

int64_t SystemClock::steady_us() { return microseconds<std::chrono::steady_clock>(); }

}  // namespace sardine
