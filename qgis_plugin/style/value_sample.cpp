// A sample of a raster's true values, read at full resolution.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/value_sample.h"

#include <QElapsedTimer>
#include <QRect>
#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "core/system/error.h"

namespace gpufilter::qgis {
namespace {

constexpr int kPatchSide = 256;
constexpr int64_t kSmallRasterCells = int64_t{1} << 20;
constexpr size_t kEnoughPatches = 64;
constexpr int kSampleMilliseconds = 200;
constexpr int kSearchMilliseconds = 3000;  ///< while no valid cell has been found
constexpr size_t kThinning = 17;           ///< prime, so that it meets every column

/// Gives each patch once, in an order of which any beginning is spread evenly over the raster.
class PatchOrder {
 public:
  explicit PatchOrder(QSize raster)
      : raster_(raster),
        columns_((raster.width() - 1) / kPatchSide + 1),
        rows_((raster.height() - 1) / kPatchSide + 1) {}

  [[nodiscard]] size_t given() const { return given_.size(); }
  [[nodiscard]] bool ended() const { return std::ssize(given_) == int64_t{columns_} * rows_; }

  /// Roberts' R2 sequence, from the middle.
  QRect next() {
    constexpr double kPlastic = 1.324717957244746;
    while (true) {
      const auto column = static_cast<int>(x_ * columns_);
      const auto row = static_cast<int>(y_ * rows_);
      x_ = std::fmod(x_ + 1 / kPlastic, 1);
      y_ = std::fmod(y_ + 1 / (kPlastic * kPlastic), 1);
      if (!given_.emplace(column, row).second) continue;
      const QPoint corner(column * kPatchSide, row * kPatchSide);
      return {corner, QSize(std::min(kPatchSide, raster_.width() - corner.x()),
                            std::min(kPatchSide, raster_.height() - corner.y()))};
    }
  }

 private:
  QSize raster_;
  int columns_;
  int rows_;
  double x_ = 0.5;
  double y_ = 0.5;
  std::set<std::pair<int, int>> given_;
};

struct FoundValues {
  std::vector<double> values;  ///< of a large raster, only some of those that were read
  Stretch all{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};

  /// Reorders the values.
  ValueSample summarise() {
    if (values.empty()) return {};
    const auto cut = std::ssize(values) / 50;
    const auto ranked = [&](std::ptrdiff_t rank) {
      std::nth_element(values.begin(), values.begin() + rank, values.end());
      return values[rank];
    };
    const Stretch bulk{ranked(cut), ranked(std::ssize(values) - 1 - cut)};
    return {all, bulk.low < bulk.high ? bulk : all};
  }
};

template <class Cell>
std::vector<Cell> read_patch(GDALRasterBandH band, const QRect& patch, GDALDataType type) {
  const GdalMessages messages;
  std::vector<Cell> cells(static_cast<size_t>(patch.width()) * patch.height());
  if (GDALRasterIO(band, GF_Read, patch.x(), patch.y(), patch.width(), patch.height(), cells.data(),
                   patch.width(), patch.height(), type, 0, 0) != CE_None) {
    messages.fail("can't read the result");
  }
  return cells;
}

void add_patch(GDALRasterBandH band, const QRect& patch, size_t thinning, FoundValues& found) {
  const auto cells = read_patch<double>(band, patch, GDT_Float64);
  const auto mask = read_patch<uint8_t>(GDALGetMaskBand(band), patch, GDT_Byte);
  const double scale = GDALGetRasterScale(band, nullptr);
  const double offset = GDALGetRasterOffset(band, nullptr);
  for (size_t i = 0, valid = 0; i < cells.size(); ++i) {
    const double value = cells[i] * scale + offset;
    if (mask[i] == 0 || !std::isfinite(value)) continue;
    found.all = {std::min(found.all.low, value), std::max(found.all.high, value)};
    if (valid++ % thinning == 0) found.values.push_back(value);
  }
}

}  // namespace

std::vector<ValueSample> sample_values(const Dataset& raster, const std::vector<int>& bands,
                                       const Progress& progress) {
  const QSize size(GDALGetRasterXSize(raster.get()), GDALGetRasterYSize(raster.get()));
  const bool is_small = int64_t{size.width()} * size.height() <= kSmallRasterCells;
  const Progress going_on = [&](double /*done*/) { return !progress || progress(0); };
  std::vector<FoundValues> found(bands.size());
  PatchOrder order(size);
  QElapsedTimer clock;
  const auto enough = [&] {
    if (is_small) return false;
    if (std::ranges::any_of(found, [](const auto& one) { return one.values.empty(); })) {
      return clock.hasExpired(kSearchMilliseconds);
    }
    return order.given() >= kEnoughPatches || clock.hasExpired(kSampleMilliseconds);
  };
  const auto read = [&] {
    do {
      if (!going_on(0)) throw Error("cancelled");
      const QRect patch = order.next();
      for (size_t i = 0; i < bands.size(); ++i) {
        add_patch(GDALGetRasterBand(raster.get(), bands[i]), patch, is_small ? 1 : kThinning,
                  found[i]);
      }
      // The first read may have had to start a GPU.
      if (!clock.isValid()) clock.start();
    } while (!order.ended() && !enough());
  };
  watching_reads(read, going_on);
  std::vector<ValueSample> samples(found.size());
  std::ranges::transform(found, samples.begin(), &FoundValues::summarise);
  return samples;
}

}  // namespace gpufilter::qgis
