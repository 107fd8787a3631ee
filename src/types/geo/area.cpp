#include "types/geo/area.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sardine::geo {
namespace {

// These are Redis's figures. The last digits of a distance depend on them.
constexpr double kEarthRadiusM = 6372797.560856;
constexpr double kHalfEquatorM = 20037726.37;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

double radians(double degrees) { return degrees * kRadiansPerDegree; }

double distance_along_meridian(Point one, Point other) {
  return kEarthRadiusM * std::abs(radians(other.latitude) - radians(one.latitude));
}

}  // namespace

// This uses the haversine formula.
double distance_between(Point one, Point other) {
  const double across = std::sin((radians(other.longitude) - radians(one.longitude)) / 2);
  if (across == 0) return distance_along_meridian(one, other);
  const double from = radians(one.latitude);
  const double to = radians(other.latitude);
  const double along = std::sin((to - from) / 2);
  const double haversine = along * along + std::cos(from) * std::cos(to) * across * across;
  return 2 * kEarthRadiusM * std::asin(std::min(std::sqrt(haversine), 1.0));
}

Area::Area(Point centre, double half_width_m, double half_height_m, bool is_box)
    : centre_(centre), half_width_m_(half_width_m), half_height_m_(half_height_m), is_box_(is_box) {
  constexpr double kRightAngle = std::numbers::pi / 2;
  // This allows for rounding, since distance_to() has the last word.
  constexpr double kMarginM = 0.01;
  const double reach = ((is_box ? half_width_m + half_height_m : half_width_m) + kMarginM) / kEarthRadiusM;
  max_haversine_ = reach < kRightAngle ? std::pow(std::sin(reach / 2), 2) : HUGE_VAL;
  const double latitude = std::abs(radians(centre.latitude));
  min_longitude_factor_ = std::cos(latitude) * std::cos(std::min(latitude + reach, kRightAngle));
}

bool Area::may_hold(Point point) const {
  const auto at_most_half_sine = [](double degrees) {
    const double angle = std::abs(degrees) * (kRadiansPerDegree / 2);
    return std::max(angle - angle * angle * angle * (1.0 / 6), 0.0);
  };
  const double along = at_most_half_sine(point.latitude - centre_.latitude);
  const double across = at_most_half_sine(point.longitude - centre_.longitude);
  return !vertices_.empty() || along * along + min_longitude_factor_ * across * across <= max_haversine_;
}

Area Area::polygon(std::vector<Point> vertices) {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const auto& [longitude, latitude] : vertices) {
    x += std::cos(radians(latitude)) * std::cos(radians(longitude));
    y += std::cos(radians(latitude)) * std::sin(radians(longitude));
    z += std::sin(radians(latitude));
  }
  const double from_axis = std::sqrt(x * x + y * y);
  Area area = circle({std::atan2(y, x) / kRadiansPerDegree, std::atan2(z, from_axis) / kRadiansPerDegree}, 0);
  area.vertices_ = std::move(vertices);
  // The grid cells to search are chosen as if for a circle around the whole polygon.
  const auto [low, high] = area.bounds();
  for (const Point corner : {low, high, {low.longitude, high.latitude}, {high.longitude, low.latitude}}) {
    area.half_width_m_ = std::max(area.half_width_m_, distance_between(area.centre_, corner));
  }
  return area;
}

// A line to the east from a point inside crosses an odd number of edges.
bool Area::is_in_polygon(Point point) const {
  size_t crossings = 0;
  Point previous = vertices_.back();
  for (const Point vertex : vertices_) {
    if ((vertex.latitude > point.latitude) != (previous.latitude > point.latitude)) {
      const double scaled_offset = (previous.longitude - vertex.longitude) * (point.latitude - vertex.latitude);
      crossings += point.longitude < scaled_offset / (previous.latitude - vertex.latitude) + vertex.longitude ? 1 : 0;
    }
    previous = vertex;
  }
  return crossings % 2 == 1;
}

std::optional<double> Area::distance_to(Point point) const {
  if (!vertices_.empty()) return is_in_polygon(point) ? std::optional(distance_between(centre_, point)) : std::nullopt;
  if (is_box_ && (distance_along_meridian(point, centre_) > half_height_m_ ||
                  distance_between(point, {centre_.longitude, point.latitude}) > half_width_m_)) {
    return std::nullopt;
  }
  const double distance = distance_between(centre_, point);
  return is_box_ || distance <= half_width_m_ ? std::optional(distance) : std::nullopt;
}

int Area::likely_level() const {
  const double radius_m = is_box_ ? std::hypot(half_width_m_, half_height_m_) : half_width_m_;
  if (radius_m == 0) return kFinestLevel;
  int level = -1;
  for (double span_m = radius_m; span_m < kHalfEquatorM; span_m *= 2) ++level;
  // Grid cells narrow towards the poles, so a coarser grid is needed there.
  constexpr double kHighLatitudes[] = {66, 80};
  for (const double latitude : kHighLatitudes) level -= std::abs(centre_.latitude) > latitude ? 1 : 0;
  return std::clamp(level, 1, kFinestLevel);
}

std::pair<Point, Point> Area::bounds() const {
  if (!vertices_.empty()) {
    const auto [west, east] = std::ranges::minmax(vertices_, {}, &Point::longitude);
    const auto [south, north] = std::ranges::minmax(vertices_, {}, &Point::latitude);
    return {{west.longitude, south.latitude}, {east.longitude, north.latitude}};
  }
  const double latitude = half_height_m_ / kEarthRadiusM / kRadiansPerDegree;
  const double nearest_to_pole = centre_.latitude + (centre_.latitude < 0 ? -latitude : latitude);
  const double longitude = half_width_m_ / kEarthRadiusM / std::cos(radians(nearest_to_pole)) / kRadiansPerDegree;
  return {{centre_.longitude - longitude, centre_.latitude - latitude},
          {centre_.longitude + longitude, centre_.latitude + latitude}};
}

std::vector<GridCell> Area::cells() const {
  const auto [low, high] = bounds();

  GridCell middle = GridCell::holding(centre_, likely_level());
  const Point covered_low = middle.moved(-1, -1).south_west();
  const Point covered_high = middle.moved(1, 1).north_east();
  const bool falls_short = covered_low.longitude > low.longitude || covered_low.latitude > low.latitude ||
                           covered_high.longitude < high.longitude || covered_high.latitude < high.latitude;
  if (falls_short && middle.level > 1) middle = GridCell::holding(centre_, middle.level - 1);

  // A neighbour is of no use if the middle grid cell already reaches past the area on that side.
  constexpr int kMinLevelToSkipNeighbours = 2;
  const auto is_needless = [&](int step, double Point::* axis) {
    if (middle.level < kMinLevelToSkipNeighbours || step == 0) return false;
    return step < 0 ? middle.south_west().*axis < low.*axis : middle.north_east().*axis > high.*axis;
  };
  constexpr std::pair<int, int> kSteps[] = {{0, 0}, {0, 1},  {0, -1}, {1, 0},  {-1, 0},
                                            {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
  std::vector<GridCell> cells;
  for (const auto& [east, north] : kSteps) {
    if (is_needless(east, &Point::longitude) || is_needless(north, &Point::latitude)) continue;
    if (const GridCell cell = middle.moved(east, north); std::ranges::find(cells, cell) == cells.end()) {
      cells.push_back(cell);
    }
  }
  return cells;
}

}  // namespace sardine::geo
