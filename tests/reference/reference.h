// The brute-force filter that the back ends are tested against. It shares no arithmetic with them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tests/reference/evaluator.h"
#include "tests/reference/formulas.h"
#include "tests/reference/normals.h"
#include "tests/reference/regression.h"
#include "tests/reference/sightlines.h"
#include "tests/reference/surface.h"
#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

class Reference {
 public:
  /// `others` are the second input, all the dates with `source` among them, or a formula's bands.
  Reference(const Filter& filter, const Band& source, std::span<const Band> others = {});
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;

  /// The result at one cell of the raster.
  [[nodiscard]] Expected at(int64_t x, int64_t y);

 private:
  [[nodiscard]] const Formulas& formulas_at(int64_t row);

  /// The least or greatest cell of a window; NaN if there is no result. The centre that the nodata
  /// policy looks at is the source's, in a second pass too.
  template <class Read>
  Real extreme(const Read& read, Place centre, int turn, bool greatest);

  [[nodiscard]] Expected two_passes(Place centre);

  Surroundings around_;
  std::vector<Surroundings> others_;
  Regression regression_{around_, others_.empty() ? around_ : others_.front()};
  Surface surface_{around_};
  Normals normals_{around_};
  Sightlines sightlines_{around_};
  std::optional<Evaluator> evaluator_;
  std::map<int64_t, Formulas> formulas_;
  std::vector<Sample> cells_;
  LazyPlane<Real> first_pass_;
};

/// About how much work one result on its own is for the reference, in cells visited.
[[nodiscard]] int64_t visits_per_result(const Filter& filter);

}  // namespace gpufilter::reference
