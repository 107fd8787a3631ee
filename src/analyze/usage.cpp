#include "analyze/usage.h"

#include <charconv>

#include "base/ascii.h"
#include "base/numbers.h"
#include "resp/reply.h"

namespace sardine::analyze {

// A command's line looks like "cmdstat_get:calls=5,usec=20".
void Usage::add_info(Bytes info) {
  constexpr Bytes kStart = "\ncmdstat_";
  constexpr Bytes kCalls = ":calls=";
  for (size_t at = info.find(kStart); at != Bytes::npos; at = info.find(kStart, at + 1)) {
    const Bytes line = info.substr(at + kStart.size());
    const size_t name_end = line.find(kCalls);
    uint64_t count = 0;
    if (name_end != Bytes::npos) std::from_chars(line.begin() + name_end + kCalls.size(), line.end(), count);
    if (count > 0) calls[lowercase(line.substr(0, name_end))] += count;
  }
  const auto uptime = static_cast<double>(resp::info_number(info, "uptime_in_seconds"));
  // In a server's first minutes, loading would count for too much.
  constexpr double kLeastSeconds = 600;
  for (const Bytes field : {"used_cpu_sys", "used_cpu_user"}) {
    busy_cores += parse_double(resp::info_field(info, field)).value_or(0) / std::max(uptime, kLeastSeconds);
  }
  has_field_deadlines = has_field_deadlines || resp::info_has_field_deadlines(info).value_or(false);
  has_functions = has_functions || resp::info_number(info, "number_of_libraries") > 0;
  evicts_any_key = evicts_any_key || (resp::info_field(info, "maxmemory_policy").starts_with("allkeys") &&
                                      resp::info_number(info, "maxmemory") > 0);
}

}  // namespace sardine::analyze
