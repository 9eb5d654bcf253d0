// The filters that look along rays: sky_view, openness, geomorphons and fill_voids.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

class Sightlines {
 public:
  explicit Sightlines(Surroundings& around) : around_(around) {}

  [[nodiscard]] Expected at(Place centre);

 private:
  struct Sight {
    int dx = 0;
    int dy = 0;
    Real distance = 0;
    Real stored = 0;
  };
  using Ray = std::vector<Sight>;  ///< from the centre outwards

  /// The tangents of the greatest and least angles of elevation.
  struct Elevations {
    Interval upper;
    Interval lower;
  };

  void lay_fan(const Window& window);
  void lay_compass(const Window& window);
  void lay_rays(int64_t row);

  [[nodiscard]] Elevations elevations(const Ray& ray, Real centre) const;
  [[nodiscard]] Expected horizons(Real centre) const;
  [[nodiscard]] Expected landform(Real centre) const;
  [[nodiscard]] Expected filling() const;

  Surroundings& around_;
  std::optional<int64_t> row_;  ///< that `rays_` is for
  std::vector<Ray> rays_;       ///< clockwise from straight up
  std::vector<Ray> seen_;       ///< their valid cells, around one centre
};

}  // namespace gpufilter::reference
