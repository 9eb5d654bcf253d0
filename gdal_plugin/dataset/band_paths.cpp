#include "gdal_plugin/dataset/band_paths.h"

#include <gdal_priv.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <set>
#include <utility>

#include "core/filters/result_encoding.h"
#include "core/plan/planner.h"
#include "core/system/error.h"
#include "core/text/band_labels.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/ground_of.h"

namespace gpufilter::plugin {
namespace {

using Paths = std::vector<BandPath>;

bool has_several_bands(const Paths& paths) {
  return std::ranges::count(paths, false, &BandPath::alpha) > 1;
}

/// For a formula that names bands, the one that c, v and at read.
int own_band(const FilterSpec& filter, const Paths& paths) {
  const auto refuse = [&](const std::string& why) { throw Error(filter.info().name + ": " + why); };
  const std::vector<int> named = filter.named_bands();
  for (const int number : named) {
    if (std::cmp_greater(number, paths.size())) {
      refuse(std::format("expr: there is no band B{}, as its input has {}", number, paths.size()));
    }
    if (paths[number - 1].alpha) {
      refuse(std::format("expr: B{} is alpha, which only masks the others; name another", number));
    }
  }
  const std::vector<int> listed = filter.bands();
  if (listed.size() > 1) refuse("a formula that names bands gives one, so bands may list only one");
  if (listed.empty() && filter.reads_own_band() && has_several_bands(paths)) {
    refuse("expr names bands, so c, v and at could be of any; say which with bands=[N]");
  }
  return listed.empty() ? named.front() : listed.front();
}

/// The numbers, from 1, of the paths that the filter takes.
std::vector<int> chosen_by(const FilterSpec& filter, const Paths& paths) {
  std::vector<int> numbers =
      filter.named_bands().empty() ? filter.bands() : std::vector{own_band(filter, paths)};
  for (const int number : numbers) {
    if (std::cmp_greater(number, paths.size())) {
      throw Error("bands: there is no band " + std::to_string(number) + "; it accepts 1 to " +
                  std::to_string(paths.size()));
    }
  }
  const bool listed = !numbers.empty();
  for (int number = 1; !listed && number <= std::ssize(paths); ++number) {
    if (number != filter.second_band()) numbers.push_back(number);
  }
  if (std::ranges::all_of(numbers, [&](int number) { return paths[number - 1].alpha; })) {
    if (listed) throw Error("bands: alpha is never filtered; name at least one other band");
    throw Error(std::format(
        "{}: with={} leaves no band to filter; give it an input of several bands, or another "
        "raster with the command's --with or QGIS's WITH",
        filter.info().name, filter.second_band()));
  }
  return numbers;
}

/// Left until a filter takes the band, as one that none takes may be of a type that can't be.
BandPath with_encoding(BandPath path, GDALDataset& source, bool among_others) {
  if (!path.links.empty()) return path;
  const int number = std::max(path.source_band, 1);
  path.masking = Masking::of(source, number);
  path.source = encoding_of(*source.GetRasterBand(number));
  path.source.masked = path.masking.any();
  // A NaN is invalid in its own band alone, so the bands can't go on sharing the mask.
  if (path.masking.own && among_others && is_float(path.source.type)) {
    path.source.nodata = path.source.nodata.value_or(quiet_nan_bits(path.source.type));
  }
  return path;
}

/// What the filter reads besides each band's own path. The other rasters count on from the bands.
std::shared_ptr<const Paths> other_inputs(const FilterSpec& filter, const Paths& paths,
                                          SourceHandles& handles, bool among_others) {
  Paths others;
  const auto add = [&](int number) {
    others.push_back(with_encoding(paths[number - 1], *handles.primary(), among_others));
  };
  const int second = filter.second_band();
  const int beyond = second - static_cast<int>(paths.size());
  if (filter.info().inputs == Inputs::all_bands) {
    for (const int number : chosen_by(filter, paths)) {
      if (!paths[number - 1].alpha) add(number);
    }
  } else if (const std::vector<int> named = filter.named_bands(); !named.empty()) {
    std::ranges::for_each(named, add);
  } else if (second == 0) {
    return nullptr;
  } else if (beyond > std::ssize(handles.others())) {
    throw Error(std::format(
        "{}: with: there is no band {}, as its input has {}; for another raster, use the command's "
        "--with or QGIS's WITH",
        filter.info().name, second, paths.size()));
  } else if (beyond > 0) {
    others.push_back(
        with_encoding({.source_band = -beyond}, *handles.others()[beyond - 1]->primary(), false));
  } else if (paths[second - 1].alpha) {
    throw Error(std::format("{}: with: band {} is alpha, which only masks the others; name another",
                            filter.info().name, second));
  } else {
    add(second);
  }
  return std::make_shared<const Paths>(std::move(others));
}

/// A range that is one band's own is not needed to tell its result from the others.
std::vector<std::string> labels_of(const Stack& stack, const Ground& ground) {
  std::map<int, std::array<std::optional<double>, 2>> ranges;
  const bool by_band = std::ranges::all_of(stack.filters(), [&](const FilterSpec& filter) {
    if (filter.info().option("low") == nullptr) return true;
    const std::array range{filter.number("low"), filter.number("high")};
    const std::vector<int> bands = filter.bands();
    return bands.size() == 1 && ranges.try_emplace(bands.front(), range).first->second == range;
  });
  return band_labels(by_band ? stack.without("low").without("high") : stack, ground);
}

/// Plans the paths that links share only once.
struct PathPlanner {
  const std::function<Filter(const Filter&)>& adapt;
  Planner planner;
  std::map<const Paths*, std::vector<PlaneId>> shared;

