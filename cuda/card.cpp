#include "cuda/card.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "core/run/backend.h"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

/// Measured time over nominal time, on the slow side. Kernels also wait for memory, but for ranks
/// that is made up for by data that is seldom the hardest.
double usual_slowness(const Pass& pass) { return pass.primitive == Primitive::rank ? 1 : 2; }

/// The number that the file starts with, or 0.
double number_in(const std::filesystem::path& file) {
  double number = 0;
  std::ifstream(file) >> number;
  return number;
}

}  // namespace

double Card::nominal_seconds(const Pass& pass, Size results) const {
  return instructions(pass, results, double_cost) / instructions_per_second;
}

double Card::expected_seconds(const Plan& plan, const Rect& rect) const {
  int64_t bytes = 0;
  for (const PlaneId id : plan.sources()) {
    bytes += plan.source_rect(rect).area() * tile_bytes_per_cell(plan.planes()[id].encoding);
  }
  for (const PlaneId id : plan.results()) {
    bytes += rect.area() * tile_bytes_per_cell(plan.planes()[id].encoding);
  }
  constexpr double kRoundTripSeconds = 25e-6;
  double seconds = kRoundTripSeconds + static_cast<double>(bytes) / bus_bytes_per_second;

  const std::vector<Rect> extents = plan.extents(rect);
  for (const Step& step : plan.steps()) {
    seconds += usual_slowness(*step.pass) *
               nominal_seconds(*step.pass, extents[step.outputs.front().plane].size());
  }
  return seconds;
}

double link_speed(const std::filesystem::path& device) {
  constexpr double kSlowLink = 6e9;  // eight lanes of PCIe 3
  constexpr double kBytesPerGigatransfer = 0.75e9 / 8;
  // An idle link slows down, so go by the most that both its ends can do.
  double rate = number_in(device / "max_link_speed");
  if (const double slot = number_in(device / "../max_link_speed"); slot > 0) {
    rate = std::min(rate, slot);
  }
  const double speed = rate * number_in(device / "current_link_width") * kBytesPerGigatransfer;
  return speed > 0 ? speed : kSlowLink;
}

}  // namespace gpufilter::cuda
