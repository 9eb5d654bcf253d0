// Planes, domes, cones and steps, whose results are known. The reference must agree with them too.
#include <cmath>
#include <functional>
#include <iomanip>

#include "tests/backend/fixture.h"
#include "tests/core/grounds.h"

namespace gpufilter::test {
namespace {

using reference::kNan;

constexpr Rect kField{0, 0, 21, 21};
constexpr Rect kMiddle{10, 10, 1, 1};

/// Of the distances east and north from the middle cell, in the heights' unit.
using Field = std::function<double(double, double)>;

/// Heights on some ground.
struct Land {
  Ground ground;
  Raster heights;

  [[nodiscard]] double evaluate(const Field& field, const Rect& cell) const {
    const Steps steps = ground.at_row(kMiddle.y);
    const double x = static_cast<double>(cell.x - kMiddle.x) / ground.metres_per_height;
    const double y = static_cast<double>(cell.y - kMiddle.y) / ground.metres_per_height;
    return field(x * steps.column_east + y * steps.row_east,
                 x * steps.column_north + y * steps.row_north);
  }

  void clear(const Rect& part) {
    for_each_piece(part, {1, 1}, [&](const Rect& cell) { heights.set(cell.x, cell.y, kNan); });
  }
};

Land land_of(const Field& height, const Ground& ground = Ground::projected(10, 10),
             DataType type = DataType::float32) {
  Land land{ground, Raster({type}, kField)};
  for_each_piece(kField, {1, 1}, [&](const Rect& cell) {
    land.heights.set(cell.x, cell.y, land.evaluate(height, cell));
  });
  return land;
}

/// The same shape on every kind of ground, in floats and doubles.
std::vector<Land> lands_of(const Field& height) {
  std::vector<Ground> grounds = plane_grounds();
  grounds.push_back(geographic(60, 1e-4, -1e-4, kField.height));
  grounds.push_back(with_heights_in_feet(geographic(-40, 1e-4, 1e-4, kField.height)));
  std::vector<Land> lands;
  for (const Ground& ground : grounds) {
    lands.push_back(land_of(height, ground));
    lands.push_back(land_of(height, ground, DataType::float64));
  }
  return lands;
}

Field everywhere(double value) {
  return [=](double /*east*/, double /*north*/) { return value; };
}

double ramp(double east, double north) { return 0.3 * east - 0.4 * north; }

class ShapeTest : public BackendTest {
 protected:
  /// In `part`, but for voids that stay. NaN stands for an invalid result.
  void expect(const char* text, const Land& land, const Field& wanted, double tolerance,
              const Rect& part = kField) const {
    const Filter filter = filter_of(text, land.ground);
    const Raster result = filtered(filter, land.heights);
    for_each_piece(part, {1, 1}, [&](const Rect& cell) {
      const bool stays_void =
          filter.nodata == NodataPolicy::ignore && std::isnan(land.heights.value(cell.x, cell.y));
      const Real known = stays_void ? kNan : land.evaluate(wanted, cell);
      const Real actual = result.value(cell.x, cell.y);
      const bool right =
          std::isnan(known) ? std::isnan(actual) : std::abs(actual - known) <= tolerance;
      if (right || failed_enough()) return;
      ADD_FAILURE() << describe({filter}, land.heights) << std::setprecision(9) << " gives "
                    << actual << " for " << known << " at " << cell.x << ", " << cell.y;
    });
    check(filter, land.heights, part);
  }

