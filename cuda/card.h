// How fast a GPU is, and how long plans take on it. This needs no CUDA toolkit.
#pragma once

#include <filesystem>
#include <string>

#include "core/plan/plan.h"

namespace gpufilter::cuda {

struct Card {
  std::string name;
  int multiprocessors = 0;
  double instructions_per_second = 0;  ///< at its peak, in floats
  double double_cost = 0;              ///< how many times slower it does doubles
  double bus_bytes_per_second = 0;

  /// At its peak speed, on the hardest data.
  [[nodiscard]] double nominal_seconds(const Pass& pass, Size results) const;

  /// For the results in `rect`, on usual data, with the copies there and back.
  [[nodiscard]] double expected_seconds(const Plan& plan, const Rect& rect) const;
};

/// The bytes a second that a PCIe device's link carries, from its folder in Linux's sysfs. Where
/// that doesn't tell, the link is taken to be a slow one.
[[nodiscard]] double link_speed(const std::filesystem::path& device);

}  // namespace gpufilter::cuda
