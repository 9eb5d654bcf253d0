#include "cpu/rank/rank_costs.h"

#include <hwy/per_target.h>

#include "cpu/rank/group_network.h"
#include "cpu/rank/median_network.h"
#include "cpu/rank/sorted_patch.h"

namespace gpufilter::cpu {
namespace {

double exchange_per_pixel(const Pass& pass) {
  const auto vector_bytes = static_cast<double>(hwy::VectorBytes());
  // Narrow instruction sets have no minimum of wide unsigned lanes, and compare and blend instead.
  const double emulation = vector_bytes < 8 * pass.source_codec.bytes ? 2 : 1;
  return emulation * (1.5 + 165 / vector_bytes) /
         (kGroupSide * kGroupSide * GroupNetwork::lanes(pass));
}

/// The area once `size` is rounded up to whole groups of windows, and to `width`.
double rounded_area(Size size, int64_t width) {
  return static_cast<double>(round_up(size.width, width) *
                             round_up<int64_t>(size.height, kGroupSide));
}

}  // namespace

RankCosts::RankCosts(const Pass& pass)
    : pass_(pass),
      exchange_per_pixel_(exchange_per_pixel(pass)),
      sliding_per_pixel_(37.5 + 6 * pass.source_codec.bytes +
                         1.5 * static_cast<double>(pass.runs.size())) {
  const Size sorted = SortedPatch::wanted_size(pass.window);
  sorts_per_cell_ = 1 / static_cast<double>(sorted.width);
  sliding_per_step_ =
      sliding_per_pixel_ * static_cast<double>(sorted.area()) / sliding_steps(sorted);
}

RankMethod RankCosts::method() const {
  if (pass_.suits_network(kLargestNetworkSide)) return RankMethod::compiled_network;
  if (pass_.measure == Measure::spread) {
    const bool small = pass_.in_floats && pass_.cells <= kMostSortedCells;
    return small ? RankMethod::sorted_window : RankMethod::sliding;
  }
  // Valid cells are only copied, and sliding can skip them.
  if (pass_.nodata == NodataPolicy::holes) return RankMethod::sliding;
  const Window& window = pass_.window;
  // Neighbours share few cells of a ragged window, whose network would be huge.
  const bool ragged = std::ssize(pass_.runs) > 2 * window.width;
  // The slots for more cells would crowd the second-level cache.
  const bool large = (window.width + kGroupSide - 1) * (window.height + kGroupSide - 1) > 1500;
  return ragged || large || generated_per_pixel() >= sliding_per_pixel_
             ? RankMethod::sliding
             : RankMethod::generated_network;
}

double RankCosts::per_pixel() const {
  const RankMethod chosen = method();
  if (chosen == RankMethod::sorted_window) return 25 + 1.5 * static_cast<double>(pass_.cells);
  if (pass_.measure == Measure::spread) return 100 + 2 * sliding_per_pixel_;
  if (chosen == RankMethod::compiled_network) {
    return 0.035 * static_cast<double>(pass_.cells) * pass_.source_codec.bytes;
  }
  // Among voids a generated network may gain nothing.
  const bool slides = chosen == RankMethod::sliding || pass_.source.may_be_invalid();
  return slides ? sliding_per_pixel_ : generated_per_pixel();
}

bool RankCosts::counting_may_pay() const {
  return pass_.window.width * pass_.window.height * pass_.source_codec.bytes <= 340;
}

bool RankCosts::counting_always_pays(double exchanges) const {
  return counting_per_pixel(exchanges) <= sliding_per_pixel_;
}

/// For a network that has not been generated yet.
double RankCosts::generated_per_pixel() const {
  constexpr double kExchangesPerCell = 22;
  return exchange_per_pixel_ * kExchangesPerCell * pass_.window.width * pass_.window.height;
}

double RankCosts::generated(double exchanges, Size size) const {
  return exchange_per_pixel_ * exchanges *
         rounded_area(size, kGroupSide * GroupNetwork::lanes(pass_));
}

double RankCosts::counting_per_pixel(double exchanges) const {
  // Only medians are stored by vectors.
  const double count_and_store = pass_.q == 50 ? 3 : 16;
  return exchange_per_pixel_ * exchanges + count_and_store;
}

double RankCosts::counting(double exchanges, Size size) const {
  return counting_per_pixel(exchanges) * rounded_area(size, kGroupSide);
}

}  // namespace gpufilter::cpu
