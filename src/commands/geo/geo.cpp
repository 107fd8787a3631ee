// These commands store places in a sorted set and read them back. Searching is in geo_search.cpp.
#include "commands/families.h"
#include "commands/geo/geo_words.h"
#include "engine/call.h"
#include "types/set/sorted_set.h"

namespace sardine {
namespace {

std::optional<geo::Point> place_of(const SortedSet& set, Bytes member) {
  const auto score = set.score(member);
  return score ? std::optional(geo::point_of(*score)) : std::nullopt;
}

void geoadd(Call& c) {
  const Bytes key = c.args.next();
  bool only_new = false;
  bool only_existing = false;
  bool count_changed = false;
  while (c.args.take_flag("nx", only_new) || c.args.take_flag("xx", only_existing) ||
         c.args.take_flag("ch", count_changed)) {
  }
  if (c.args.empty() || c.args.size() % 3 != 0 || (only_new && only_existing)) return c.fail(kSyntaxError);
  std::vector<std::pair<double, Bytes>> places;
  while (!c.args.empty()) {
    const double score = geo::score_of(next_point(c.args));
    places.emplace_back(score, c.args.next());
  }

  auto set = c.db.edit<SortedSet>(key);
  size_t added = 0;
  size_t changed = 0;
  for (const auto& place : places) {
    set->update(place.second, [&](std::optional<double> current) -> std::optional<double> {
      if (current ? only_new : only_existing) return std::nullopt;
      added += current ? 0 : 1;
      changed += current == place.first ? 0 : 1;
      return place.first;
    });
  }
  if (changed > 0) set.changed(event::kZadd, changed);
  c.reply.count(count_changed ? changed : added);
}

void geopos(Call& c) {
  const auto set = c.db.find<SortedSet>(c.args.next());
  c.reply.array(c.args.size());
  for (const Bytes member : c.args.rest()) {
    const auto place = place_of(set, member);
    if (place) {
      reply_point(c.reply, *place);
    } else {
      c.reply.null_array();
    }
  }
}

void geohash(Call& c) {
  const auto set = c.db.find<SortedSet>(c.args.next());
  c.reply.array(c.args.size());
  for (const Bytes member : c.args.rest()) {
    const auto place = place_of(set, member);
    if (place) {
      c.reply.bulk(geo::geohash_text(*place));
    } else {
      c.reply.null();
    }
  }
}

void geodist(Call& c) {
  const Bytes key = c.args.next();
  const Words members = c.args.next(2);
  const double unit_m = c.args.size() == 1 ? next_unit(c.args) : 1;
  c.args.expect_end();
  const auto set = c.db.find<SortedSet>(key);
  const auto one = place_of(set, members[0]);
  const auto other = place_of(set, members[1]);
  if (one && other) {
    reply_distance(c.reply, geo::distance_between(*one, *other) / unit_m);
  } else {
    c.reply.null();
  }
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "geoadd", .run = geoadd, .arity = -5, .flags = kWrite | kDenyOom, .keys = {key_at(1, kUpdates)},
     .doc = {"key [NX | XX] [CH] (longitude latitude member)...", "Stores places as the members of a sorted set."}},
    {.name = "geopos", .run = geopos, .arity = -2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key [member...]", "Returns the longitude and latitude of members."}},
    {.name = "geohash", .run = geohash, .arity = -2, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key [member...]", "Returns the standard geohash of members."}},
    {.name = "geodist", .run = geodist, .arity = -4, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key member other [M | KM | FT | MI]", "Returns how far apart two members are."}},
};
// clang-format on

}  // namespace

CommandFamily geo_commands() { return {"geo", kCommands}; }

}  // namespace sardine
