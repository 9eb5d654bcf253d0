#include "gdal_plugin/dataset/result_layout.h"

#include <gdal_priv.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/filters/result_encoding.h"
#include "core/plan/preview.h"

namespace gpufilter::plugin {
namespace {

/// Whether the last link of these paths can run in one plan with those before it.
bool last_link_fuses(std::vector<BandPath> paths, Size raster) {
  const bool has_alpha = std::erase_if(paths, [](const BandPath& path) { return path.alpha; }) > 0;
  // Alpha is made from the source's and the last validity. That would miss a cell that one step
  // made invalid and a later one filled, which becomes opaque.
  const NodataPolicy policy = paths.front().links.back().filter.nodata;
  if (has_alpha && (policy == NodataPolicy::fill || policy == NodataPolicy::holes)) return false;
  // Halos add up, and even the smallest batch must fit in memory with its own.
  if (!paths.front().stacked) paths.resize(1);
  constexpr int64_t kLargestSourceTile = int64_t{32} << 20;
  const Rect middle{raster.width / 2, raster.height / 2, 1, 1};
  return plan_of(paths, raster).source_rect(middle).area() <= kLargestSourceTile;
}

/// A batch holds all the results of a group at once, so groups are kept small. The bands of like
/// windows stay together, as they may share passes.
void group_bands(ResultLayout& layout) {
  constexpr size_t kMostInAGroup = 16;
  std::vector<int> sorted(layout.bands.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  const auto source_of = [&](int band) { return layout.bands[band].path.source_band; };
  std::ranges::stable_sort(sorted, {}, [&](int band) {
    return std::pair{source_of(band), layout.bands[band].plan.halo().width};
  });
  for (const int band : sorted) {
    if (layout.groups.empty() || layout.groups.back().size() == kMostInAGroup ||
        source_of(layout.groups.back().front()) != source_of(band)) {
      layout.groups.emplace_back();
    }
    layout.groups.back().push_back(band);
    layout.bands[band].group = static_cast<int>(layout.groups.size()) - 1;
  }
}

bool valid_in_same_cells(const ResultLayout& layout, GDALDataset& source) {
  const BandPath& first = layout.bands.front().path;
  const auto keeps_validity = [](const BandPath::Link& link) {
    return link.filter.nodata == NodataPolicy::ignore && !invalidates(link.filter);
  };
  const auto same_filters = [&](const ResultBand& band) { return band.path.text == first.text; };
  const bool alike = std::ranges::all_of(layout.bands, same_filters);
  return layout.bands.size() == 1 || std::ranges::all_of(layout.bands, [&](const ResultBand& band) {
           const BandPath& path = band.path;
           const int flags = source.GetRasterBand(path.source_band)->GetMaskFlags();
           return !path.source.nodata && !is_float(path.source.type) &&
                  path.source.type == first.source.type && path.reads_mask == first.reads_mask &&
                  (!path.reads_mask || (flags & GMF_PER_DATASET) != 0) &&
                  (alike || std::ranges::all_of(path.links, keeps_validity));
         });
}

/// Whether GDAL would take the result's alpha band for the other bands' mask.
bool alpha_serves_as_mask(const ResultLayout& layout, GDALDataset& source) {
  const size_t count = layout.order.size();
  if (layout.order.back() != ResultLayout::kAlpha || (count != 2 && count != 4)) return false;
  const GDALDataType type = source.GetRasterBand(layout.source_alpha)->GetRasterDataType();
  return type == GDT_Byte || type == GDT_UInt16;
}

MaskKind mask_kind(const BandPath& path, const ResultLayout& layout, GDALDataset& source) {
  const Encoding& result = path.result();
  if (!result.masked || (result.nodata && !path.reads_mask)) return MaskKind::implied;
  if (!layout.same_validity) return result.nodata ? MaskKind::implied : MaskKind::own;
  return !path.reads_mask && alpha_serves_as_mask(layout, source) ? MaskKind::implied
                                                                  : MaskKind::shared;
}

ResultBand describe_band(const BandPath& path, Plan plan) {
  const auto selects = [&](const BandPath::Link& link) {
    return link.filter.info->result == Quantity::source_value &&
           link.result.type == path.source.type;
  };
  return {.path = path,
          .plan = std::move(plan),
          .keeps_values = std::ranges::all_of(path.links, selects)};
}

}  // namespace

ResultLayout ResultLayout::make(GDALDataset& source, std::span<const Stack> chain,
                                const ResultLayout* earlier) {
  const Size raster{source.GetRasterXSize(), source.GetRasterYSize()};
  std::vector<BandPath> paths = paths_from(source);
  for (size_t i = 0; earlier != nullptr && i < paths.size(); ++i) {
    if (!paths[i].alpha) paths[i].text = earlier->bands[earlier->order[i]].path.text;
  }
  paths = extend(paths, chain.front(), source);
  for (const Stack& stack : chain.subspan(1)) {
    std::vector<BandPath> longer = extend(paths, stack, source);
    if (!last_link_fuses(longer, raster)) break;
    paths = std::move(longer);
  }

  ResultLayout layout{.plan = plan_of(paths, raster), .source_alpha = alpha_band_of(source)};
  for (const BandPath& path : paths) {
    const auto band = static_cast<int>(layout.bands.size());
    layout.order.push_back(path.alpha ? kAlpha : band);
    if (!path.alpha) layout.bands.push_back(describe_band(path, layout.plan.only({&band, 1})));
  }
  group_bands(layout);
  layout.same_validity = valid_in_same_cells(layout, source);
  for (ResultBand& band : layout.bands) band.mask = mask_kind(band.path, layout, source);
  return layout;
}

std::optional<ResultLayout> ResultLayout::scaled_to(Size size) const {
  const double factor_x = static_cast<double>(plan.raster().width) / size.width;
  const double factor_y = static_cast<double>(plan.raster().height) / size.height;
  std::vector<BandPath> paths;
  for (const ResultBand& band : bands) {
    for (BandPath::Link& link : paths.emplace_back(band.path).links) {
      if (!survives_scaling(link.filter, factor_x, factor_y)) return std::nullopt;
      link.filter = scale_for_preview(link.filter, factor_x, factor_y);
    }
  }
  ResultLayout reduced = *this;
  reduced.plan = plan_of(paths, size);
  for (int band = 0; band < std::ssize(bands); ++band) {
    reduced.bands[band].path = paths[band];
    reduced.bands[band].plan = reduced.plan.only({&band, 1});
  }
  return reduced;
}

}  // namespace gpufilter::plugin
