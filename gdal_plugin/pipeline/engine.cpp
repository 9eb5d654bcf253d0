#include "gdal_plugin/pipeline/engine.h"

#include <algorithm>
#include <string>

#include "core/plan/pass.h"
#include "cpu/cost.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {

bool Engine::skips_rows(const Plan& plan) const {
  return samples() &&
         cpu_seconds_alone(plan, size.height) < gpufilter::cpu_seconds(plan, plan.raster().height);
}

double Engine::cpu_seconds(const Plan& plan, int64_t cells) const {
  const Size raster = plan.raster();
  const double all = skips_rows(plan) ? cpu_seconds_alone(plan, raster.width * size.height)
                                      : gpufilter::cpu_seconds(plan, raster.area());
  return all * static_cast<double>(cells) / static_cast<double>(size.area());
}

double Engine::gpu_seconds(const cuda::Card& card, const Plan& plan, int64_t cells) const {
  const Size raster = plan.raster();
  // About the shape of a batch, which can't be known before the device is.
  const Size halo = plan.halo();
  const bool by_rows = skips_rows(plan);
  const Size piece{std::min(std::max<int64_t>(4096, 2 * halo.width), raster.width),
                   by_rows ? 1 : std::min(std::max<int64_t>(256, 2 * halo.height), raster.height)};
  const Rect middle{(raster.width - piece.width) / 2, (raster.height - piece.height) / 2,
                    piece.width, piece.height};
  const double pieces = static_cast<double>(by_rows ? raster.width * size.height : raster.area()) /
                        static_cast<double>(piece.area());
  return card.expected_seconds(plan, middle) * pieces * static_cast<double>(cells) /
         static_cast<double>(size.area());
}

void Engine::describe(Size batch) const {
  const Size chunk = source->grid().chunk;
  device->run([&](const Backend& backend) {
    std::string kernels;
    const Plan plan = layout.plan.only(layout.groups.front());
    for (const Step& step : plan.steps()) {
      kernels += (kernels.empty() ? "" : ", then ") + backend.describe(*step.pass);
    }
    CPLDebug(kDebug, "%s: batches of %dx%d from source chunks of %dx%d, %d threads; %s",
             source->handles()->name().c_str(), static_cast<int>(batch.width),
             static_cast<int>(batch.height), static_cast<int>(chunk.width),
             static_cast<int>(chunk.height), device->threads(), kernels.c_str());
  });
}

}  // namespace gpufilter::plugin
