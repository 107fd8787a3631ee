#pragma once

#include <optional>
#include <vector>

#include "types/geo/geohash.h"

namespace sardine::geo {

// Along the surface of a spherical earth, in metres.
double distance_between(Point one, Point other);

// A circle or a box round a point on the grid, or a polygon.
class Area {
 public:
  static Area circle(Point centre, double radius_m) { return {centre, radius_m, radius_m, false}; }
  static Area box(Point centre, double width_m, double height_m) { return {centre, width_m / 2, height_m / 2, true}; }
  // Its edges are straight on a map of longitude and latitude. Its centre is the mean of its vertices on the globe.
  static Area polygon(std::vector<Point> vertices);

  // From the centre, or nothing if the point is outside.
  std::optional<double> distance_to(Point point) const;

  // Up to nine cells to search. They are Redis's, in its order, since that is the order of an unsorted reply.
  std::vector<GridCell> cells() const;

 private:
  Area(Point centre, double half_width_m, double half_height_m, bool is_box)
      : centre_(centre), half_width_m_(half_width_m), half_height_m_(half_height_m), is_box_(is_box) {}

  int likely_level() const;
  // Its south-west and north-east limits.
  std::pair<Point, Point> bounds() const;
  bool is_in_polygon(Point point) const;

  std::vector<Point> vertices_;
  Point centre_;
  double half_width_m_;
  double half_height_m_;
  bool is_box_;
};

}  // namespace sardine::geo
