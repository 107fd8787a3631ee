#include "commands/common/blocking.h"

#include <cmath>
#include <utility>

namespace sardine {

int64_t to_timeout_ms(const Call& c, Bytes seconds) {
  const long double ms = std::ceil(to_long_double(seconds, "ERR timeout is not a float or out of range") * 1000);
  if (ms < 0) throw CommandError("ERR timeout is negative");
  if (ms > 0 && ms > static_cast<long double>(INT64_MAX - c.now_ms())) {
    throw CommandError("ERR timeout is out of range");
  }
  return static_cast<int64_t>(ms);
}

MultiPop MultiPop::parse(Args& args, Bytes front, Bytes back) {
  const auto next_positive = [&](const char* error) {
    return static_cast<size_t>(args.next_integer_in(1, INT64_MAX, error));
  };
  MultiPop pop;
  pop.keys = args.next(next_positive("ERR numkeys should be greater than 0"));
  if (!args.take_flag(front, pop.from_front) && !args.take(back)) throw_syntax_error();
  if (args.take("count", 1)) pop.count = next_positive("ERR count should be greater than 0");
  args.expect_end();
  return pop;
}

}  // namespace sardine
