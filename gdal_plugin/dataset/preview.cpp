#include "gdal_plugin/dataset/preview.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/plan/pass.h"
#include "core/system/error.h"
#include "cpu/cpu_backend.h"
#include "gdal_plugin/pipeline/batch.h"
#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

constexpr int64_t kScreenCells = int64_t{1} << 21;

/// About how long one thread would take to read and compute a screenful.
double seconds_to_draw(const Engine& engine) {
  constexpr double kSecondsToReadACell = 3e-9;
  const int64_t cells = std::min(engine.size.area(), kScreenCells);
  const double under = static_cast<double>(engine.source->size().area()) *
                       static_cast<double>(cells) / static_cast<double>(engine.size.area());
  const Plan& plan = engine.layout.plan;
  return engine.cpu_seconds(plan, cells) +
         static_cast<double>(plan.sources().size()) * under * kSecondsToReadACell;
}

/// Scaled filters on the source at the overview's size, and then at each larger one that still
/// saves most of the time.
std::vector<Engine> shortcuts(const Engine& exact) {
  // A trial takes every band, and a viewer of many shows three.
  constexpr size_t kMostBands = 16;
  const double seconds = seconds_to_draw(exact);
  if (seconds <= 1 || exact.layout.bands.size() > kMostBands) return {};
  std::vector<Engine> found;
  for (const Size size : preview_sizes(exact.source->size())) {
    std::optional<ResultLayout> scaled = exact.layout.scaled_to(size);
    if (size.area() < exact.size.area() || !scaled) break;
    Engine rough{std::make_shared<Source>(exact.source->handles(), size), exact.device,
                 *std::move(scaled), exact.size};
    if (seconds_to_draw(rough) < seconds / 2) found.insert(found.begin(), std::move(rough));
  }
  return found;
}

/// Short runs of cells, from the top down and spread evenly. Large windows get fewer.
std::vector<Rect> trial_sites(const Engine& exact) {
  constexpr int64_t kSourceCells = int64_t{64} << 20;
  const Size size = exact.size;
  const int64_t run = std::min(
      size.width, std::clamp<int64_t>(128 * size.width / exact.source->size().width, 1, 16));
  const Rect middle{(size.width - run) / 2, size.height / 2, run, 1};
  const int64_t count = std::clamp<int64_t>(
      kSourceCells / exact.source_rect(exact.layout.plan, middle).area(), 32, 256);
  std::vector<Rect> sites;
  for (int64_t i = 0; i < count; ++i) {
    const double across = std::fmod(static_cast<double>(i) * std::numbers::phi + 0.5, 1);
    sites.push_back({std::llround(across * static_cast<double>(size.width - run)),
                     (2 * i + 1) * size.height / (2 * count), run, 1});
  }
  return sites;
}

/// A band's finite results at the sites, in rising order. They come from the CPU, so that the
/// choice of a device is left to the first real read.
std::vector<double> results_at(const Engine& engine, int band, const std::vector<Rect>& sites) {
  const std::shared_ptr<Backend> backend = cpu::open_backend();
  const Plan& plan = engine.layout.bands[band].plan;
  const Codec& codec = plan.result().codec;
  const int64_t fit = Batch::kBudget / bytes_to_compute(engine, plan, sites[sites.size() / 2]);
  const auto threads =
      static_cast<int>(std::clamp<int64_t>(fit, 1, usable_threads(engine.device->threads())));
  const int64_t run = sites.front().width;
  std::vector<double> values(sites.size() * run, kMissing<double>);
  in_parallel(sites.size(), threads, [&](size_t site) {
    const OwnedTile result = compute(engine, *backend, plan, sites[site], 1, 1, {}).front();
    for (int64_t x = 0; x < run; ++x) {
      uint64_t bits = 0;
      std::memcpy(&bits, result.tile.cells + x * codec.bytes, codec.bytes);
      if (codec.is_valid(bits) && (!result.tile.mask || result.tile.mask[x] != 0)) {
        values[site * run + x] = codec.raw<double>(bits);
      }
    }
  });
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

/// The promise is a tenth of the range from the 2nd to the 98th percentile, for those two and the
/// mean. A trial sees only part of the raster, so it allows half as much, and looks at the
/// percentiles around them too.
bool agree(const std::vector<double>& exact, const std::vector<double>& rough) {
  constexpr size_t kFewest = 32;
  const auto [fewer, more] = std::minmax({exact.size(), rough.size()});
  if (fewer < kFewest || more - fewer > more / 20) return false;
  const auto mean = [](const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  const auto at = [](const std::vector<double>& values, size_t percent) {
    return values[values.size() * percent / 100];
  };
  const double allowed = (at(exact, 98) - at(exact, 2)) / 20;
  return std::abs(mean(exact) - mean(rough)) <= allowed &&
         std::ranges::all_of(std::array{1, 2, 4, 96, 98, 99}, [&](int percent) {
           return std::abs(at(exact, percent) - at(rough, percent)) <= allowed;
         });
}

/// Holds shortcuts to the exact results at some sites.
class Trial {
 public:
  // With a source of its own, which knows nothing of what a reader is about to need.
  explicit Trial(const Engine& exact)
      : exact_{std::make_shared<Source>(exact.source->handles()), exact.device, exact.layout,
               exact.size},
        sites_(trial_sites(exact)) {}

  bool passes(const Engine& rough) {
    for (int band = 0; band < std::ssize(exact_.layout.bands); ++band) {
      if (band == std::ssize(truth_)) truth_.push_back(results_at(exact_, band, sites_));
      if (!agree(truth_[band], results_at(rough, band, sites_))) return false;
    }
    return true;
  }

 private:
  Engine exact_;
  std::vector<Rect> sites_;
  std::vector<std::vector<double>> truth_;  ///< for each band so far
};

}  // namespace

std::vector<Size> preview_sizes(Size full) {
  std::vector<Size> sizes;
  for (Size size = full; std::max(size.width, size.height) > 256;) {
    size = {divide_up<int64_t>(size.width, 2), divide_up<int64_t>(size.height, 2)};
    sizes.push_back(size);
  }
  return sizes;
}

bool fits_a_screen(Size size) { return size.area() <= kScreenCells; }

std::shared_ptr<const Engine> preview_engine(std::shared_ptr<const Engine> exact) {
  Trial trial(*exact);
  try {
    for (Engine& rough : shortcuts(*exact)) {
      const bool passed = trial.passes(rough);
      CPLDebug(kDebug, "for the overview %d wide, the source reduced to %d %s",
               static_cast<int>(exact->size.width), static_cast<int>(rough.source->size().width),
               passed ? "agrees with the exact result" : "gives other results");
      if (passed) return std::make_shared<const Engine>(std::move(rough));
    }
  } catch (const Error& error) {
    // A bad block is for the read that needs it to report.
    CPLDebug(kDebug, "the overview's trial failed: %s", error.what());
  }
  return exact;
}

}  // namespace gpufilter::plugin
