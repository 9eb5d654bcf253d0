// The middle values of small squares that miss cells, a vector of windows at a time.
//
// Down each column, missing cells stand in as the lowest key and the highest by turns. However many
// a window misses, each of its columns then has at most one more of either kind. So the median of
// its valid cells lies within half its side of the middle rank, and a network finds those few.
#pragma once

#include <cstdint>

#include "core/raster/geometry.h"
#include "core/raster/matrix.h"

namespace gpufilter::cpu {

/// All need kOverhang, and a spare row where the results have an odd number. The first three start
/// at the padded corner.
template <class Key>
struct BalancedPlanes {
  Matrix<Key> keys;         ///< those of missing cells are replaced
  Matrix<uint8_t> missing;  ///< 1 or 0
  Matrix<Key> turns;        ///< scratch, with one more row
  Matrix<Key> low;          ///< gets the lower of each window's two middle keys, or the only one
  Matrix<Key> high;
};

/// `side` is one that `network_medians` takes. A window with no valid cell gets the lowest key and
/// the highest. Returns false only if there is no such window.
template <class Key>
[[nodiscard]] bool balanced_middles(int side, Size results, const BalancedPlanes<Key>& planes);

}  // namespace gpufilter::cpu
