#include "gdal_plugin/dataset/result_layout.h"

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/filters/result_encoding.h"
#include "core/plan/preview.h"
#include "core/system/error.h"
#include "gdal_plugin/dataset/band_encoding.h"

namespace gpufilter::plugin {
namespace {

/// A source band on its way through the chain.
struct Track {
  int source_band = 1;
  bool alpha = false;
  bool reads_mask = false;
  Encoding source;
  Encoding result;
  std::vector<Filter> filters;
};

std::optional<CellSize> cell_size_of(GDALDataset& dataset) {
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  GDALGeoTransform transform;
  if (!crs || !crs->IsProjected() || dataset.GetGeoTransform(transform) != CE_None) return {};
  const double metres = crs->GetLinearUnits();
  return CellSize{std::hypot(transform[1], transform[4]) * metres,
                  std::hypot(transform[2], transform[5]) * metres};
}

bool has_own_mask(GDALRasterBand& band) {
  const int flags = band.GetMaskFlags();
  return flags != GMF_NODATA && (flags & (GMF_ALL_VALID | GMF_ALPHA)) == 0;
}

std::vector<Track> select(const std::vector<Track>& tracks, const std::vector<int>& numbers) {
  if (numbers.empty()) return tracks;
  std::vector<Track> chosen;
  for (const int number : numbers) {
    if (std::cmp_greater(number, tracks.size())) {
      throw Error("bands: there is no band " + std::to_string(number) + "; it accepts 1 to " +
                  std::to_string(tracks.size()));
    }
    chosen.push_back(tracks[number - 1]);
  }
  if (std::ranges::all_of(chosen, &Track::alpha)) {
    throw Error("bands: alpha is never filtered; name at least one other band");
  }
  return chosen;
}

/// Adds the filter to every band, and drops alpha unless they all keep their type.
void apply(const FilterSpec& spec, GDALDataset& source, std::vector<Track>& tracks) {
  tracks = select(tracks, spec.bands());
  const auto cell = spec.needs_cell_size() ? cell_size_of(source) : std::nullopt;
  const bool has_alpha = alpha_band_of(source) != 0;
  bool keeps_alpha = true;
  for (Track& track : tracks) {
    if (track.alpha) continue;
    if (track.filters.empty()) {
      GDALRasterBand& band = *source.GetRasterBand(track.source_band);
      track.reads_mask = has_own_mask(band);
      track.source = encoding_of(band);
      track.source.masked = track.reads_mask || has_alpha;
      // A NaN is invalid in its own band alone, so the bands can't go on sharing the mask.
      if (track.reads_mask && tracks.size() > 1 && is_float(track.source.type)) {
        track.source.nodata = track.source.nodata.value_or(quiet_nan_bits(track.source.type));
      }
      track.result = track.source;
    }
    const Filter& filter = track.filters.emplace_back(spec.resolve(track.result.type, cell));
    keeps_alpha = keeps_alpha && keeps_source_type(filter, track.result.type);
    track.result = result_encoding(filter, track.result);
  }
  if (!keeps_alpha) std::erase_if(tracks, [](const Track& track) { return track.alpha; });
}

const Track& first_filtered(const std::vector<Track>& tracks) {
  return *std::ranges::find(tracks, false, &Track::alpha);
}

/// Whether the last filter of these tracks can run in one plan with those before it.
bool last_filter_fuses(const std::vector<Track>& tracks, Size raster) {
  const Track& track = first_filtered(tracks);

  // Alpha is made from the source's and the last validity. That would miss a cell that one step
  // made invalid and a later one filled, which becomes opaque.
  const NodataPolicy policy = track.filters.back().nodata;
  if ((policy == NodataPolicy::fill || policy == NodataPolicy::holes) &&
      std::ranges::any_of(tracks, &Track::alpha)) {
    return false;
  }

  // Halos add up, and even the smallest batch must fit in memory with its own.
  constexpr int64_t kLargestSourceTile = int64_t{32} << 20;
  const Rect middle{raster.width / 2, raster.height / 2, 1, 1};
  return Plan(track.filters, track.source, raster).source_rect(middle).area() <= kLargestSourceTile;
}

bool valid_in_same_cells(const ResultLayout& layout, GDALDataset& source) {
  return layout.bands.size() == 1 || std::ranges::all_of(layout.bands, [&](const ResultBand& band) {
           const Encoding& cells = band.plan.source();
           const ResultBand& first = layout.bands.front();
           const int flags = source.GetRasterBand(band.source_band)->GetMaskFlags();
           return !cells.nodata && !is_float(cells.type) &&
                  cells.type == first.plan.source().type && band.reads_mask == first.reads_mask &&
                  (!band.reads_mask || (flags & GMF_PER_DATASET) != 0);
         });
}

/// Whether GDAL would take the result's alpha band for the other bands' mask.
bool alpha_serves_as_mask(const ResultLayout& layout, GDALDataset& source) {
  const size_t count = layout.order.size();
  if (layout.order.back() != ResultLayout::kAlpha || (count != 2 && count != 4)) return false;
  const GDALDataType type = source.GetRasterBand(layout.source_alpha)->GetRasterDataType();
  return type == GDT_Byte || type == GDT_UInt16;
}

MaskKind mask_kind(const ResultBand& band, const ResultLayout& layout, GDALDataset& source) {
  const Encoding& result = band.plan.result();
  if (!result.masked || (result.nodata && !band.reads_mask)) return MaskKind::implied;
  if (!layout.same_validity) return result.nodata ? MaskKind::implied : MaskKind::own;
  return !band.reads_mask && alpha_serves_as_mask(layout, source) ? MaskKind::implied
                                                                  : MaskKind::shared;
}

}  // namespace

int alpha_band_of(GDALDataset& dataset) {
  for (int number = dataset.GetRasterCount(); number > 0; --number) {
    if (dataset.GetRasterBand(number)->GetColorInterpretation() == GCI_AlphaBand) {
      return dataset.GetRasterCount() > 1 ? number : 0;
    }
  }
  return 0;
}

ResultLayout ResultLayout::make(GDALDataset& source, std::span<const FilterSpec> chain) {
  const Size raster{source.GetRasterXSize(), source.GetRasterYSize()};
  ResultLayout layout{.source_alpha = alpha_band_of(source)};
  std::vector<Track> tracks;
  for (int number = 1; number <= source.GetRasterCount(); ++number) {
    tracks.push_back({.source_band = number, .alpha = number == layout.source_alpha});
  }
  apply(chain.front(), source, tracks);
  for (const FilterSpec& spec : chain.subspan(1)) {
    std::vector<Track> longer = tracks;
    apply(spec, source, longer);
    if (!last_filter_fuses(longer, raster)) break;
    tracks = std::move(longer);
  }

  for (const Track& track : tracks) {
    layout.order.push_back(track.alpha ? kAlpha : static_cast<int>(layout.bands.size()));
    if (track.alpha) continue;
    const auto selects = [&](const Filter& filter) {
      return selects_values(filter.kind) && keeps_source_type(filter, track.source.type);
    };
    layout.bands.push_back(
        {.source_band = track.source_band,
         .reads_mask = track.reads_mask,
         .filters = track.filters,
         .plan = Plan(track.filters, track.source, raster),
         .keeps_values = std::ranges::all_of(track.filters, selects),
         .keeps_units = std::ranges::all_of(track.filters, keeps_units, &Filter::kind)});
  }
  layout.same_validity = valid_in_same_cells(layout, source);
  for (ResultBand& band : layout.bands) band.mask = mask_kind(band, layout, source);
  return layout;
}

std::optional<ResultLayout> ResultLayout::scaled_to(Size size) const {
  ResultLayout reduced = *this;
  for (ResultBand& band : reduced.bands) {
    const Size full = band.plan.raster();
    const double factor_x = static_cast<double>(full.width) / size.width;
    const double factor_y = static_cast<double>(full.height) / size.height;
    for (Filter& filter : band.filters) {
      if (!survives_scaling(filter, factor_x, factor_y)) return std::nullopt;
      filter = scale_for_preview(filter, factor_x, factor_y);
    }
    band.plan = Plan(band.filters, band.plan.source(), size);
  }
  return reduced;
}

}  // namespace gpufilter::plugin
