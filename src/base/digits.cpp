#include "base/digits.h"

namespace sardine::digits {

char* print_groups(char* to, uint64_t value) {
  to = print(to, value / kGroup);
  store(to, split(value % kGroup) | kZeros);
  return to + kAtOnce;
}

}  // namespace sardine::digits