  void expect(const char* text, const Land& land, double wanted, double tolerance,
              const Rect& part = kField) const {
    expect(text, land, everywhere(wanted), tolerance, part);
  }
};

TEST_P(ShapeTest, APlaneHasItsGradientAtEveryEdgeAndVoid) {
  for (Land& land : lands_of(ramp)) {
    land.clear({5, 4, 2, 3});
    land.clear({12, 0, 1, 2});
    for (const char* text :
         {"slope", "slope,size=9x5,nodata=fill", "slope,radius=3,shape=circle"}) {
      expect(text, land, 26.56505, 0.01);
    }
    expect("slope,measure=percent,z_factor=2", land, 100, 0.01);
    expect("aspect", land, 323.13010, 0.01);
    expect("aspect,size=7,z_factor=-1", land, 143.13010, 0.01);
    expect("hillshade", land, 241, 0);
    expect("hillshade,azimuth=135,altitude=10", land, 1, 0);
    expect("vrm,size=5", land, 0, 2e-6);
    expect("smooth_terrain,size=5", land, ramp, 1e-3);
  }
}

TEST_P(ShapeTest, LevelGroundHasNoAspectAndAWholeSky) {
  Land land = land_of(everywhere(8000.1));
  land.clear({5, 4, 2, 3});
  for (const char* text : {"aspect", "aspect,size=9", "aspect,radius=4,shape=circle,nodata=fill"}) {
    expect(text, land, kNan, 0);
  }
  expect("slope", land, 0, 0);
  expect("curvature,size=5,measure=plan", land, 0, 0);
  expect("hillshade", land, 181, 0);
  expect("sky_view", land, 1, 0);
  expect("openness", land, 90, 0);
  expect("geomorphons,flat=0", land, 1, 0);
}

TEST_P(ShapeTest, AspectDueNorthIsZeroAndNever360) {
  expect("aspect", land_of([](double, double north) { return -north; }), 0, 0,
         kField.grown(-1, -1));
  const Land nearly = land_of([](double east, double north) { return 1e-8 * east - north; });
  EXPECT_LT(filtered(filter_of("aspect"), nearly.heights).value(10, 10), 360);
}

TEST_P(ShapeTest, DomesCurveOneWayAndPitsTheOther) {
  for (const double radius : {200.0, -200.0}) {
    const auto paraboloid = [=](double x, double y) { return -(x * x + y * y) / (2 * radius); };
    const auto stretch = [=](double x, double y) { return std::hypot(1, x / radius, y / radius); };
    const Field tangential = [=](double x, double y) { return 1 / (radius * stretch(x, y)); };
    const Field profile = [=](double x, double y) {
      return 1 / (radius * std::pow(stretch(x, y), 3));
    };
    const Field mean = [=](double x, double y) { return (tangential(x, y) + profile(x, y)) / 2; };
    const Field plan = [=](double x, double y) {
      return std::copysign(1 / std::hypot(x, y), radius);
    };
    const auto but_on_top = [](const Field& field) -> Field {
      return [=](double x, double y) { return x == 0 && y == 0 ? 0 : field(x, y); };
    };
    for (Land& land : lands_of(paraboloid)) {
      expect("aspect", land, kNan, 0, kMiddle);
      expect("curvature", land, mean, 1e-6, kField.grown(-1, -1));
      land.clear({4, 3, 2, 2});
      expect("curvature,size=7,nodata=fill", land, mean, 1e-6);
      expect("curvature,size=5,measure=profile", land, but_on_top(profile), 1e-6);
      expect("curvature,radius=4,shape=circle,measure=tangential", land, but_on_top(tangential),
             1e-6);
      expect("curvature,size=7x5,measure=plan", land, but_on_top(plan), 1e-5);
    }
  }
}

TEST_P(ShapeTest, CellsOnALineFixNoPlaneAndThoseOnTwoLinesNoQuadratic) {
  Land land = land_of(ramp);
  const auto keep = [&](const std::function<bool(int64_t, int64_t)>& kept) {
    land = land_of(ramp);
    for_each_piece(kField, {1, 1}, [&](const Rect& cell) {
      if (!kept(cell.x, cell.y)) land.clear(cell);
    });
  };
  keep([](int64_t x, int64_t y) { return x == 2 * y + 1; });
  expect("slope,size=41,nodata=fill", land, kNan, 0);
  keep([](int64_t x, int64_t y) { return x == 2 * y + 1 || x + y == 23; });
  expect("slope,size=41,nodata=fill", land, 26.56505, 0.01);
  expect("curvature,size=41,nodata=fill", land, kNan, 0);
  keep([](int64_t x, int64_t y) { return (x - 8) * (x - 8) + (y - 9) * (y - 9) == 25; });
  expect("curvature,radius=20,shape=circle,nodata=fill", land, kNan, 0);
  expect("curvature", land_of(ramp), kNan, 0, {0, 0, kField.width, 1});
}

TEST_P(ShapeTest, TheTipOfAConeHasOneHorizonAllRound) {
  for (Land& land : lands_of([](double x, double y) { return 0.75 * std::hypot(x, y); })) {
    land.clear({9, 9, 3, 1});
    expect("geomorphons,radius=4", land, 10, 0, kMiddle);
    expect("geomorphons,radius=4,z_factor=-1", land, 2, 0, kMiddle);
    expect("geomorphons,radius=4,flat=37", land, 1, 0, kMiddle);
    // Directions with no valid cell are left out.
    land.clear({0, 0, 10, kField.height});
    expect("sky_view,radius=30", land, 0.4, 2e-6, kMiddle);
    expect("sky_view,z_factor=-1", land, 1, 2e-6, kMiddle);
    expect("openness,directions=7,inner=3", land, 53.13010, 0.01, kMiddle);
    expect("openness,measure=negative", land, 126.86990, 0.01, kMiddle);
  }
}

TEST_P(ShapeTest, GeomorphonsNameRampsRidgesAndValleys) {
  const Land land = land_of(ramp);
  expect("geomorphons", land, 6, 0, kField.grown(-1, -1));
  const Rect crest{10, 1, 1, 19};
  expect("geomorphons", land_of([](double x, double) { return -std::abs(x); }), 3, 0, crest);
  expect("geomorphons", land_of([](double x, double) { return std::abs(x); }), 9, 0, crest);
  expect("geomorphons", land_of([](double x, double) { return std::min(x, 0.0); }), 4, 0, crest);
  expect("geomorphons", land_of([](double x, double) { return std::max(x, 0.0); }), 8, 0, crest);
}

TEST_P(ShapeTest, HorizonsReachTheirRadiusAndGeomorphonsStopShortOfIt) {
  const Land wall = land_of([](double east, double) { return east >= 50 ? 50 : 0; });
  expect("openness,radius=5,directions=4", wall, 90 - 45.0 / 4, 0.01, kMiddle);
  expect("openness,radius=4,directions=4", wall, 90, 0.01, kMiddle);
  const Land ring = land_of([](double x, double y) { return std::hypot(x, y) >= 50 ? 50 : 0; });
  expect("geomorphons,radius=5", ring, 1, 0, kMiddle);
  expect("geomorphons,radius=6", ring, 10, 0, kMiddle);
}

TEST_P(ShapeTest, HorizonsHaveTheReliefVisualizationToolboxsValues) {
  const Land land{Ground::projected(10, 10), jumble(DataType::float32, 0)};
  expect("sky_view", land, 0.96882, 1e-5, kMiddle);
  expect("openness", land, 88.21303, 1e-4, kMiddle);
  expect("openness,measure=negative", land, 64.37803, 1e-4, kMiddle);
}

// Beside the crest the gradients are 1 and -1, and on it 0.
TEST_P(ShapeTest, RuggednessOfARoofHasItsKnownValues) {
  const Land roof = land_of([](double x, double) { return -std::abs(x); });
  expect("vrm", roof, 1 - (1 + std::sqrt(2)) / 3, 2e-6, kMiddle);
  expect("tri,z_factor=-2", roof, 20 * std::sqrt(6), 1e-4, kMiddle);
}

TEST_P(ShapeTest, SmoothingLowersASmallBumpButKeepsACliffAndATallSpike) {
  const auto with_bump = [](double height) {
    return land_of([=](double x, double y) { return x == 0 && y == 0 ? height : 0; });
  };
  expect("smooth_terrain,iterations=1", with_bump(0.4), 0, 1e-3, kMiddle);
  expect("smooth_terrain,iterations=1", with_bump(0.6), 0.6, 1e-7, kMiddle);
  const Field cliff = [](double east, double) { return east > 0 ? 100 : 0; };
  expect("smooth_terrain", land_of(cliff), cliff, 1e-4);
}

TEST_P(ShapeTest, SmoothingWithAnEmptyWindowDoesNotPropagateTheEdge) {
  expect("smooth_terrain,kernel=[[0,0,1]],nodata=propagate", land_of(ramp), ramp, 1e-3);
}

TEST_P(ShapeTest, FillingRestoresAPlaneButLeavesCoastsAndWideVoids) {
  const Rect lake{4, 5, 7, 4};
  const Rect bay{15, 14, 3, 7};
  for (Land& land : lands_of(ramp)) {
    land.clear(lake);
    land.clear(bay);
    expect("fill_voids", land, ramp, 1e-4, {0, 0, kField.width, bay.y});
    expect("fill_voids", land, kNan, 0, bay);
    expect("fill_voids,radius=3", land, kNan, 0, lake);
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, ShapeTest, testing::Values(Device::cpu));
INSTANTIATE_TEST_SUITE_P(Cuda, ShapeTest, testing::Values(Device::cuda));

}  // namespace
}  // namespace gpufilter::test
