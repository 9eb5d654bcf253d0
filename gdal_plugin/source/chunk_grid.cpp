#include "gdal_plugin/source/chunk_grid.h"

#include <gdal_priv.h>
#include <vrtdataset.h>

#include <algorithm>
#include <string_view>

#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

constexpr int64_t kSmallestSide = 256;
constexpr int64_t kStripChunkBytes = int64_t{1} << 19;

bool is_striped(GDALRasterBand& band) {
  const Size block = block_of(band);
  return block.width >= band.GetXSize() && block.width > 2 * block.height;
}

/// The size that a chunk should be a multiple of. A VRT's own block size says nothing about the
/// cost of reading it; its sources' does.
Size chunk_unit(GDALRasterBand& band) {
  auto* sourced = dynamic_cast<VRTSourcedRasterBand*>(&band);
  if (!sourced) return block_of(band);
  const CapturedErrors ignored;  // A source that won't open fails the reads that need it.
  auto* first = dynamic_cast<VRTSimpleSource*>(first_source_of(*sourced));
  GDALRasterBand* stored = first ? first->GetRasterBand() : nullptr;
  constexpr int64_t kSide = 2 * kSmallestSide;
  if (!stored || !is_striped(*stored)) return {kSide, kSide};
  return {stored->GetXSize(), std::min(block_of(*stored).height, kSmallestSide)};
}

/// Whether the file is in a compressed archive, which each new handle must inflate from the start.
bool is_in_stream(const std::string& name) {
  if (name.starts_with("/vsizip/")) {
    const CPLStringList entry(VSIGetFileMetadata(name.c_str(), "ZIP", nullptr));
    return std::string_view(entry.FetchNameValueDef("COMPRESSION_METHOD", "0")).front() != '0' &&
           !entry.FetchBool("SOZIP_VALID", false);
  }
  return name.starts_with("/vsigzip/") ||
         (name.starts_with("/vsitar/") && name.find("gz/") != std::string::npos);
}

bool is_sequential(GDALDataset& dataset) {
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  if ((band.GetSuggestedBlockAccessPattern() & 0xff) == GSBAP_TOP_TO_BOTTOM) return true;
  // These drivers find a row by reading those above it, and don't say so.
  const std::string_view driver = dataset.GetDriverName();
  for (const std::string_view known : {"AAIGrid", "GRASSASCIIGrid", "ISG", "XYZ", "BIGGIF"}) {
    if (driver == known) return true;
  }
  // In an archive, only uncompressed cells count as sequential. For compressed ones, decoding on
  // several threads gains more than inflating the archive for each costs.
  if (!dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE")) {
    return !driver.starts_with("JP2") && is_in_stream(dataset.GetDescription());
  }
  // GTiff shows a long compressed strip as single rows, of which only the first has an offset.
  return block_of(band).height == 1 && driver == "GTiff" &&
         !band.GetMetadataItem("BLOCK_OFFSET_0_1", "TIFF");
}

/// A raster behind a VRT or the like that is sequential, and tall enough for that to matter.
GDALDatasetUniquePtr sequential_input(const InputFiles& files) {
  constexpr int kMostOpened = 4;
  const CapturedErrors ignored;  // A source that won't open fails the reads that need it.
  int opened = 0;
  for (const std::string& name : files.unfiltered()) {
    GDALDatasetUniquePtr input(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER | GDAL_OF_INTERNAL));
    if (!input || input->GetRasterCount() == 0) continue;
    if (input->GetRasterYSize() > 2 * kSmallestSide && is_sequential(*input)) return input;
    if (++opened == kMostOpened || !VSIIsLocal(name.c_str())) break;
  }
  return nullptr;
}

bool has_one_type(GDALDataset& dataset) {
  const GDALDataType type = dataset.GetRasterBand(1)->GetRasterDataType();
  for (GDALRasterBand* band : dataset.GetBands()) {
    if (band->GetRasterDataType() != type) return false;
  }
  return true;
}

bool is_interleaved(GDALDataset& dataset) {
  const char* interleave = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
  return dataset.GetRasterCount() > 1 && interleave && EQUAL(interleave, "PIXEL");
}

}  // namespace

Size block_of(GDALRasterBand& band) {
  int width = 1;
  int height = 1;
  band.GetBlockSize(&width, &height);
  return {std::max(width, 1), std::max(height, 1)};
}

ChunkGrid ChunkGrid::of(GDALDataset& dataset, Size size, const InputFiles* files) {
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  const GDALDatasetUniquePtr input =
      files && files->is_virtual() ? sequential_input(*files) : nullptr;
  const bool input_interleaved = input && is_interleaved(*input) && dataset.GetRasterCount() > 1 &&
                                 dataset.GetRasterCount() <= input->GetRasterCount() + 1;
  ChunkGrid grid{
      .interleaved = (is_interleaved(dataset) || input_interleaved) && has_one_type(dataset),
      .sequential = input || is_sequential(dataset),
      .wrapped = input != nullptr,
      .remote = files && std::ranges::any_of(files->unfiltered(), [](const std::string& name) {
                  return !VSIIsLocal(name.c_str());
                })};
  const int64_t cell_bytes = int64_t{GDALGetDataTypeSizeBytes(band.GetRasterDataType())} *
                             (grid.interleaved ? dataset.GetRasterCount() : 1);

  const auto* preference = dynamic_cast<const PrefersLargeReads*>(&dataset);
  grid.computed = preference != nullptr || dynamic_cast<VRTDataset*>(&dataset) != nullptr;
  Size unit;
  if (grid.sequential) {
    const int64_t width =
        input ? std::min(input->GetRasterXSize(), band.GetXSize()) : band.GetXSize();
    unit = {round_up(width, block_of(band).width), block_of(band).height};
  } else {
    unit = preference ? preference->preferred_read() : chunk_unit(band);
  }
  const bool striped =
      grid.sequential || unit.width >= band.GetXSize() || unit.width > 8 * unit.height;
  int64_t side = kSmallestSide;
  if (size != Size{band.GetXSize(), band.GetYSize()}) {
    // Without overviews, a chunk of a reduced source takes reading all the cells under it.
    if (band.GetOverviewCount() == 0) side = kSmallestSide / 4;
    unit = striped ? Size{size.width, 1} : Size{side, side};
  }
  const int64_t rows =
      striped ? std::clamp<int64_t>(kStripChunkBytes / (unit.width * cell_bytes), 1, kSmallestSide)
              : side;
  grid.chunk = {striped ? unit.width : round_up(side, unit.width),
                round_up(std::min(rows, size.height), unit.height)};
  grid.bytes = static_cast<size_t>(grid.chunk.area() * cell_bytes);
  return grid;
}

}  // namespace gpufilter::plugin
