// The options that the catalogue's filters are put together from.
#include "core/filters/options.h"

#include <algorithm>

#include "core/text/text.h"

namespace gpufilter {
namespace {

constexpr int kMostBands = 65536;  // GDAL's own limit

/// The bounds keep each formula's squares and quotients within Float32.
std::vector<OptionInfo> numbers() {
  return {
      {.key = "q",
       .label = "Percentile",
       .help = "The percentile: 0 is the minimum, 50 the median and 100 the maximum.",
       .max = 100,
       .example = "90",
       .required = true},
      {.key = "sigma",
       .label = "Sigma (cells)",
       .help = "The Gaussian's standard deviation, in cells. Alone, it makes the window reach 3 "
               "sigma from the centre. Without it, sigma is a sixth of the window's size, or 1 "
               "if no size is given either.",
       .min = 0.001,
       .max = 1e6,
       .example = "2"},
      {.key = "sigma_value",
       .label = "Sigma of values",
       .help = "How far apart two values may be, in the raster's units, and still be averaged. "
               "Choose more than the noise and less than the steps to keep.",
       .min = 1e-15,
       .max = 1e30,
       .example = "10",
       .required = true},
      {.key = "amount",
       .label = "Amount",
       .help = "How much of the detail to add: 1 doubles it.",
       .min = -1e6,
       .max = 1e6,
       .default_value = "1",
       .example = "1.5"},
      {.key = "looks",
       .label = "Number of looks",
       .help = "The image's equivalent number of looks. Fewer looks mean stronger smoothing.",
       .min = 0.001,
       .max = 1e6,
       .default_value = "1",
       .example = "4.4"},
      {.key = "damping",
       .label = "Damping",
       .help =
           "How fast weights fall with distance where the image varies. More keeps more detail.",
       .max = 1e6,
       .default_value = "0.1",
       .example = "1"},
  };
}

OptionInfo kernel_option(const FilterInfo& filter, bool required) {
  return {.key = "kernel",
          .type = OptionType::kernel,
          .label = "Kernel",
          .help = std::string(filter.weighted ? "The window's weights"
                                              : "A window of any shape, where cells that are not "
                                                "zero belong") +
                  ": rows of equal, odd length, top row first, never flipped.",
          .example = required ? "[[0,-1,0],[-1,5,-1],[0,-1,0]]" : "[[0,1,0],[1,1,1],[0,1,0]]",
          .required = required,
          .advanced = !required};
}

std::vector<OptionInfo> window_options(const FilterInfo& filter, bool has_sigma) {
  const int max_radius = filter.max_side / 2;
  const int max_round_radius = filter.max_round_side / 2;
  return {
      {.key = "size",
       .type = OptionType::size,
       .label = "Window size (cells)",
       .help = "The window's side in cells, or its width and height as in 7x3. Sides are odd.",
       .min = 1,
       .max = static_cast<double>(filter.max_side),
       .default_value = has_sigma ? "" : "3",
       .example = "7"},
      {.key = "radius",
       .type = OptionType::distance,
       .label = "Radius (cells, or metres as in 90m)",
       .help = "In place of size: how far the window reaches from its centre, in cells or, in a "
               "projected CRS, in the map's metres.",
       .max = static_cast<double>(max_radius),
       .example = "3"},
      {.key = "shape",
       .type = OptionType::choice,
       .label = "Window shape",
       .help = "A circle holds the cells whose centres lie within the radius. An annulus leaves "
               "out those within the inner radius.",
       .choices = {"square", "circle", "annulus"},
       .default_value = "square",
       .example = "circle"},
      {.key = "inner",
       .type = OptionType::distance,
       .label = "Inner radius of the annulus",
       .help = "The radius of an annulus's hole, in cells or metres. 0 leaves out only the centre.",
       .max = static_cast<double>(max_round_radius),
       .example = "1",
       .advanced = true},
      kernel_option(filter, false),
  };
}

std::vector<OptionInfo> common_options(const FilterInfo& filter) {
  // The policies' choices are in the order of their enumerations.
  OptionInfo nodata{.key = "nodata",
                    .type = OptionType::choice,
                    .label = "NoData cells",
                    .help =
                        "ignore leaves invalid neighbours out, and an invalid centre stays "
                        "invalid. propagate makes the result invalid if any cell of the "
                        "window is.",
                    .choices = {"ignore", "propagate"},
                    .default_value = "ignore",
                    .example = "propagate"};
  if (!filter.needs_centre) {
    nodata.choices.insert(nodata.choices.end(), {"fill", "holes"});
    nodata.help +=
        " fill also gives invalid centres a result. holes gives only them a result, and keeps "
        "valid cells as they are.";
  }
  std::vector<std::string> types{"source"};
  for (const DataType type : kDataTypes) types.emplace_back(name_of(type));

  return {
      nodata,
      {.key = "edge",
       .type = OptionType::choice,
       .label = "Raster edges",
       .help = "What lies outside the raster. ignore: nothing. nearest: the edge cell, repeated. "
               "reflect: a mirror image. wrap: the other side, east to west only, for global "
               "rasters.",
       .choices = {"ignore", "nearest", "reflect", "wrap"},
       .default_value = "ignore",
       .example = "reflect",
       .advanced = true},
      {.key = "type",
       .type = OptionType::choice,
       .label = "Output data type",
       .help = "The result's data type, in place of the filter's own choice. Integers round half "
               "away from zero and saturate.",
       .choices = types,
       .example = "source",
       .advanced = true},
      {.key = "bands",
       .type = OptionType::bands,
       .label = "Bands",
       .help = "The bands to filter and return, in this order. All of them if not given.",
       .min = 1,
       .max = kMostBands,
       .example = "[1,3]",
       .advanced = true},
      {.key = "overviews",
       .type = OptionType::choice,
       .label = "Overviews",
       .help = "preview offers overviews that draw quickly. They show the same quantity, as "
               "roughly as nearest-neighbour ones; full resolution is always exact. "
               "With none, a zoomed-out read resamples the exact result.",
       .choices = {"none", "preview"},
       .default_value = "none",
       .example = "preview",
       .advanced = true},
  };
}

}  // namespace

std::vector<OptionInfo> options_for(const FilterInfo& filter, std::string_view own,
                                    WindowOptions window) {
  std::vector<OptionInfo> options;
  const auto append = [&](const std::vector<OptionInfo>& more) {
    options.insert(options.end(), more.begin(), more.end());
  };
  const std::vector<OptionInfo> known = numbers();
  for (std::optional<std::string_view> keys = own; keys && !keys->empty();) {
    options.push_back(*std::ranges::find(known, take_part(keys, " "), &OptionInfo::key));
  }
  const bool has_sigma = std::ranges::count(options, "sigma", &OptionInfo::key) > 0;
  if (window == WindowOptions::all) append(window_options(filter, has_sigma));
  if (window == WindowOptions::kernel_only) options.push_back(kernel_option(filter, true));
  append(common_options(filter));
  return options;
}

}  // namespace gpufilter
