// This file implements GEOSEARCH, GEOSEARCHSTORE and the GEORADIUS commands.
#include <fmt/core.h>

#include <algorithm>

#include "commands/common/payload.h"
#include "commands/common/result_filler.h"
#include "commands/families.h"
#include "commands/geo/geo_words.h"
#include "types/set/sorted_set.h"

namespace sardine {
namespace {

// Members are decoded this many at a time, so that ANY can stop early in a crowded square of the grid.
constexpr size_t kBatch = 128;

// GEORADIUS and its variants take the area first, while GEOSEARCH takes it among its options.
enum class Form : uint8_t { kRadius, kRadiusByMember, kSearch };
enum class Storing : uint8_t { kNever, kByOption, kAlways };

class Query {
 public:
  Query(Args& args, const SortedSet& set, Form form, Storing storing) : args_(args), set_(set) {
    if (form == Form::kRadius) take_point();
    if (form == Form::kRadiusByMember) take_member();
    if (form != Form::kSearch) take_radius(/*ignored=*/form == Form::kRadiusByMember && !set);
    while (!args.empty()) {
      if (!take_reply_option() && !take_store_option(storing) && !(form == Form::kSearch && take_area_option())) {
        throw_syntax_error();
      }
    }
  }

  // Throws CommandError if options conflict or are missing. `name` is the command's name, for the error.
  void check(Bytes name, Storing storing) const {
    if ((destination || storing == Storing::kAlways) && (with_distance || with_score || with_point)) {
      throw CommandError(fmt::format("ERR {} is not compatible with WITHDIST, WITHHASH and WITHCOORD options",
                                     storing == Storing::kAlways ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS"));
    }
    const auto refuse = [&](Bytes choice) {
      throw CommandError(fmt::format("ERR exactly one of {} can be specified for {}", choice, uppercase(name)));
    };
    if (!has_point_ && !has_member_ && !is_polygon()) refuse("FROMMEMBER or FROMLONLAT");
    if (!has_radius_ && !has_box_ && !is_polygon()) refuse("BYRADIUS and BYBOX");
    if (any && !count) throw CommandError("ERR the ANY argument requires COUNT argument");
  }

  bool is_polygon() const { return !vertices_.empty(); }
  geo::Area area() const {
    if (is_polygon()) return geo::Area::polygon(vertices_);
    return has_box_ ? geo::Area::box(centre_, width_ * unit_m, height_ * unit_m)
                    : geo::Area::circle(centre_, radius_ * unit_m);
  }

  double unit_m = 1;
  std::optional<size_t> count;
  bool any = false;
  std::optional<bool> descending;
  bool with_distance = false;
  bool with_score = false;
  bool with_point = false;
  std::optional<Bytes> destination;
  bool stores_distance = false;

 private:
  void take_point() {
    centre_ = next_point(args_);
    has_point_ = true;
  }

  void take_member() {
    const auto score = set_.score(args_.next());
    if (set_ && !score) throw CommandError("ERR could not decode requested zset member");
    centre_ = geo::point_of(score.value_or(0));
    has_member_ = true;
  }

  void take_radius(bool ignored = false) {
    has_radius_ = true;
    if (ignored) {
      args_.next(2);
      return;
    }
    radius_ = args_.next_double("ERR need numeric radius");
    if (radius_ < 0) throw CommandError("ERR radius cannot be negative");
    unit_m = next_unit(args_);
  }

  void take_box() {
    width_ = args_.next_double("ERR need numeric width");
    height_ = args_.next_double("ERR need numeric height");
    if (width_ < 0 || height_ < 0) throw CommandError("ERR height or width cannot be negative");
    unit_m = next_unit(args_);
    has_box_ = true;
  }

  void take_polygon() {
    constexpr int64_t kMinVertices = 3;
    const int64_t vertex_count = args_.next_integer("ERR invalid number of vertices");
    if (vertex_count < kMinVertices || std::cmp_greater(vertex_count, args_.size() / 2)) {
      throw CommandError("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
    }
    vertices_.resize(static_cast<size_t>(vertex_count));
    for (geo::Point& vertex : vertices_) vertex = next_point(args_);
  }

  bool take_area_option() {
    if (!has_point_ && !has_member_ && !has_radius_ && !has_box_ && args_.take("bypolygon", 2)) {
      take_polygon();
      return true;
    }
    if (is_polygon()) return false;
    if (!has_point_ && args_.take("frommember", 1)) {
      take_member();
    } else if (!has_member_ && args_.take("fromlonlat", 2)) {
      take_point();
    } else if (!has_box_ && args_.take("byradius", 2)) {
      take_radius();
    } else if (!has_radius_ && args_.take("bybox", 3)) {
      take_box();
    } else {
      return false;
    }
    return true;
  }

  bool take_reply_option() {
    if (args_.take("count", 1)) {
      const int64_t wanted = args_.next_integer();
      if (wanted <= 0) throw CommandError("ERR COUNT must be > 0");
      count = wanted;
    } else if (const bool farthest_first = args_.take("desc"); farthest_first || args_.take("asc")) {
      descending = farthest_first;
    } else {
      return args_.take_flag("withdist", with_distance) || args_.take_flag("withhash", with_score) ||
             args_.take_flag("withcoord", with_point) || args_.take_flag("any", any);
    }
    return true;
  }

  bool take_store_option(Storing storing) {
    if (storing != Storing::kByOption) {
      return storing == Storing::kAlways && args_.take_flag("storedist", stores_distance);
    }
    const bool distances = args_.take("storedist", 1);
    if (!distances && !args_.take("store", 1)) return false;
    stores_distance = distances;
    destination = args_.next();
    return true;
  }

  Args& args_;
  const SortedSet& set_;
  geo::Point centre_;
  std::vector<geo::Point> vertices_;
  double radius_ = 0;
  double width_ = 0;
  double height_ = 0;
  bool has_point_ = false;
  bool has_member_ = false;
  bool has_radius_ = false;
  bool has_box_ = false;
};

struct Match {
  std::string member;
  double score;
  double distance_m;
};

std::vector<Match> gather(const SortedSet& set, const geo::Area& area, size_t most, Allowance& allowance) {
  std::vector<Match> matches;
  const auto consider = [&](Bytes member, double score) {
    if (matches.size() == most) return;
    if (const auto distance = area.distance_to(geo::point_of(score))) {
      matches.push_back({std::string(member), score, *distance});
      // A match is charged twice, since growing or sorting the vector takes as much memory again. There is no way to
      // know how many more will match.
      allowance.charge_heap(2 * sizeof(Match) + member.size());
      allowance.check(matches.size(), std::min(2 * matches.size(), set.size()));
    }
  };
  const auto may_match = [&](double score) { return area.may_hold(geo::point_of(score)); };
  for (const geo::GridCell& cell : area.cells()) {
    const size_t end = set.count_before({.score = cell.end_score()});
    for (size_t rank = set.count_before({.score = cell.first_score()}); rank < end && matches.size() < most;
         rank += kBatch) {
      set.for_each_where(rank, std::min(kBatch, end - rank), may_match, consider);
    }
  }
  return matches;
}

std::vector<Match> find_matches(const SortedSet& set, const Query& query, Allowance& allowance) {
  std::vector<Match> matches = gather(set, query.area(), query.any ? *query.count : SIZE_MAX, allowance);
  // Without ANY, COUNT asks for the nearest matches.
  if (query.descending.has_value() || (query.count && !query.any)) {
    const double sign = query.descending.value_or(false) ? -1 : 1;
    std::ranges::stable_sort(matches, {}, [&](const Match& match) { return sign * match.distance_m; });
  }
  matches.resize(std::min(matches.size(), query.count.value_or(SIZE_MAX)));
  return matches;
}

void reply_matches(resp::Writer& reply, const std::vector<Match>& matches, const Query& query) {
  const auto extras = std::ranges::count(std::array{query.with_distance, query.with_score, query.with_point}, true);
  reply.array(matches.size());
  for (const Match& match : matches) {
    if (extras > 0) reply.array(1 + static_cast<size_t>(extras));
    reply.bulk(match.member);
    if (query.with_distance) reply_distance(reply, match.distance_m / query.unit_m);
    if (query.with_score) reply.integer(static_cast<int64_t>(match.score));
    if (query.with_point) reply_point(reply, geo::point_of(match.score));
  }
}

void run_search(Call& c, Form form, Storing storing) {
  const auto given_destination = storing == Storing::kAlways ? std::optional(c.args.next()) : std::nullopt;
  const auto set = c.db.find<SortedSet>(c.args.next());
  const Query query(c.args, set, form, storing);
  query.check(c.command.name, storing);
  Allowance allowance(c);
  const std::vector<Match> matches = find_matches(set, query, allowance);
  const auto destination = given_destination ? given_destination : query.destination;
  if (!destination) return reply_matches(c.reply, matches, query);
  Detached<SortedSet> result(c, *destination);
  SortedSetFiller filler(c, result);
  for (const Match& match : matches) {
    filler.add(match.member, query.stores_distance ? match.distance_m / query.unit_m : match.score);
    allowance.check(static_cast<size_t>(&match - matches.data()) + matches.size(), 2 * matches.size());
  }
  filler.finish();
  const bool changes = *result || c.db.peek(*destination);
  result.store(form == Form::kSearch ? event::kGeosearchstore : event::kGeoradiusstore);
  // Only Valkey knows BYPOLYGON, so replicas get the result instead of the command.
  if (changes && query.is_polygon()) record_whole_value(c, *destination);
}

template <Form kForm, Storing kStoring>
void search(Call& c) {
  run_search(c, kForm, kStoring);
}

// Finds the key after the last STORE, or after the last STOREDIST if `kDistances`. A key may itself be called "store".
template <size_t kFirstOption, bool kDistances>
KeyRange find_destination(Words request) {
  KeyRange found;
  for (size_t at = kFirstOption; at + 1 < request.size(); ++at) {
    const bool distances = equals_ignoring_case(request[at], "storedist");
    if (!distances && !equals_ignoring_case(request[at], "store")) continue;
    ++at;
    if (distances == kDistances) found = {at, at + 1};
  }
  return found;
}

template <uint8_t kFirstOption>
constexpr std::array<KeySpec, 3> kRadiusKeys = {
    key_at(1, kReads), keys_after("STORE", kFirstOption, kOverwrites, find_destination<kFirstOption, false>),
    keys_after("STOREDIST", kFirstOption, kOverwrites, find_destination<kFirstOption, true>)};

#define UNIT " (M | KM | FT | MI)"
#define ORDER " [ASC | DESC] [COUNT count [ANY]]"
#define EXTRAS " [WITHCOORD] [WITHDIST] [WITHHASH]"
#define STORE " [STORE key | STOREDIST key]"
#define AREA                                                                                                \
  " [FROMMEMBER member | FROMLONLAT longitude latitude] (BYRADIUS radius" UNIT " | BYBOX width height" UNIT \
  " | BYPOLYGON count (longitude latitude)...)"

// clang-format off
constexpr Command kCommands[] = {
    {.name = "geosearch", .run = search<Form::kSearch, Storing::kNever>, .arity = -7, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key" AREA ORDER EXTRAS, "Finds the members within a shape."}},
    {.name = "geosearchstore", .run = search<Form::kSearch, Storing::kAlways>, .arity = -8, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kOverwrites), key_at(2, kReads)},
     .doc = {"destination source" AREA ORDER " [STOREDIST]", "As GEOSEARCH, but stores the result."}},
    {.name = "georadius", .run = search<Form::kRadius, Storing::kByOption>, .arity = -6, .flags = kWrite | kDenyOom,
     .keys = kRadiusKeys<6>,
     .doc = {"key longitude latitude radius" UNIT ORDER EXTRAS STORE, "Finds or stores the members near a place."}},
    {.name = "georadius_ro", .run = search<Form::kRadius, Storing::kNever>, .arity = -6, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key longitude latitude radius" UNIT ORDER EXTRAS, "As GEORADIUS, but cannot store."}},
    {.name = "georadiusbymember", .run = search<Form::kRadiusByMember, Storing::kByOption>, .arity = -5,
     .flags = kWrite | kDenyOom, .keys = kRadiusKeys<5>,
     .doc = {"key member radius" UNIT ORDER EXTRAS STORE, "Finds or stores the members near another."}},
    {.name = "georadiusbymember_ro", .run = search<Form::kRadiusByMember, Storing::kNever>, .arity = -5,
     .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key member radius" UNIT ORDER EXTRAS, "As GEORADIUSBYMEMBER, but cannot store."}},
};
// clang-format on

}  // namespace

CommandFamily geo_search_commands() { return {"geo", kCommands}; }

}  // namespace sardine
