#include "gdal_plugin/dataset/result_layout.h"

#include <gdal_priv.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/filters/result_encoding.h"
#include "core/plan/preview.h"
#include "core/system/error.h"

namespace gpufilter::plugin {
namespace {

/// The source cells that one result takes, from each of so many bands.
int64_t cells_for_one(const Plan& plan, size_t bands) {
  const Rect middle{plan.raster().width / 2, plan.raster().height / 2, 1, 1};
  return plan.source_rect(middle).area() * static_cast<int64_t>(bands);
}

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
  const Plan plan = plan_of(paths, raster);
  const int first = 0;
  return cells_for_one(plan, plan.only({&first, 1}).sources().size()) <= kLargestSourceTile;
}

/// A batch holds the windows of all dates at once, and of all the bands that a formula names.
void check_sources_fit(const ResultBand& band) {
  constexpr int64_t kMostCells = int64_t{256} << 20;
  const size_t count = band.source_bands.size();
  const bool dates = band.path.mixes_bands();
  if (!(dates || band.path.composite) || cells_for_one(band.plan, count) <= kMostCells) return;
  throw Error(std::format(
      "the windows of {} {} are past the limit of {} million cells in all; choose a smaller "
      "window, or fewer {}",
      count, dates ? "dates" : "bands", kMostCells / 1000000,
      dates ? "dates with bands=" : "bands"));
}

/// A batch holds all the results of a group at once, so groups are kept small. The bands of like
/// windows stay together, as they may share passes.
void group_bands(ResultLayout& layout) {
  constexpr size_t kMostInAGroup = 16;
  std::vector<int> sorted(layout.bands.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  const auto source_of = [&](int band) -> const auto& { return layout.bands[band].source_bands; };
  std::ranges::stable_sort(sorted, {}, [&](int band) {
    return std::tuple<const std::set<int>&, int64_t>(source_of(band),
                                                     layout.bands[band].plan.halo().width);
  });
  for (const int band : sorted) {
    // Dates are never parted, as each needs all the others.
    const size_t dates = layout.bands[band].path.mixes_bands() ? source_of(band).size() : 1;
    const size_t most = std::max(dates, kMostInAGroup / dates * dates);
    if (layout.groups.empty() || layout.groups.back().size() >= most ||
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
  const auto gaps_vary = [](const BandPath::Link& link) {
    return link.filter.info->gaps == Gaps::by_value;
  };
  const bool alike = std::ranges::all_of(layout.bands, same_filters) &&
                     std::ranges::none_of(first.links, gaps_vary);
  return layout.bands.size() == 1 || std::ranges::all_of(layout.bands, [&](const ResultBand& band) {
           const BandPath& path = band.path;
           const int flags = source.GetRasterBand(path.source_band)->GetMaskFlags();
           return !path.source.nodata && !is_float(path.source.type) &&
                  path.source.type == first.source.type && path.masking.own == first.masking.own &&
                  (!path.masking.own || (flags & GMF_PER_DATASET) != 0) &&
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
  if (!result.masked || (result.nodata && !path.masking.own)) return MaskKind::implied;
  if (!layout.same_validity) return result.nodata ? MaskKind::implied : MaskKind::own;
  return !path.masking.own && alpha_serves_as_mask(layout, source) ? MaskKind::implied
                                                                   : MaskKind::shared;
}

ResultBand describe_band(const BandPath& path, Plan plan) {
  const auto selects = [&](const BandPath::Link& link) {
    return link.filter.info->result == Quantity::source_value &&
           link.result.type == path.source.type;
  };
  std::set<int> source_bands;
  for (const PlaneId id : plan.sources()) source_bands.insert(plan.planes()[id].band);
  return {.path = path,
          .source_bands = std::move(source_bands),
          .plan = std::move(plan),
          .keeps_values = std::ranges::all_of(path.links, selects)};
}

/// Notes what reading the path's source takes, and what its filters may have to warn of.
void note_path(const BandPath& path, ResultLayout& layout) {
  if (path.alpha) return;
  SourceBand& source = layout.sources[path.source_band];
  source.masking = path.masking;
  bool same_level = true;
  for (const BandPath::Link& link : path.links) {
    source.is_intensity = source.is_intensity || (same_level && expects_intensity(link.filter));
    same_level = same_level && link.filter.info->gives_level();
    if (link.filter.is_cut && link.filter.by_row && !layout.cut) layout.cut = link.filter;
  }
}

}  // namespace

ResultLayout ResultLayout::make(SourceHandles& handles, std::span<const Stack> chain,
                                const ResultLayout* earlier) {
  const SourceHandles::Lease lease = handles.primary();
  GDALDataset& source = *lease;
  const Size raster = handles.size();
  std::vector<BandPath> paths = paths_from(source);
  for (size_t i = 0; earlier != nullptr && i < paths.size(); ++i) {
    if (!paths[i].alpha) paths[i].text = earlier->bands[earlier->order[i]].path.text;
  }
  std::string text = earlier != nullptr ? earlier->text : "";
  for (const Stack& stack : chain) {
    std::vector<BandPath> longer = extend(paths, stack, text, handles);
    if (&stack != chain.data() && !last_link_fuses(longer, raster)) break;
    paths = std::move(longer);
    text = followed_by(text, stack.without("overviews").text());
  }

  ResultLayout layout{
      .plan = plan_of(paths, raster), .source_alpha = alpha_band_of(source), .text = text};
  for (const BandPath& path : paths) {
    const auto band = static_cast<int>(layout.bands.size());
    layout.order.push_back(path.alpha ? kAlpha : band);
    if (!path.alpha) layout.bands.push_back(describe_band(path, layout.plan.only({&band, 1})));
  }
  std::ranges::for_each(layout.bands, check_sources_fit);
  for_each_path(paths, [&](const BandPath& path) { note_path(path, layout); });
  group_bands(layout);
  layout.same_validity = valid_in_same_cells(layout, source);
  for (ResultBand& band : layout.bands) band.mask = mask_kind(band.path, layout, source);
  return layout;
}

std::optional<ResultLayout> ResultLayout::scaled_to(Size size) const {
  const double factor_x = static_cast<double>(plan.raster().width) / size.width;
  const double factor_y = static_cast<double>(plan.raster().height) / size.height;
  std::vector<BandPath> paths;
  paths.reserve(bands.size());
  for (const ResultBand& band : bands) paths.push_back(band.path);
  bool survives = true;
  for_each_path(paths, [&](const BandPath& path) {
    for (const BandPath::Link& link : path.links) {
      survives = survives && survives_scaling(link.filter, factor_x, factor_y);
    }
  });
  if (!survives) return std::nullopt;
  ResultLayout reduced = *this;
  reduced.plan = plan_of(paths, size, [&](const Filter& filter) {
    return scale_for_preview(filter, factor_x, factor_y);
  });
  for (int band = 0; band < std::ssize(bands); ++band) {
    reduced.bands[band].plan = reduced.plan.only({&band, 1});
  }
  return reduced;
}

}  // namespace gpufilter::plugin
