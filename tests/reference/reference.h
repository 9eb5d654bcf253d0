// The brute-force filter that the back ends are tested against. It shares no arithmetic with them.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"
#include "core/raster/tile.h"
#include "tests/reference/formulas.h"

namespace gpufilter::reference {

/// One band, or a crop of it that holds every cell that the results asked for depend on.
struct Band {
  Encoding encoding;
  Size raster;
  ConstTile tile;  ///< past the east or west side, x stands for x modulo the raster's width
};

class Reference {
 public:
  Reference(const Filter& filter, const Band& source);

  /// The result at one cell of the raster.
  [[nodiscard]] Expected at(int64_t x, int64_t y);

 private:
  /// The stored value of a cell within the raster; NaN if it is invalid.
  [[nodiscard]] Real stored(int64_t x, int64_t y) const;

  /// Collects the window's valid cells, row by row, from `read(x, y)`. `turn` is -1 to mirror the
  /// window, else 1. Returns false if the nodata policy leaves this cell without a result. The
  /// centre that the policy looks at is the source's, in a second pass too.
  template <class Read>
  bool gather(const Read& read, int64_t x, int64_t y, int turn, std::vector<Sample>& cells) const;

  /// The least or greatest cell of a window; NaN if there is no result.
  template <class Read>
  Real extreme(const Read& read, int64_t x, int64_t y, int turn, bool greatest) const;

  [[nodiscard]] Expected two_passes(int64_t x, int64_t y);

  Filter filter_;
  Band source_;
  Formulas formulas_;
  std::vector<Sample> cells_;
  std::map<std::pair<int64_t, int64_t>, Real> first_pass_;
};

}  // namespace gpufilter::reference
