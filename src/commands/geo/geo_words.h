// These helpers parse and write the places and distances of the geo commands.
#pragma once

#include "engine/args.h"
#include "resp/writer.h"
#include "types/geo/area.h"

namespace sardine {

// Consumes a longitude and a latitude. Throws CommandError if they are not numbers or are out of range.
geo::Point next_point(Args& args);
// Consumes M, KM, FT or MI, and returns that unit's length in metres. Throws CommandError for any other word.
double next_unit(Args& args);

// Replies with an array of the longitude and the latitude.
void reply_point(resp::Writer& reply, geo::Point point);
// Replies with the distance as text with four decimals.
void reply_distance(resp::Writer& reply, double distance);

}  // namespace sardine
