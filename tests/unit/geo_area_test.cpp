#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "types/geo/area.h"

namespace sardine::testing {
namespace {

TEST(GeoArea, TheQuickTestPassesEveryPointInsideAndFewOthers) {
  Random random(1);
  const auto up_to = [&](double limit) { return limit * (static_cast<double>(random.below(2'000'001)) / 1e6 - 1); };
  size_t outside = 0;
  size_t passed_outside = 0;
  for (int round = 0; round < 2000; ++round) {
    const geo::Point centre = {up_to(180), up_to(85)};
    const double reach_m = std::pow(10, 4 + up_to(3.4));
    const geo::Area area =
        round % 2 == 0 ? geo::Area::circle(centre, reach_m) : geo::Area::box(centre, reach_m, std::abs(up_to(reach_m)));
    for (int i = 0; i < 100; ++i) {
      const double degrees = reach_m / 30'000;
      const geo::Point point = {std::remainder(centre.longitude + up_to(degrees), 360),
                                std::clamp(centre.latitude + up_to(degrees), -85.0, 85.0)};
      if (area.distance_to(point)) {
        ASSERT_TRUE(area.may_hold(point)) << round;
      } else {
        ++outside;
        passed_outside += area.may_hold(point) ? 1 : 0;
      }
    }
  }
  EXPECT_LT(passed_outside, outside / 4);
}

}  // namespace
}  // namespace sardine::testing
