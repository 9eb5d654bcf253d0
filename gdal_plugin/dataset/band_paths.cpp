#include "gdal_plugin/dataset/band_paths.h"

#include <gdal_priv.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/filters/result_encoding.h"
#include "core/plan/planner.h"
#include "core/system/error.h"
#include "core/text/band_labels.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/ground_of.h"

namespace gpufilter::plugin {
namespace {

bool has_own_mask(GDALRasterBand& band) {
  const int flags = band.GetMaskFlags();
  return flags != GMF_NODATA && (flags & (GMF_ALL_VALID | GMF_ALPHA)) == 0;
}

/// The numbers, from 1, of the paths that the filter takes.
std::vector<int> chosen_by(const FilterSpec& filter, const std::vector<BandPath>& paths) {
  std::vector<int> numbers = filter.bands();
  for (const int number : numbers) {
    if (std::cmp_greater(number, paths.size())) {
      throw Error("bands: there is no band " + std::to_string(number) + "; it accepts 1 to " +
                  std::to_string(paths.size()));
    }
  }
  if (numbers.empty()) {
    for (int number = 1; number <= std::ssize(paths); ++number) numbers.push_back(number);
  }
  if (std::ranges::all_of(numbers, [&](int number) { return paths[number - 1].alpha; })) {
    throw Error("bands: alpha is never filtered; name at least one other band");
  }
  return numbers;
}

/// Left until a filter takes the band, as one that none takes may be of a type that can't be.
void read_encoding(BandPath& path, GDALDataset& source, bool has_alpha, bool among_others) {
  GDALRasterBand& band = *source.GetRasterBand(path.source_band);
  path.reads_mask = has_own_mask(band);
  path.source = encoding_of(band);
  path.source.masked = path.reads_mask || has_alpha;
  // A NaN is invalid in its own band alone, so the bands can't go on sharing the mask.
  if (path.reads_mask && among_others && is_float(path.source.type)) {
    path.source.nodata = path.source.nodata.value_or(quiet_nan_bits(path.source.type));
  }
}

/// Most formats hold one type and one nodata value. But where every filter keeps its input's way of
/// marking invalid cells, the bands differ only as those do, and may go on so.
void share_encoding(std::vector<BandPath>& paths) {
  const auto marks_alike = [](const Encoding& a, const Encoding& b) {
    return a.type == b.type && a.nodata == b.nodata && a.masked == b.masked;
  };
  std::vector<Encoding> own;
  bool as_first = true;
  bool as_inputs = true;
  for (const BandPath& path : paths) {
    const Encoding& result = own.emplace_back(path.result());
    const Encoding& input = path.links.size() > 1 ? path.links.rbegin()[1].result : path.source;
    as_first = as_first && marks_alike(result, own.front());
    as_inputs = as_inputs && marks_alike(result, input) && result.type == own.front().type;
  }
  if (as_first || as_inputs) return;
  const Encoding common = common_encoding(own);
  for (BandPath& path : paths) {
    Encoding& result = path.links.back().result;
    result = {common.type, common.nodata, common.masked, result.scale, result.offset};
  }
}

void number_equal_names(std::vector<BandPath>& paths) {
  std::map<std::string, int> seen;
  for (BandPath& path : paths) {
    if (const int count = ++seen[path.name]; count > 1) path.name += "_" + std::to_string(count);
  }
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

std::vector<BandPath> paths_from(GDALDataset& source) {
  const int alpha = alpha_band_of(source);
  std::vector<BandPath> paths;
  for (GDALRasterBand* band : source.GetBands()) {
    const auto number = static_cast<int>(paths.size()) + 1;
    paths.push_back(
        {.source_band = number, .alpha = number == alpha, .name = band->GetDescription()});
  }
  return paths;
}

std::vector<BandPath> extend(const std::vector<BandPath>& paths, const Stack& stack,
                             GDALDataset& source) {
  const std::vector<FilterSpec>& filters = stack.filters();
  // Reading a CRS takes longer than all else in opening a dataset. A GeoTIFF reads its own to give
  // a band's unit.
  const bool needs_ground = std::ranges::any_of(filters, &FilterSpec::needs_ground);
  const auto unit_of = [&](const BandPath& path) -> std::string {
    if (path.unit || !needs_ground) return path.unit.value_or("");
    return source.GetRasterBand(path.source_band)->GetUnitType();
  };
  std::map<std::string, Ground> grounds;
  const auto ground_for = [&](const std::string& unit) {
    const auto [entry, is_new] = grounds.try_emplace(unit);
    if (is_new && needs_ground) entry->second = ground_of(source, unit);
    return entry->second;
  };
  const bool stacked = stack.stacked();
  const auto labels = stacked ? band_labels(stack, ground_for({})) : std::vector<std::string>();
  const bool has_alpha = alpha_band_of(source) != 0;
  const bool several = std::ranges::count(paths, false, &BandPath::alpha) > 1;

  std::vector<BandPath> longer;
  bool keeps_alpha = true;
  for (size_t index = 0; index < filters.size(); ++index) {
    const FilterSpec& spec = filters[index];
    const std::string text = spec.without("bands").without("overviews").text();
    const std::vector<int> numbers = chosen_by(spec, paths);
    for (const int number : numbers) {
      if (stacked && paths[number - 1].alpha) continue;
      BandPath& path = longer.emplace_back(paths[number - 1]);
      if (path.alpha) continue;
      if (path.links.empty()) read_encoding(path, source, has_alpha, stacked || numbers.size() > 1);
      const std::string unit = unit_of(path);
      Filter filter = spec.resolve(path.result().type, ground_for(unit));
      keeps_alpha = keeps_alpha && keeps_source_type(filter, path.result().type);
      const Encoding result = result_encoding(filter, path.result());
      if (!keeps_unit(filter)) path.unit = own_unit(filter, unit);
      if (filter.info->result != Quantity::source_value || result.type != path.result().type) {
        path.categories = filter.info->categories;
      }
      path.links.push_back({std::move(filter), result});
      path.text += (path.text.empty() ? "" : " | ") + text;
      if (!stacked) continue;
      check_stack_bands(longer.size());
      if (path.name.empty()) path.name = "B" + std::to_string(path.source_band);
      path.name = (several ? path.name + "_" : "") + labels[index];
      path.stacked = true;
    }
  }
  if (!keeps_alpha) std::erase_if(longer, [](const BandPath& path) { return path.alpha; });
  if (stacked) {
    share_encoding(longer);
    number_equal_names(longer);
  }
  return longer;
}

Plan plan_of(const std::vector<BandPath>& paths, Size raster) {
  Planner planner;
  std::vector<PlaneId> results;
  for (const BandPath& path : paths) {
    if (path.alpha) continue;
    PlaneId plane = planner.source(path.source_band, path.source);
    for (const auto& [filter, result] : path.links) {
      plane = planner.convert(planner.apply(filter, plane), result);
    }
    results.push_back(plane);
  }
  return std::move(planner).finish(raster, std::move(results));
}

}  // namespace gpufilter::plugin
