#pragma once

#include <optional>
#include <vector>

#include "types/geo/geohash.h"

namespace sardine::geo {

// Returns the distance in metres along the surface of a spherical earth.
double distance_between(Point one, Point other);

// Describes the area that a search covers: a circle or a box around a point on the grid, or a polygon.
class Area {
 public:
  static Area circle(Point centre, double radius_m) { return {centre, radius_m, radius_m, false}; }
  static Area box(Point centre, double width_m, double height_m) { return {centre, width_m / 2, height_m / 2, true}; }
  // Makes a polygon whose edges are straight on a map of longitude and latitude. Its centre is the mean of its vertices
  // on the globe.
  static Area polygon(std::vector<Point> vertices);

  // Returns the distance in metres from the centre to the point, or nothing if the point is outside the area.
  std::optional<double> distance_to(Point point) const;

  // Returns false for most points outside the area, and far sooner than distance_to() would.
  bool may_hold(Point point) const;

  // Returns up to nine grid cells to search. They are the ones that Redis searches, in the same order, since that
  // decides the order of an unsorted reply.
  std::vector<GridCell> cells() const;

 private:
  Area(Point centre, double half_width_m, double half_height_m, bool is_box);

  // Returns a first estimate of the grid level at which nine grid cells cover the area.
  int likely_level() const;
  // Returns the south-west and north-east corners of the bounding box.
  std::pair<Point, Point> bounds() const;
  bool is_in_polygon(Point point) const;

  // This is empty for a circle or a box.
  std::vector<Point> vertices_;
  Point centre_;
  // For a circle, both of these are the radius. For a polygon, the first is the radius of a circle around it.
  double half_width_m_;
  double half_height_m_;
  bool is_box_;
  // No point of a circle or a box is further from the centre than the first of these, as a haversine. At the latitude
  // of any such point, the second is at most the factor that the formula gives to a difference in longitude.
  double max_haversine_;
  double min_longitude_factor_;
};

}  // namespace sardine::geo
