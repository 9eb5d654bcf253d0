#include "core/raster/far_nodata.h"

namespace gpufilter {
namespace {

template <class Word>
void replace_words(const Tile& tile, Word first, Word count, Word with) {
  const int64_t width = tile.rect.width;
  for (int64_t y = 0; y < tile.rect.height; ++y) {
    Word* const row = reinterpret_cast<Word*>(tile.cells) + y * tile.pitch;
    for (int64_t x = 0; x < width; ++x) row[x] = row[x] - first < count ? with : row[x];
  }
}

void replace_far_nodata(const Codec& codec, const Tile& tile, uint64_t with) {
  if (codec.far_nodata_count == 0) return;
  if (codec.type == DataType::float64) {
    replace_words<uint64_t>(tile, codec.far_nodata_first, codec.far_nodata_count, with);
  } else {
    replace_words<uint32_t>(tile, codec.far_nodata_first, codec.far_nodata_count, with);
  }
}

}  // namespace

void mark_far_nodata(const Codec& codec, const Tile& tile) {
  replace_far_nodata(codec, tile, codec.invalid);
}

void avoid_far_nodata(const Codec& codec, const Tile& tile) {
  replace_far_nodata(codec, tile, codec.far_nodata_first - 1);
}

}  // namespace gpufilter
