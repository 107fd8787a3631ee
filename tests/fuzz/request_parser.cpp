// Any bytes must parse without a fault, and to the same result however they are split.
#include <cstdlib>

#include "../unit/parsed_stream.h"
#include "base/random.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sardine;
  if (size == 0) return 0;
  // The first byte chooses the limits and the splits.
  const resp::RequestLimits limits = {.max_bulk_bytes = size_t{1} << 20, .authenticated = data[0] % 2 == 0};
  Random random(data[0]);
  const Bytes stream(reinterpret_cast<const char*>(data) + 1, size - 1);

  const ParsedStream whole = parse_in_pieces(stream, limits, [&] { return size; });
  if (parse_in_pieces(stream, limits, [&] { return 1 + random.below(4 + size / 16); }) != whole) std::abort();
  return 0;
}
