// Each filter's definition, on the cells of one window.
#pragma once

#include <string_view>
#include <vector>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"
#include "tests/reference/accuracy.h"
#include "tests/reference/expected.h"

namespace gpufilter::reference {

class Formulas {
 public:
  Formulas(const Filter& filter, const Encoding& source);

  /// `cells` are the window's valid ones; they come row by row, and are reordered. `centre` is a
  /// stored value.
  [[nodiscard]] Expected apply(std::vector<Sample>& cells, Real centre) const;

  /// In the result's stored units.
  [[nodiscard]] Expected to_result(const Expected& unscaled) const;

  /// A source value that the result repeats.
  [[nodiscard]] Expected kept(Real stored) const;

  /// One source value less another.
  [[nodiscard]] Expected difference(Real stored, Real other) const;

  /// Whether one stored value stands for less than another.
  [[nodiscard]] bool below(Real stored, Real other) const {
    return source_.scale > 0 ? stored < other : other < stored;
  }

 private:
  struct Moments {
    Real variance = 0;
    Real deviation = 0;  ///< the centre less the mean
  };

  [[nodiscard]] bool is(std::string_view name) const { return filter_.info->name == name; }
  [[nodiscard]] Real number(const char* key) const { return filter_.numbers.at(key); }
  [[nodiscard]] Real unscaled(Real stored) const { return unscaled_value(stored, source_); }
  [[nodiscard]] Real tolerance(const std::vector<Sample>& cells, Real centre) const;
  [[nodiscard]] Moments moments(const std::vector<Sample>& cells, Real centre) const;
  [[nodiscard]] Real gaussian_weight(const Sample& cell) const;

  template <class Weight>
  [[nodiscard]] Expected weighted_mean(const std::vector<Sample>& cells, Real tolerance,
                                       const Weight& weight) const;
  template <class Weight>
  [[nodiscard]] Expected stencil(const std::vector<Sample>& cells, Real centre,
                                 const Weight& weight) const;

  [[nodiscard]] Expected percentile(std::vector<Sample>& cells, Real q) const;
  [[nodiscard]] Expected by_frequency(std::vector<Sample>& cells, Real centre) const;
  [[nodiscard]] Expected despiked(std::vector<Sample>& cells, Real centre) const;
  [[nodiscard]] Expected arithmetic(const std::vector<Sample>& cells, Real centre) const;

  Filter filter_;
  Encoding source_;
  Encoding result_;
  Real accuracy_;
  std::vector<Real> gaussian_x_;  ///< by distance from the centre
  std::vector<Real> gaussian_y_;
};

}  // namespace gpufilter::reference
