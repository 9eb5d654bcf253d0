#include "gdal_plugin/dataset/filtered_dataset.h"

#include <algorithm>
#include <format>
#include <utility>

#include "gdal_plugin/dataset/filtered_bands.h"
#include "gdal_plugin/dataset/preview.h"
#include "gdal_plugin/dataset/request.h"
#include "gdal_plugin/pipeline/batch_size.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {

namespace {

bool warns_of_cut(const ResultLayout& layout) {
  if (!layout.cut) return false;
  warn(std::format(
      "{}{}: towards the pole the window would be wider than the limit of {} cells, and is cut to "
      "it; for whole windows, reproject the raster",
      kMessagePrefix, layout.cut->info->name, layout.cut->by_row->max_width()));
  return true;
}

/// What holds for one band may not for the dataset's copy of that band's attributes.
Likeness dataset_likeness(const ResultLayout& layout) {
  const auto is_stacked = [](const ResultBand& band) { return band.path.stacked; };
  return {.units = true, .axes = std::ranges::none_of(layout.bands, is_stacked)};
}

}  // namespace

std::unique_ptr<FilteredDataset> FilteredDataset::make(std::shared_ptr<Source> source,
                                                       std::span<const Stack> chain,
                                                       const std::shared_ptr<Device>& device) {
  check_chain_length(chain.size());
  const bool previews = std::ranges::any_of(chain, &Stack::preview);
  const std::string name = source->handles()->name();
  bool warned = false;
  for (std::shared_ptr<const Engine> engine;;) {
    ResultLayout layout =
        ResultLayout::make(*source->handles(), chain, engine ? &engine->layout : nullptr);
    chain = chain.subspan(layout.length());
    warned = warned || warns_of_cut(layout);
    engine = std::make_shared<const Engine>(source, device, std::move(layout));
    if (chain.empty()) return std::make_unique<FilteredDataset>(engine, previews);

    // The filters that didn't fuse take the result so far for their source.
    const auto open_stage = [engine, previews, name] {
      DatasetRef stage(new FilteredDataset(engine, previews));
      stage->SetDescription(name.c_str());
      return stage;
    };
    const bool ahead = source->handles()->allows_reading_ahead();
    source = std::make_shared<Source>(std::make_shared<SourceHandles>(
        open_stage(), ahead ? SourceHandles::Reopen(open_stage) : nullptr, !ahead, nullptr,
        source->handles()->others()));
  }
}

FilteredDataset::FilteredDataset(std::shared_ptr<const Engine> engine, bool previews,
                                 FilteredDataset* finer)
    : InheritingDataset(engine->source->handles(), engine->device, engine->size,
                        dataset_likeness(engine->layout)),
      engine_(std::move(engine)),
      source_(engine_->samples()
                  ? std::make_shared<Source>(engine_->source->handles(), engine_->size)
                  : engine_->source),
      finer_(finer),
      previews_(previews ? preview_sizes(engine_->size).size() : 0) {
  const ResultLayout& layout = engine_->layout;
  for (const int band : layout.order) {
    SetBand(nBands + 1, band == ResultLayout::kAlpha ? make_alpha_band(*this)
                                                     : make_filtered_band(*this, band));
  }
  for (int band = 0; band < std::ssize(layout.bands); ++band) {
    const bool needed =
        layout.bands[band].plan.result().encoding.masked && (band == 0 || !layout.same_validity);
    masks_.push_back(needed ? make_mask_band(*this, band) : nullptr);
  }
  const char* interleave =
      engine_->source->handles()->primary()->GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
  // A copy then takes all of a stack's bands together, and not the source once for each.
  if (layout.groups.size() < layout.bands.size()) interleave = "PIXEL";
  if (nBands > 1 && interleave) {
    GDALDataset::SetMetadataItem("INTERLEAVE", EQUAL(interleave, "PIXEL") ? "PIXEL" : "BAND",
                                 "IMAGE_STRUCTURE");
  }
}

FilteredDataset::~FilteredDataset() { pipeline_.reset(); }

Pipeline& FilteredDataset::pipeline() {
  return pipeline_.get([this] {
    const ResultLayout& layout = engine_->layout;
    std::vector<BlockCache::Owners> owners;
    for (int number = 1; number <= nBands; ++number) {
      const int band = layout.order[number - 1];
      if (band != ResultLayout::kAlpha) owners.push_back({GetRasterBand(number), mask_band(band)});
    }
    if (!chosen_) chosen_ = engine_->samples() ? preview_engine(engine_) : engine_;
    return Pipeline(chosen_, BlockCache(std::move(owners), block_size(*engine_)));
  });
}

