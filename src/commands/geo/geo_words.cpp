#include "commands/geo/geo_words.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"

namespace sardine {

geo::Point next_point(Args& args) {
  const geo::Point point = {args.next_double(), args.next_double()};
  if (!geo::is_on_grid(point)) {
    throw CommandError(fmt::format("ERR invalid longitude,latitude pair {:f},{:f}", point.longitude, point.latitude));
  }
  return point;
}

double next_unit(Args& args) {
  constexpr std::pair<Bytes, double> kUnits[] = {{"m", 1}, {"km", 1000}, {"ft", 0.3048}, {"mi", 1609.34}};
  for (const auto& [name, metres] : kUnits) {
    if (args.take(name)) return metres;
  }
  throw CommandError("ERR unsupported unit provided. please use M, KM, FT, MI");
}

void reply_point(resp::Writer& reply, geo::Point point) {
  reply.array(2);
  for (const double degrees : {point.longitude, point.latitude}) reply.real(print_long_double(degrees));
}

void reply_distance(resp::Writer& reply, double distance) {
  const int64_t scaled = std::llrint(distance * 10'000);
  reply.bulk(fmt::format("{}.{:04}", scaled / 10'000, scaled % 10'000));
}

}  // namespace sardine
