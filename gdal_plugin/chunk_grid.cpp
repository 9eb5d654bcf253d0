#include "gdal_plugin/chunk_grid.h"

#include <gdal_priv.h>
#include <vrtdataset.h>

#include <algorithm>

#include "gdal_plugin/errors.h"

namespace gpufilter::plugin {
namespace {

constexpr int64_t kSmallestSide = 256;
constexpr int64_t kStripChunkBytes = int64_t{1} << 19;

bool is_striped(GDALRasterBand& band) {
  const Size block = block_of(band);
  return block.width >= band.GetXSize() && block.width > 2 * block.height;
}

/// A VRT's own block size says nothing about the cost of reading it; its sources' does.
Size chunk_unit(GDALRasterBand& band) {
  auto* sourced = dynamic_cast<VRTSourcedRasterBand*>(&band);
  if (!sourced) return block_of(band);
  const CapturedErrors ignored;  // A source that won't open fails the reads that need it.
  auto* first = sourced->m_papoSources.empty()
                    ? nullptr
                    : dynamic_cast<VRTSimpleSource*>(sourced->m_papoSources.front().get());
  GDALRasterBand* stored = first ? first->GetRasterBand() : nullptr;
  constexpr int64_t kSide = 2 * kSmallestSide;
  if (!stored || !is_striped(*stored)) return {kSide, kSide};
  return {stored->GetXSize(), std::min(block_of(*stored).height, kSmallestSide)};
}

bool is_sequential(GDALDataset& dataset, GDALRasterBand& band) {
  if ((band.GetSuggestedBlockAccessPattern() & 0xff) == GSBAP_TOP_TO_BOTTOM) return true;
  // GTiff shows a long compressed strip as single rows, of which only the first has an offset.
  return block_of(band).height == 1 && EQUAL(dataset.GetDriverName(), "GTiff") &&
         dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") &&
         !band.GetMetadataItem("BLOCK_OFFSET_0_1", "TIFF");
}

bool is_interleaved(GDALDataset& dataset) {
  const char* interleave = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
  if (dataset.GetRasterCount() == 1 || !interleave || !EQUAL(interleave, "PIXEL")) return false;
  const GDALDataType type = dataset.GetRasterBand(1)->GetRasterDataType();
  for (GDALRasterBand* band : dataset.GetBands()) {
    if (band->GetRasterDataType() != type) return false;
  }
  return true;
}

}  // namespace

Size block_of(GDALRasterBand& band) {
  int width = 1;
  int height = 1;
  band.GetBlockSize(&width, &height);
  return {std::max(width, 1), std::max(height, 1)};
}

ChunkGrid ChunkGrid::of(GDALDataset& dataset, Size size) {
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  ChunkGrid grid{.interleaved = is_interleaved(dataset),
                 .sequential = is_sequential(dataset, band)};
  const int64_t cell_bytes = int64_t{GDALGetDataTypeSizeBytes(band.GetRasterDataType())} *
                             (grid.interleaved ? dataset.GetRasterCount() : 1);

  const auto* preference = dynamic_cast<const PrefersLargeReads*>(&dataset);
  grid.computed = preference != nullptr || dynamic_cast<VRTDataset*>(&dataset) != nullptr;
  Size unit = preference ? preference->preferred_read() : chunk_unit(band);
  const bool striped = unit.width >= band.GetXSize() || unit.width > 8 * unit.height;
  if (size != Size{band.GetXSize(), band.GetYSize()}) {
    unit = striped ? Size{size.width, 1} : Size{kSmallestSide, kSmallestSide};
  }
  const int64_t rows =
      striped ? std::clamp<int64_t>(kStripChunkBytes / (unit.width * cell_bytes), 1, kSmallestSide)
              : kSmallestSide;
  grid.chunk = {striped ? unit.width : round_up(kSmallestSide, unit.width),
                round_up(std::min(rows, size.height), unit.height)};
  grid.bytes = static_cast<size_t>(grid.chunk.area() * cell_bytes);
  return grid;
}

}  // namespace gpufilter::plugin
