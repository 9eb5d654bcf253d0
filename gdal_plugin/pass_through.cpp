#include "gdal_plugin/pass_through.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "gdal_plugin/carried.h"
#include "gdal_plugin/errors.h"
#include "gdal_plugin/tap.h"

namespace gpufilter::plugin {
namespace {

void serve(const std::shared_ptr<Tap>& tap, const Request& request, std::span<const Layer> layers,
           int64_t layer_step) {
  if (layers.front().mask) return tap->read(request, layers, layer_step);
  tap->anticipate(request, layers);
  if (tap->fills()) tap->read(request, layers, layer_step);
  leave_note(tap, layers.front().band, request);
}

template <class Base>
class TappedBand : public Base {
 public:
  template <class... Arguments>
  TappedBand(std::shared_ptr<Tap> tap, Layer layer, Arguments&&... arguments)
      : Base(std::forward<Arguments>(arguments)...), tap_(std::move(tap)), layer_(layer) {}

  /// This is all that a VRT calls before it closes its source.
  CPLErr FlushCache(bool at_closing) override {
    tap_->flush(at_closing);
    return Base::FlushCache(at_closing);
  }

 protected:
  /// A block says nothing about the window that is wanted, so it leaves no note.
  CPLErr IReadBlock(int column, int row, void* data) override {
    return guarded(
        [&] { tap_->read(Request::of(block_view(*this, column, row, data)), {&layer_, 1}); });
  }

  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, GSpacing cell_step,
                   GSpacing row_step, GDALRasterIOExtraArg* extra) override {
    return guarded([&] {
      serve(tap_,
            Request::of(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                        cell_step, row_step, extra),
            {&layer_, 1}, 0);
    });
  }

 private:
  std::shared_ptr<Tap> tap_;
  Layer layer_;
};

/// A processed dataset inherits it.
Size block_for(const Tap& tap) {
  constexpr Size kBlock{kProcessedBlockWidth, 256};
  const Size size = tap.source().size();
  return {std::min(kBlock.width, size.width), std::min(kBlock.height, size.height)};
}

class PassThroughMask final : public TappedBand<GDALRasterBand> {
 public:
  PassThroughMask(const std::shared_ptr<Tap>& tap, GDALRasterBand& band)
      : TappedBand(tap, {band.GetBand(), true}, /*bForceCachedIO=*/FALSE) {
    poDS = band.GetDataset();
    eDataType = GDT_Byte;
    nRasterXSize = band.GetXSize();
    nRasterYSize = band.GetYSize();
    band.GetBlockSize(&nBlockXSize, &nBlockYSize);
  }

  bool IsMaskBand() const override { return true; }
};

class PassThroughBand final : public TappedBand<CarriedBand> {
 public:
  PassThroughBand(const std::shared_ptr<Tap>& tap, int number)
      : TappedBand(tap, {number}, *tap->source().handles(), number, std::nullopt,
                   Likeness{true, true, true, true}, block_for(*tap)),
        tap_(tap) {}

  int GetMaskFlags() override {
    return from_source([](GDALRasterBand& band) { return band.GetMaskFlags(); });
  }

  /// GDAL's own nodata mask would read this band, and so overwrite the note.
  GDALRasterBand* GetMaskBand() override {
    if (!mask_) mask_ = std::make_unique<PassThroughMask>(tap_, *this);
    return mask_.get();
  }

 private:
  std::shared_ptr<Tap> tap_;
  std::unique_ptr<GDALRasterBand> mask_;
};

class PassThroughDataset final : public CarriedDataset {
 public:
  PassThroughDataset(const std::shared_ptr<Source>& source, const std::shared_ptr<Device>& device)
      : CarriedDataset(source->handles(), device, source->size(), true),
        tap_(std::make_shared<Tap>(source, device)) {
    const int count = source->handles()->primary()->GetRasterCount();
    for (int number = 1; number <= count; ++number) {
      SetBand(number, std::make_unique<PassThroughBand>(tap_, number));
    }
    // A processed dataset then reads all bands straight into the buffer that its first step gets.
    if (count > 1) GDALDataset::SetMetadataItem("INTERLEAVE", "PIXEL", "IMAGE_STRUCTURE");
    note_opening(tap_);
  }

 protected:
  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, int band_count,
                   BANDMAP_TYPE band_numbers, GSpacing cell_step, GSpacing row_step,
                   GSpacing band_step, GDALRasterIOExtraArg* extra) override {
    return guarded([&] {
      std::vector<Layer> layers;
      for (const int number : std::span(band_numbers, band_count)) layers.push_back({number});
      serve(tap_,
            Request::of(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                        cell_step, row_step, extra),
            layers, band_step);
    });
  }

  int CloseDependentDatasets() override {
    tap_->flush(true);
    return GDALDataset::CloseDependentDatasets();
  }

 private:
  std::shared_ptr<Tap> tap_;
};

}  // namespace

std::unique_ptr<GDALDataset> open_pass_through(const std::string& source_name) {
  const auto handles = SourceHandles::open(source_name);
  const auto device = std::make_shared<Device>(*handles->primary());
  return std::make_unique<PassThroughDataset>(std::make_shared<Source>(handles), device);
}

}  // namespace gpufilter::plugin