void FilteredDataset::read(std::span<const Target> targets, const Progress& progress) {
  if (has_pipeline()) return pipeline().read(targets, progress);
  const Sampling sampling{engine_->size, finer_->engine_->size};
  const Rect under = sampling.under(targets.front().view.rect);
  std::vector<std::vector<std::byte>> memory;
  std::vector<Target> fine;
  for (const auto& [layer, view] : targets) {
    memory.emplace_back(under.area() * GDALGetDataTypeSizeBytes(view.type));
    fine.push_back({layer, View::packed(under, view.type, memory.back().data())});
  }
  finer_->read(fine, progress);
  for (size_t i = 0; i < targets.size(); ++i) sampling.pick(fine[i].view, targets[i].view);
}

void FilteredDataset::keep_results_in(std::shared_ptr<ResultStore> store) {
  Engine engine = *engine_;
  engine.store = std::move(store);
  chosen_ = std::make_shared<const Engine>(std::move(engine));
}

void FilteredDataset::stop() {
  pipeline_.reset();
  if (chosen_) chosen_->source->forget();
  source_->forget();
}

FilteredDataset& FilteredDataset::preview(int level) {
  auto& preview = previews_.at(level);
  if (preview) return *preview;
  // One pass over the source then serves a viewer's statistics, its histogram and its first draw.
  const std::vector<Size> sizes = preview_sizes(engine_->size);
  const auto base = static_cast<int>(std::ranges::find_if(sizes, fits_a_screen) - sizes.begin());
  FilteredDataset* finer = fits_a_screen(engine_->size) ? this : nullptr;
  if (!finer && base < level) finer = &this->preview(base);
  preview = std::make_unique<FilteredDataset>(
      std::make_shared<const Engine>(source_, engine_->device, engine_->layout, sizes[level]),
      false, finer);
  return *preview;
}

Size FilteredDataset::preferred_read() const {
  const Size halo = engine_->layout.plan.halo();
  const Size block = block_size(*engine_);
  const auto side = [](int64_t reach, int64_t unit, int64_t limit) {
    return round_up(std::min(std::clamp<int64_t>(4 * reach, 512, 2048), limit), unit);
  };
  return {side(halo.width, block.width, nRasterXSize),
          side(halo.height, block.height, nRasterYSize)};
}

CPLErr FilteredDataset::FlushCache(bool at_closing) {
  stop();
  for (const auto& mask : masks_) {
    if (mask) mask->FlushCache(at_closing);
  }
  for (const auto& preview : previews_) {
    if (preview) preview->FlushCache(at_closing);
  }
  return GDALDataset::FlushCache(at_closing);
}

int FilteredDataset::CloseDependentDatasets() {
  // GDAL is shutting down, and is about to close the sources of every VRT.
  FlushCache(true);
  return GDALDataset::CloseDependentDatasets();
}

CPLErr FilteredDataset::AdviseRead(int x, int y, int width, int height, int buffer_width,
                                   int buffer_height, GDALDataType type, int /*band_count*/,
                                   int* /*band_numbers*/, OptionList options) {
  return GetRasterBand(1)->AdviseRead(x, y, width, height, buffer_width, buffer_height, type,
                                      options);
}

CPLErr FilteredDataset::IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                                  int buffer_width, int buffer_height, GDALDataType type,
                                  int band_count, BANDMAP_TYPE band_numbers, GSpacing cell_step,
                                  GSpacing row_step, GSpacing band_step,
                                  GDALRasterIOExtraArg* extra) {
  CPLErr status = CE_None;
  const CPLErr own = guarded([&] {
    const Request request = Request::of(flag, x, y, width, height, data, buffer_width,
                                        buffer_height, type, cell_step, row_step, extra);
    if (request.resamples()) {
      status = BandBasedRasterIO(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                                 band_count, band_numbers, cell_step, row_step, band_step, extra);
      return;
    }
    // The bands go together, so that they find an interleaved source's chunks still decoded.
    std::vector<Target> targets;
    std::vector<View> alphas;
    for (int i = 0; i < band_count; ++i) {
      View view = request.buffer;
      view.data += i * band_step;
      const int band = engine_->layout.order[band_numbers[i] - 1];
      if (band == ResultLayout::kAlpha) {
        alphas.push_back(view);
      } else {
        targets.push_back({{band}, view});
      }
    }
    if (!targets.empty()) read(targets, Progress(request.extra));
    for (const View& view : alphas) read_alpha(*this, view, {});
  });
  return std::max(own, status);
}

std::unique_ptr<FilteredDataset> open_filtered(const DatasetName& name) {
  const auto handles = SourceHandles::open(name.source);
  const auto device = std::make_shared<Device>(*handles);
  auto dataset = FilteredDataset::make(std::make_shared<Source>(handles), name.chain, device);
  dataset->SetDescription(name.text().c_str());
  return dataset;
}

std::unique_ptr<FilteredDataset> wrap_filtered(GDALDataset& source, std::span<const Stack> chain,
                                               const std::string& with) {
  const auto handles = SourceHandles::borrow(source, with);
  return FilteredDataset::make(std::make_shared<Source>(handles), chain,
                               std::make_shared<Device>(*handles));
}

}  // namespace gpufilter::plugin
