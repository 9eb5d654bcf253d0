// The options that the catalogue's filters are put together from.
#include "core/filters/options.h"

#include "core/raster/data_type.h"

namespace gpufilter {
namespace {

constexpr int kMostBands = 65536;  // GDAL's own limit

constexpr NumberOption kSigma{
    .key = "sigma",
    .label = "Sigma (cells)",
    .help =
        "The Gaussian's standard deviation, in cells. Alone, it makes the window reach 3 "
        "sigma from the centre. Without it, sigma is a sixth of the window's size, or 1 "
        "if no size is given either.",
    .min = 0.001,
    .max = 1e6,
    .example = "2",
    .takes_list = true};

OptionInfo number_option(const NumberOption& number, bool own) {
  return {.key = std::string(number.key),
          .label = std::string(number.label),
          .help = std::string(number.help),
          .min = number.min,
          .max = number.max,
          .default_value = std::string(number.default_value),
          .example = std::string(number.example),
          .required = own && number.default_value.empty(),
          .takes_list = number.takes_list,
          .own = own};
}

OptionInfo kernel_option(const FilterInfo& filter, bool required) {
  return {.key = "kernel",
          .type = OptionType::kernel,
          .label = "Kernel",
          .help = std::string(filter.weighted() ? "The window's weights"
                                                : "A window of any shape, where cells that are not "
                                                  "zero belong") +
                  ": rows of equal, odd length, top row first, never flipped.",
          .example = required ? "[[0,-1,0],[-1,5,-1],[0,-1,0]]" : "[[0,1,0],[1,1,1],[0,1,0]]",
          .required = required,
          .advanced = !required};
}

std::vector<OptionInfo> window_options(const FilterInfo& filter, bool has_sigma) {
  const int max_radius = filter.window.max_side / 2;
  return {
      {.key = "size",
       .type = OptionType::size,
       .label = "Window size (cells)",
       .help = "The window's side in cells, or its width and height as in 7x3. Sides are odd.",
       .min = 1,
       .max = static_cast<double>(filter.window.max_side),
       .default_value = has_sigma ? "" : "3",
       .example = "7",
       .takes_list = true},
      {.key = "radius",
       .type = OptionType::distance,
       .label = "Radius (cells, or metres as in 90m)",
       .help = "In place of size: how far the window reaches from its centre, in cells or, in a "
               "projected CRS, in the map's metres.",
       .max = static_cast<double>(max_radius),
       .example = "3",
       .takes_list = true},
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
       .max = static_cast<double>(max_radius),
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

std::vector<OptionInfo> options_for(const FilterInfo& filter,
                                    std::span<const NumberOption* const> own) {
  std::vector<OptionInfo> options;
  const auto append = [&](const std::vector<OptionInfo>& more) {
    options.insert(options.end(), more.begin(), more.end());
  };
  const bool has_sigma = filter.window.weights == Weights::gaussian;
  if (has_sigma) options.push_back(number_option(kSigma, false));
  for (const NumberOption* number : own) {
    if (number != nullptr) options.push_back(number_option(*number, true));
  }
  const WindowOptions window = filter.window.options;
  if (window == WindowOptions::all) append(window_options(filter, has_sigma));
  if (window == WindowOptions::kernel_only) options.push_back(kernel_option(filter, true));
  append(common_options(filter));
  return options;
}

}  // namespace gpufilter
