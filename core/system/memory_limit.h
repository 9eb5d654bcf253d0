// The most GPU memory that the process may hold on one device.
#pragma once

#include <algorithm>
#include <cstddef>

namespace gpufilter {

struct MemoryLimit {
  size_t bytes = 0;  ///< if not 0, the limit
  double share = 0;  ///< else, if not 0, the limit as a fraction of the device's memory

  /// The default is a quarter of the card, which leaves a 1 GB card room for its display, up to
  /// the size past which tiles run no faster.
  [[nodiscard]] size_t on_device_of(size_t total) const {
    constexpr size_t kLargestDefault = size_t{1} << 30;
    if (bytes != 0) return bytes;
    if (share != 0) return static_cast<size_t>(share * static_cast<double>(total));
    return std::min(total / 4, kLargestDefault);
  }
};

}  // namespace gpufilter
