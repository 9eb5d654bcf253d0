// The options that the catalogue's filters are put together from.
#include "core/filters/options.h"

#include "core/raster/data_type.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

constexpr int kMostBands = 65536;  // GDAL's own limit

OptionInfo sigma_option() {
  return {.key = "sigma",
          .type = OptionType::distance,
          .label = "Sigma (cells, or metres as in 90m)",
          .help =
              "The Gaussian's standard deviation, in cells or metres. Alone, it makes the window "
              "reach 3 sigma from the centre. Without it, sigma is a sixth of the window's size, "
              "or 1 if no size is given either.",
          .min = 0.001,
          .max = 1e6,
          .example = "2",
          .takes_list = true};
}

OptionInfo own_option(const OwnOption& own) {
  OptionInfo option{.key = std::string(own.key),
                    .type = own.choices.empty() ? OptionType::number : OptionType::choice,
                    .label = std::string(own.label),
                    .help = std::string(own.help),
                    .min = own.min,
                    .max = own.max,
                    .numbers = own.numbers,
                    .default_value = std::string(own.default_value),
                    .example = std::string(own.example),
                    .required = own.default_value.empty() && !own.optional,
                    .takes_list = own.takes_list,
                    .own = true};
  if (own.numbers == Numbers::several) option.type = OptionType::numbers;
  if (own.is_expression) option.type = OptionType::expression;
  for (std::optional<std::string_view> rest = own.choices; rest && !rest->empty();) {
    option.choices.emplace_back(trim(take_part(rest, ",")));
  }
  return option;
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

std::vector<OptionInfo> extent_options(const FilterInfo& filter, bool has_sigma) {
  const int max_radius = filter.window.max_side / 2;
  return {
      {.key = "size",
       .type = OptionType::size,
       .label = "Window size (cells)",
       .help = "The window's side in cells, or its width and height as in 7x3. Sides are odd.",
       .min = 1,
       .max = static_cast<double>(filter.window.max_side),
       .default_value = has_sigma ? "" : std::string(filter.window.default_extent),
       .example = "7",
       .takes_list = true},
      {.key = "radius",
       .type = OptionType::distance,
       .label = "Radius (cells, or metres as in 90m)",
       .help = "In place of size: how far the window reaches from its centre, in cells or metres.",
       .max = static_cast<double>(max_radius),
       .example = "3",
       .takes_list = true},
  };
}

std::vector<OptionInfo> shape_options(const FilterInfo& filter) {
  const int max_radius = filter.window.max_side / 2;
  return {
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

std::vector<OptionInfo> ray_options(const WindowRule& rule) {
  const int max_radius = rule.max_side / 2;
  std::vector<OptionInfo> options{{.key = "radius",
                                   .type = OptionType::distance,
                                   .label = "Radius (cells, or metres as in 90m)",
                                   .help = "How far to look in each direction, in cells or metres.",
                                   .min = 1,
                                   .max = static_cast<double>(max_radius),
                                   .default_value = std::string(rule.default_extent),
                                   .example = "20",
                                   .takes_list = true}};
  if (rule.default_inner.empty()) return options;
  options.push_back({.key = "inner",
                     .type = OptionType::distance,
                     .label = "Inner radius",
                     .help = "How far out to start looking, in cells or metres. Leaving out the "
                             "nearest cells hides noise.",
                     .max = static_cast<double>(max_radius),
                     .default_value = std::string(rule.default_inner),
                     .example = "2",
                     .advanced = true});
  return options;
}

OptionInfo nodata_option(const FilterInfo& filter) {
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
  return nodata;
}

std::vector<OptionInfo> common_options() {
  std::vector<std::string> types{"source"};
  for (const DataType type : kDataTypes) types.emplace_back(name_of(type));

  return {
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
                                    std::span<const OwnOption* const> own) {
  std::vector<OptionInfo> options;
  const auto append = [&](const std::vector<OptionInfo>& more) {
    options.insert(options.end(), more.begin(), more.end());
  };
  const bool has_sigma = filter.window.weights == Weights::gaussian;
  if (has_sigma) options.push_back(sigma_option());
  for (const OwnOption* option : own) {
    if (option != nullptr) options.push_back(own_option(*option));
  }
  const WindowOptions window = filter.window.options;
  if (window == WindowOptions::all || window == WindowOptions::rectangle) {
    append(extent_options(filter, has_sigma));
  }
  if (window == WindowOptions::all) append(shape_options(filter));
  if (window == WindowOptions::kernel_only) options.push_back(kernel_option(filter, true));
  if (window == WindowOptions::radius_only) append(ray_options(filter.window));
  if (!filter.keeps_centre) options.push_back(nodata_option(filter));
  append(common_options());
  return options;
}

}  // namespace gpufilter
