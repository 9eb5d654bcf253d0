#include "gdal_plugin/dataset/filtered_bands.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "gdal_plugin/dataset/request.h"
#include "gdal_plugin/pipeline/batch_size.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

/// Turns GDAL's ways of reading a band into reads of rectangles at full resolution.
template <class Base>
class ComputedBand : public Base {
 public:
  template <class... Arguments>
  explicit ComputedBand(FilteredDataset& dataset, Arguments&&... arguments)
      : Base(std::forward<Arguments>(arguments)...), dataset_(dataset) {
    this->nRasterXSize = dataset.GetRasterXSize();
    this->nRasterYSize = dataset.GetRasterYSize();
  }

  CPLErr AdviseRead(int x, int y, int width, int height, int buffer_width, int buffer_height,
                    GDALDataType /*type*/, OptionList /*options*/) override {
    return guarded([&] {
      const Rect window = Rect{x, y, width, height}.clipped(whole(dataset_.engine().size));
      if (!window.empty() && reads_every_block(window, {buffer_width, buffer_height})) {
        dataset_.pipeline().advise(window);
      }
    });
  }

  /// This is all that a VRT calls before it closes its source.
  CPLErr FlushCache(bool at_closing) override {
    dataset_.stop();
    return Base::FlushCache(at_closing);
  }

  int GetOverviewCount() override { return dataset_.preview_count(); }

  GDALRasterBand* GetOverview(int level) override {
    GDALRasterBand* overview = nullptr;
    if (level >= 0 && level < GetOverviewCount()) {
      guarded([&] { overview = twin_in(dataset_.preview(level)); });
    }
    return overview;
  }

 protected:
  virtual void read(const View& to, const Progress& progress) = 0;
  virtual GDALRasterBand* twin_in(FilteredDataset& preview) {
    return preview.GetRasterBand(this->nBand);
  }

  [[nodiscard]] FilteredDataset& dataset() const { return dataset_; }

  CPLErr IReadBlock(int column, int row, void* data) override {
    return guarded([&] { read(block_view(*this, column, row, data), relayed_); });
  }

  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, GSpacing cell_step,
                   GSpacing row_step, GDALRasterIOExtraArg* extra) override {
    CPLErr status = CE_None;
    const Progress outer = relayed_;
    const CPLErr own = guarded([&] {
      Request request = Request::of(flag, x, y, width, height, data, buffer_width, buffer_height,
                                    type, cell_step, row_step, extra);
      if (!request.resamples()) {
        return read(request.buffer, request.extra.pfnProgress ? Progress(request.extra) : relayed_);
      }
      // GDAL resamples, from a preview or from our blocks, which it asks for one by one.
      if (reads_every_block(request.window, request.buffer.rect.size())) {
        dataset_.pipeline().expect(request.window);
      }
      ProgressRelay relay(request.extra);
      relayed_ = relay.for_inner_reads();
      status =
          request.pass_to([&](auto... all) { return this->GDALRasterBand::IRasterIO(all...); });
    });
    relayed_ = outer;
    return std::max(own, status);
  }

 private:
  [[nodiscard]] bool reads_every_block(const Rect& window, Size buffer) const {
    if (!dataset_.has_pipeline()) return false;
    if (buffer.width <= 0 || buffer.height <= 0) return true;
    const Size step{window.width / buffer.width, window.height / buffer.height};
    if (dataset_.preview_count() > 0) return std::min(step.width, step.height) < 2;
    return step.width < this->nBlockXSize && step.height < this->nBlockYSize;
  }

  FilteredDataset& dataset_;
  Progress relayed_;  ///< of the read that GDAL is resampling for
};

Likeness likeness_of(const ResultBand& band) {
  Encoding source = band.path.source;
  source.masked = band.plan.result().encoding.masked;
  return {.encoding = source == band.plan.result().encoding,
          .values = band.keeps_values,
          .units = !band.path.unit,
          .subject = !band.path.composite};
}

class FilteredBand final : public ComputedBand<InheritingBand> {
 public:
  FilteredBand(FilteredDataset& dataset, int band, const ResultBand& result)
      : ComputedBand(dataset, *dataset.engine().source->handles(), result.path.source_band,
                     result.path.result(), likeness_of(result), block_size(dataset.engine())),
        band_(band),
        mask_(result.mask),
        unit_(result.path.unit) {
    GDALRasterBand::SetDescription(result.path.name.c_str());
    GDALRasterBand::SetMetadataItem(kFilterItem, result.path.text.c_str());
    const bool takes_palette = eDataType == GDT_Byte || eDataType == GDT_UInt16;
    for (const auto& [name, colour] : result.path.categories) {
      if (categories_.empty()) categories_.AddString("");  // 0 is nodata
      const GDALColorEntry entry{colour[0], colour[1], colour[2], 255};
      if (takes_palette) palette_.SetColorEntry(categories_.size(), &entry);
      categories_.AddString(std::string(name).c_str());
    }
  }

  const char* GetUnitType() override {
    return unit_ ? unit_->c_str() : InheritingBand::GetUnitType();
  }

  char** GetCategoryNames() override {
    return categories_.empty() ? InheritingBand::GetCategoryNames() : categories_.List();
  }

  GDALColorTable* GetColorTable() override {
    return palette_.GetColorEntryCount() > 0 ? &palette_ : InheritingBand::GetColorTable();
  }

