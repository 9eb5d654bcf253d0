#include "gdal_plugin/pipeline/sampling.h"

#include <cstring>
#include <vector>

namespace gpufilter::plugin {

void Sampling::pick(const View& from, const View& to) const {
  const int bytes = GDALGetDataTypeSizeBytes(to.type);
  std::vector<int64_t> offsets;
  for (int64_t x = to.rect.x; x < to.rect.right(); ++x) {
    offsets.push_back((column(x) - from.rect.x) * from.cell_step);
  }
  for (int64_t y = to.rect.y; y < to.rect.bottom(); ++y) {
    const std::byte* const cells = from.at(from.rect.x, row(y));
    std::byte* cell = to.at(to.rect.x, y);
    for (const int64_t offset : offsets) {
      std::memcpy(cell, cells + offset, bytes);
      cell += to.cell_step;
    }
  }
}

}  // namespace gpufilter::plugin
