#include "gdal_plugin/pipeline/intensity_check.h"

#include <cstring>

#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {

void IntensityCheck::sample(int band, const Codec& codec, const Tile& tile, Size raster) {
  constexpr int64_t kSamples = 1024;
  // A tile on the rim of a scene may hold only a few valid cells, which prove nothing.
  constexpr int64_t kFewest = 100;
  // Lower values, such as -9999, mark missing cells though the raster doesn't say so.
  constexpr double kLeastDecibels = -200;
  if (found_) return;
  Signs signs;
  const int64_t cells = tile.rect.area();
  for (int64_t index = 0; index < cells; index += (cells / kSamples) | 1) {
    uint64_t bits = 0;
    std::memcpy(&bits, tile.cells + index * codec.bytes, codec.bytes);
    if (!codec.is_valid(bits) || (tile.mask && tile.mask[index] == 0)) continue;
    const double value = codec.scaling.apply(codec.raw<double>(bits));
    signs.negative += value < 0 && value > kLeastDecibels ? 1 : 0;
    signs.positive += value > 0 ? 1 : 0;
  }
  const std::scoped_lock lock(mutex_);
  Signs& all = by_band_[band];
  all = {all.negative + signs.negative, all.positive + signs.positive};
  const bool enough = all.negative >= kFewest || covers(tile.rect, whole(raster));
  if (enough && all.negative > all.positive) found_ = true;
}

void IntensityCheck::report(const std::string& source) {
  if (!found_ || reported_.exchange(true)) return;
  warn(std::string(kMessagePrefix) + "a speckle filter takes " + source +
       " for intensity, but what it has read is mostly negative; if it is in decibels, give the "
       "filter values=db");
}

}  // namespace gpufilter::plugin