  GDALColorInterp GetColorInterpretation() override {
    return palette_.GetColorEntryCount() > 0 ? GCI_PaletteIndex
                                             : InheritingBand::GetColorInterpretation();
  }

  GDALRasterBand* GetMaskBand() override {
    if (mask_ == MaskKind::implied) return InheritingBand::GetMaskBand();
    return dataset().mask_band(mask_ == MaskKind::shared ? 0 : band_);
  }

  int GetMaskFlags() override {
    if (mask_ == MaskKind::implied) return InheritingBand::GetMaskFlags();
    return mask_ == MaskKind::shared ? GMF_PER_DATASET : 0;
  }

 private:
  void read(const View& to, const Progress& progress) override {
    const Target target{{band_}, to};
    dataset().read({&target, 1}, progress);
  }

  int band_;
  MaskKind mask_;
  std::optional<std::string> unit_;
  CPLStringList categories_;
  GDALColorTable palette_;
};

class MaskBand final : public ComputedBand<GDALRasterBand> {
 public:
  MaskBand(FilteredDataset& dataset, int band)
      : ComputedBand(dataset, /*bForceCachedIO=*/FALSE), band_(band) {
    const Size block = block_size(dataset.engine());
    poDS = &dataset;
    eDataType = GDT_Byte;
    nBlockXSize = static_cast<int>(block.width);
    nBlockYSize = static_cast<int>(block.height);
  }

  bool IsMaskBand() const override { return true; }
  GDALMaskValueRange GetMaskValueRange() const override { return GMVR_0_AND_255_ONLY; }

 private:
  void read(const View& to, const Progress& progress) override {
    const Target target{{band_, true}, to};
    dataset().read({&target, 1}, progress);
  }

  GDALRasterBand* twin_in(FilteredDataset& preview) override { return preview.mask_band(band_); }

  int band_;
};

class AlphaBand final : public ComputedBand<InheritingBand> {
 public:
  explicit AlphaBand(FilteredDataset& dataset)
      : ComputedBand(dataset, *dataset.engine().source->handles(),
                     dataset.engine().layout.source_alpha, std::nullopt,
                     Likeness{.encoding = true, .values = true, .units = true},
                     block_size(dataset.engine())) {}

 private:
  void read(const View& to, const Progress& progress) override {
    read_alpha(dataset(), to, progress);
  }
};

/// As gdalwarp writes it.
float opaque_of(GDALRasterBand& alpha) {
  const GDALDataType type = alpha.GetRasterDataType();
  if (const char* bits = alpha.GetMetadataItem("NBITS", "IMAGE_STRUCTURE");
      bits && GDALDataTypeIsInteger(type)) {
    return std::ldexp(1.0F, std::clamp(static_cast<int>(std::strtol(bits, nullptr, 10)), 1, 16)) -
           1;
  }
  if (type == GDT_UInt16) return 65535;
  return type == GDT_Int16 ? 32767 : 255;
}

}  // namespace

std::unique_ptr<GDALRasterBand> make_filtered_band(FilteredDataset& dataset, int band) {
  return std::make_unique<FilteredBand>(dataset, band, dataset.engine().layout.bands[band]);
}

std::unique_ptr<GDALRasterBand> make_mask_band(FilteredDataset& dataset, int band) {
  return std::make_unique<MaskBand>(dataset, band);
}

std::unique_ptr<GDALRasterBand> make_alpha_band(FilteredDataset& dataset) {
  return std::make_unique<AlphaBand>(dataset);
}

void read_alpha(FilteredDataset& dataset, const View& to, const Progress& progress) {
  const Engine& engine = dataset.engine();
  const ResultLayout& layout = engine.layout;
  const double opaque =
      opaque_of(*engine.source->handles()->primary()->GetRasterBand(layout.source_alpha));
  const int masks = layout.same_validity ? 1 : static_cast<int>(layout.bands.size());

  // Validity for the whole request at once, as that is what the pipeline works best on.
  std::vector<uint8_t> valid(to.rect.area());
  std::vector<uint8_t> other(masks > 1 ? valid.size() : 0);
  for (int band = 0; band < masks; ++band) {
    const Target target{{band, true},
                        View::packed(to.rect, GDT_Byte, band == 0 ? valid.data() : other.data())};
    dataset.read({&target, 1}, band == 0 ? progress : Progress());
    if (band > 0) std::ranges::transform(valid, other, valid.begin(), std::bit_or());
  }

  constexpr Size kPiece{4096, 16};
  std::vector<double> alpha(std::min(kPiece.area(), to.rect.area()));
  for_each_piece(to.rect, kPiece, [&](const Rect& piece) {
    const View view = View::packed(piece, GDT_Float64, alpha.data());
    dataset.source().read({layout.source_alpha}, view);
    for (int64_t y = 0; y < piece.height; ++y) {
      const uint8_t* shown =
          &valid[(piece.y + y - to.rect.y) * to.rect.width + piece.x - to.rect.x];
      double* row = &alpha[y * piece.width];
      for (int64_t x = 0; x < piece.width; ++x)
        row[x] = !shown[x] ? 0 : (row[x] == 0 ? opaque : row[x]);
    }
    copy_overlap(view, to);
  });
}

}  // namespace gpufilter::plugin
