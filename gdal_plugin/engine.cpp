#include "gdal_plugin/engine.h"

#include <string>

#include "core/pass.h"
#include "gdal_plugin/errors.h"

namespace gpufilter::plugin {

void Engine::describe(Size batch) const {
  const Size chunk = source->grid().chunk;
  device->run([&](const Backend& backend) {
    std::string kernels;
    for (const Pass& pass : recipe.bands.front().plan.passes()) {
      kernels += (kernels.empty() ? "" : ", then ") + backend.describe(pass);
    }
    CPLDebug(kDebug, "%s: batches of %dx%d from source chunks of %dx%d, %d threads; %s",
             source->handles()->name().c_str(), static_cast<int>(batch.width),
             static_cast<int>(batch.height), static_cast<int>(chunk.width),
             static_cast<int>(chunk.height), device->threads(), kernels.c_str());
  });
}

}  // namespace gpufilter::plugin
