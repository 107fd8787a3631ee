// Converts between places on the earth and the scores of a sorted set. A score interleaves the bits of a column and a
// row of a grid, so each cell of any coarser grid is one range of scores.
#pragma once

#include <cstdint>
#include <string>

namespace sardine::geo {

// Both coordinates are in degrees.
struct Point {
  double longitude = 0;
  double latitude = 0;
};

inline constexpr int kFinestLevel = 26;
// This is the grid's north-east corner. The grid ends at the same latitude as the Web Mercator projection, short of the
// poles.
inline constexpr Point kGridCorner = {180, 85.05112878};

inline bool is_on_grid(Point point) {
  return point.longitude >= -kGridCorner.longitude && point.longitude <= kGridCorner.longitude &&
         point.latitude >= -kGridCorner.latitude && point.latitude <= kGridCorner.latitude;
}

// Identifies one cell of the grid that has 2^level columns and rows. A point on the grid's north or east edge lies in a
// grid cell just outside the grid.
struct GridCell {
  // Returns the grid cell that contains the point, in a grid that reaches from -corner to corner.
  static GridCell holding(Point point, int level, Point corner = kGridCorner);
  // Returns the grid cell at the finest level that a score stands for.
  static GridCell of_score(double score);

  bool operator==(const GridCell&) const = default;

  // Returns the bits of the column and the row, interleaved, with the row's in the even positions.
  uint64_t bits() const;
  // The points in this grid cell have the scores in [first_score(), end_score()).
  double first_score() const;
  double end_score() const;

  Point south_west() const;
  Point north_east() const;
  Point centre() const;
  // Returns a neighbouring grid cell. Each step is -1, 0 or 1, and the grid wraps around at its edges.
  GridCell moved(int east, int north) const;

  uint32_t column;
  uint32_t row;
  int level;
};

inline double score_of(Point point) { return GridCell::holding(point, kFinestLevel).first_score(); }
inline Point point_of(double score) { return GridCell::of_score(score).centre(); }

// Returns the standard geohash of the point. It has 11 characters, and the last is always '0'.
std::string geohash_text(Point point);

}  // namespace sardine::geo
