#include "gdal_plugin/vrt/pass_through.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "gdal_plugin/dataset/inheritance.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/vrt/function_source.h"

namespace gpufilter::plugin {
namespace {

void serve(const std::shared_ptr<FunctionSource>& origin, const Request& request,
           std::span<const Layer> layers, int64_t layer_step) {
  if (layers.front().mask) return origin->read(request, layers, layer_step);
  origin->anticipate(request, layers);
  if (origin->fills()) origin->read(request, layers, layer_step);
  leave_note(origin, layers.front().band, request);
}

/// A band that gives the source's cells, and notes the window for the function that GDAL calls
/// next.
template <class Base>
class NotingBand : public Base {
 public:
  template <class... Arguments>
  NotingBand(std::shared_ptr<FunctionSource> origin, Layer layer, Arguments&&... arguments)
      : Base(std::forward<Arguments>(arguments)...), origin_(std::move(origin)), layer_(layer) {}

  /// Also flushes the filtered datasets: a VRT flushes only its source's bands before closing it.
  CPLErr FlushCache(bool at_closing) override {
    origin_->flush(at_closing);
    return Base::FlushCache(at_closing);
  }

 protected:
  /// A block says nothing about the window that is wanted, so it leaves no note.
  CPLErr IReadBlock(int column, int row, void* data) override {
    return guarded(
        [&] { origin_->read(Request::of(block_view(*this, column, row, data)), {&layer_, 1}); });
  }

  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, GSpacing cell_step,
                   GSpacing row_step, GDALRasterIOExtraArg* extra) override {
    return guarded([&] {
      serve(origin_,
            Request::of(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                        cell_step, row_step, extra),
            {&layer_, 1}, 0);
    });
  }

 private:
  std::shared_ptr<FunctionSource> origin_;
  Layer layer_;
};

/// The pass-through dataset's block size, which a processed VRT takes from its input.
Size block_for(const FunctionSource& origin) {
  constexpr Size kBlock{kProcessedBlockWidth, 256};
  const Size size = origin.source().size();
  return {std::min(kBlock.width, size.width), std::min(kBlock.height, size.height)};
}

class PassThroughMask final : public NotingBand<GDALRasterBand> {
 public:
  PassThroughMask(const std::shared_ptr<FunctionSource>& origin, GDALRasterBand& band)
      : NotingBand(origin, {band.GetBand(), true}, /*bForceCachedIO=*/FALSE) {
    poDS = band.GetDataset();
    eDataType = GDT_Byte;
    nRasterXSize = band.GetXSize();
    nRasterYSize = band.GetYSize();
    band.GetBlockSize(&nBlockXSize, &nBlockYSize);
  }

  bool IsMaskBand() const override { return true; }
};

class PassThroughBand final : public NotingBand<InheritingBand> {
 public:
  PassThroughBand(const std::shared_ptr<FunctionSource>& origin, int number)
      : NotingBand(origin, {number}, *origin->source().handles(), number, std::nullopt,
                   Likeness{true, true, true, true}, block_for(*origin)),
        origin_(origin) {}

  int GetMaskFlags() override {
    return from_source([](GDALRasterBand& band) { return band.GetMaskFlags(); });
  }

  /// GDAL's own nodata mask would read this band, and so overwrite the note.
  GDALRasterBand* GetMaskBand() override {
    if (!mask_) mask_ = std::make_unique<PassThroughMask>(origin_, *this);
    return mask_.get();
  }

 private:
  std::shared_ptr<FunctionSource> origin_;
  std::unique_ptr<GDALRasterBand> mask_;
};

class PassThroughDataset final : public InheritingDataset {
 public:
  PassThroughDataset(const std::shared_ptr<Source>& source, const std::shared_ptr<Device>& device)
      : InheritingDataset(source->handles(), device, source->size(), {.pixels = true}),
        origin_(std::make_shared<FunctionSource>(source, device)) {
    const int count = source->handles()->primary()->GetRasterCount();
    for (int number = 1; number <= count; ++number) {
      SetBand(number, std::make_unique<PassThroughBand>(origin_, number));
    }
    // A processed dataset then reads all bands straight into the buffer that its first step gets.
    if (count > 1) GDALDataset::SetMetadataItem("INTERLEAVE", "PIXEL", "IMAGE_STRUCTURE");
    note_opening(origin_);
  }

 protected:
  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, int band_count,
                   BANDMAP_TYPE band_numbers, GSpacing cell_step, GSpacing row_step,
                   GSpacing band_step, GDALRasterIOExtraArg* extra) override {
    return guarded([&] {
      std::vector<Layer> layers;
      for (const int number : std::span(band_numbers, band_count)) layers.push_back({number});
      serve(origin_,
            Request::of(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                        cell_step, row_step, extra),
            layers, band_step);
    });
  }

  int CloseDependentDatasets() override {
    origin_->flush(true);
    return GDALDataset::CloseDependentDatasets();
  }

 private:
  std::shared_ptr<FunctionSource> origin_;
};

}  // namespace

std::unique_ptr<GDALDataset> open_pass_through(const std::string& source_name) {
  const auto handles = SourceHandles::open(source_name);
  const auto device = std::make_shared<Device>(*handles);
  return std::make_unique<PassThroughDataset>(std::make_shared<Source>(handles), device);
}

}  // namespace gpufilter::plugin