  PlaneId plane_of(const BandPath& path) {
    PlaneId plane = planner.source(path.source_band, path.source);
    for (const auto& [filter, result, others] : path.links) {
      const auto [planes, is_new] = shared.try_emplace(others.get());
      if (is_new && others) {
        for (const BandPath& other : *others) planes->second.push_back(plane_of(other));
      }
      plane = adapt ? planner.apply(adapt(filter), plane, planes->second)
                    : planner.apply(filter, plane, planes->second);
      plane = planner.convert(plane, result);
    }
    return plane;
  }
};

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

bool BandPath::mixes_bands() const {
  return std::ranges::any_of(
      links, [](const Link& link) { return link.filter.info->inputs == Inputs::all_bands; });
}

std::vector<int> bands_filtered(const FilterSpec& filter, GDALDataset& input) {
  std::vector<int> numbers = chosen_by(filter, paths_from(input));
  std::erase(numbers, alpha_band_of(input));
  return numbers;
}

FilterSpec for_one_band(const FilterSpec& filter) {
  const bool decides = filter.info().inputs == Inputs::all_bands || !filter.named_bands().empty();
  return decides ? filter : filter.without("bands");
}

std::string followed_by(const std::string& chain, const std::string& link) {
  return chain.empty() ? link : chain + " | " + link;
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
                             const std::string& before, SourceHandles& handles) {
  const SourceHandles::Lease lease = handles.primary();
  GDALDataset& source = *lease;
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
  const auto labels = stacked ? labels_of(stack, ground_for({})) : std::vector<std::string>();
  const bool several = has_several_bands(paths);

  std::vector<BandPath> longer;
  bool keeps_alpha = true;
  for (size_t index = 0; index < filters.size(); ++index) {
    const FilterSpec& spec = filters[index];
    const std::string text = for_one_band(spec).without("overviews").text();
    const std::vector<int> numbers = chosen_by(spec, paths);
    const bool composite = !spec.named_bands().empty();
    const bool among_others = stacked || numbers.size() > 1;
    const auto others = other_inputs(spec, paths, handles, among_others);
    for (const int number : numbers) {
      if (stacked && paths[number - 1].alpha) continue;
      BandPath& path = longer.emplace_back(paths[number - 1]);
      if (path.alpha) continue;
      path = with_encoding(std::move(path), source, among_others);
      const std::string unit = unit_of(path);
      Filter filter = spec.resolve(path.result().type, ground_for(unit));
      keeps_alpha = keeps_alpha && keeps_source_type(filter, path.result().type);
      const Encoding result = result_encoding(filter, path.result());
      if (!keeps_unit(filter)) path.unit = own_unit(filter, unit);
      if (filter.info->result != Quantity::source_value || result.type != path.result().type) {
        path.categories = filter.info->categories;
      }
      path.links.push_back({std::move(filter), result, others});
      path.text = followed_by(composite ? before : path.text, text);
      path.composite = path.composite || composite;
      if (composite) path.name.clear();
      if (!stacked) continue;
      check_stack_bands(longer.size());
      if (path.name.empty()) path.name = "B" + std::to_string(path.source_band);
      path.name = (several && !composite ? path.name + "_" : "") + labels[index];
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

void for_each_path(std::span<const BandPath> paths,
                   const std::function<void(const BandPath&)>& visit) {
  std::set<const Paths*> seen{nullptr};
  for (std::vector pending{paths}; !pending.empty();) {
    const std::span<const BandPath> next = pending.back();
    pending.pop_back();
    for (const BandPath& path : next) {
      visit(path);
      for (const BandPath::Link& link : path.links) {
        if (seen.insert(link.others.get()).second) pending.emplace_back(*link.others);
      }
    }
  }
}

Plan plan_of(const std::vector<BandPath>& paths, Size raster,
             const std::function<Filter(const Filter&)>& adapt) {
  PathPlanner walk{adapt};
  std::vector<PlaneId> results;
  for (const BandPath& path : paths) {
    if (!path.alpha) results.push_back(walk.plane_of(path));
  }
  return std::move(walk.planner).finish(raster, std::move(results));
}

}  // namespace gpufilter::plugin
