#include "cpu/rank/median_network.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/kernels/median_network.h"
#include "core/raster/geometry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/median_network.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which picks the target.
#include "cpu/rank/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

static_assert(HWY_MAX_BYTES <= kNetworkBytes);

/// The networks are built for no particular target, so they can't inline this target's `min` and
/// `max`. Flattening does, once they are themselves inlined here.
template <class T, size_t Side>
HWY_FLATTEN void medians_of(Matrix<const T> cells, Matrix<T> medians) {
  using Column = typename Networks<Lanes<T>>::template Column<Side>;
  using Value = typename Lanes<T>::Value;
  constexpr int kLanes = Lanes<T>::kCount;
  // The rows that are done in one strip from left to right. More share more of the sorting, but
  // the cache can follow only so many at once.
  constexpr int kSweepRows = Side == 3 ? 2 : 16;
  for (int next = 0, rows = 0; next < medians.height; next += rows) {
    // The last strip and the last vector overlap the ones before, rather than overhang.
    // A strip of two rows is spelt out so that the compiler drops its inner loop.
    rows = kSweepRows == 2
               ? 2
               : std::min({kSweepRows, round_up(medians.height - next, 2), medians.height / 2 * 2});
    const int top = std::min(next, medians.height - rows);
    const int following = std::min(top + rows, medians.height - rows);
    // All stores but the first and last are aligned.
    const int skew = reinterpret_cast<uintptr_t>(medians.row(top)) / sizeof(T) % kLanes;
    for (int left = -skew; left < medians.width; left += kLanes) {
      const int x = std::clamp(left, 0, medians.width - kLanes);
      const auto load = [&](int y) {
        typename Column::Row row;
        for (size_t i = 0; i < Side; ++i) {
          Value value;
          std::memcpy(&value, &cells(x, top + y) + i, sizeof value);
          row[i] = value;
        }
        return row;
      };
      const auto store = [&](int y, Value value) {
        value += 0;  // turns -0 into +0
        std::memcpy(&medians(x, top + y), &value, sizeof value);
      };
      // A strip of two rows waits on memory, so the next strip's rows are fetched ahead.
      // They stay out of the first-level cache, where they would push out this strip's.
      constexpr int kSecondLevel = 2;
      for (int y = 0; kSweepRows == 2 && y < 2; ++y) {
        __builtin_prefetch(&cells(x, following + y + 2), 0, kSecondLevel);
        __builtin_prefetch(&medians(x, following + y), 0, kSecondLevel);
      }
      Column column(load);
      for (int y = 0; y < rows; y += 2) {
        const auto pair = column.step(load(y + Side - 1), load(y + Side));
        store(y, pair[0]);
        store(y + 1, pair[1]);
      }
    }
  }
}

template <class T>
void network_medians(int side, const Matrix<const T>& cells, const Matrix<T>& medians) {
  if (side == 3) return medians_of<T, 3>(cells, medians);
  if (side == 5) return medians_of<T, 5>(cells, medians);
  medians_of<T, kLargestNetworkSide>(cells, medians);
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class T>
void network_medians(int side, const Matrix<const T>& cells, const Matrix<T>& medians) {
  GPUFILTER_BEST(network_medians<T>)(side, cells, medians);
}

template void network_medians(int, const Matrix<const uint8_t>&, const Matrix<uint8_t>&);
template void network_medians(int, const Matrix<const uint16_t>&, const Matrix<uint16_t>&);
template void network_medians(int, const Matrix<const int16_t>&, const Matrix<int16_t>&);
template void network_medians(int, const Matrix<const uint32_t>&, const Matrix<uint32_t>&);
template void network_medians(int, const Matrix<const float>&, const Matrix<float>&);

}  // namespace gpufilter::cpu
#endif
