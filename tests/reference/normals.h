// The filters that work on a plane of 3 by 3 gradients: vrm and smooth_terrain.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "tests/reference/fit.h"
#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

class Normals {
 public:
  explicit Normals(Surroundings& around) : around_(around) {}

  [[nodiscard]] Expected ruggedness(Place centre);
  /// Unscaled.
  [[nodiscard]] Expected smoothed_height(Place centre);

 private:
  struct Facet {
    bool valid = false;  ///< whether the source's cell is
    Derivatives::State state = Derivatives::State::fixed;
    Interval p{}, q{};  ///< without z_factor; 0 unless they are fixed
    std::array<Real, 3> normal{};
    Real turn = 0;  ///< how far rounding may move the normal

    [[nodiscard]] bool overflowed() const { return state == Derivatives::State::overflowed; }
  };

  [[nodiscard]] Facet facet_of(const Derivatives& gradient) const;
  [[nodiscard]] Interval likeness(const Facet& one, const Facet& other) const;

  const Facet& facet(Place place);
  const Facet& smoothed_facet(Place place);
  /// Of a valid cell from the source's height, after so many iterations. NaN after an overflow.
  Interval change(Place place, int iterations);

  Surroundings& around_;
  Fit fit_;
  std::vector<Sample> cells_;
  Real least_cosine_ = 0;
  LazyPlane<Facet> facets_;
  LazyPlane<Facet> smoothed_facets_;
  std::map<int, LazyPlane<Interval>> changes_;
};

}  // namespace gpufilter::reference
