// The catalogue's entries: one for each family and filter.
#include <algorithm>
#include <array>

#include "core/filters/catalogue.h"
#include "core/filters/options.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

/// Limits on a window's side. They are larger where a cell's cost doesn't grow with the area.
struct Limits {
  int rectangle;
  int round;
};
constexpr Limits kSmall{301, 301};
constexpr Limits kLarge{4097, 1001};

struct Entry {
  Kind kind;
  std::string_view name;
  std::string_view alias;
  std::string_view family;
  std::string_view title;
  std::string_view summary;
  std::string_view help;
  std::string_view tags;     ///< with commas between
  std::string_view numbers;  ///< the keys of its own options, with spaces between
  WindowOptions window = WindowOptions::all;
  Limits limits = kSmall;
  bool needs_centre = false;
  bool weighted = false;
};

constexpr std::string_view kCommonTags =
    "focal, neighborhood, neighbourhood, moving window, filter, gpu";

constexpr std::array kEntries{
    Entry{.kind = Kind::median,
          .name = "median",
          .family = "rank",
          .title = "Median",
          .summary = "The middle value of the window",
          .help = "Removes spikes, dropouts and salt-and-pepper noise while keeping edges sharp. "
                  "With an even number of valid cells it is the mean of the middle two.",
          .tags = "smooth, denoise, despeckle, spike, outlier, noise"},
    Entry{.kind = Kind::percentile,
          .name = "percentile",
          .family = "rank",
          .title = "Percentile",
          .summary = "The value at a percentile of the window",
          .help = "A minimum or maximum that outliers can't sway: a low percentile of a surface "
                  "model follows the ground, a high one the canopy. It interpolates linearly at "
                  "rank q/100 * (n - 1).",
          .tags = "quantile, quartile, rank",
          .numbers = "q"},
    Entry{.kind = Kind::min,
          .name = "min",
          .alias = "erode",
          .family = "rank",
          .title = "Minimum (erode)",
          .summary = "The smallest value in the window",
          .help = "Finds the lowest ground nearby, or shrinks the bright areas of a mask.",
          .tags = "minimum, erosion, shrink, lowest, morphology",
          .limits = kLarge},
    Entry{.kind = Kind::max,
          .name = "max",
          .alias = "dilate",
          .family = "rank",
          .title = "Maximum (dilate)",
          .summary = "The largest value in the window",
          .help = "Finds the highest point nearby, or grows the bright areas of a mask, as when "
                  "buffering clouds.",
          .tags = "maximum, dilation, grow, buffer, highest, morphology",
          .limits = kLarge},
    Entry{.kind = Kind::range,
          .name = "range",
          .family = "rank",
          .title = "Range",
          .summary = "The largest value minus the smallest",
          .help = "Measures local relief on a terrain model, and outlines edges in an image.",
          .tags = "relief, roughness, ruggedness, morphological gradient",
          .limits = kLarge},
    Entry{.kind = Kind::mode,
          .name = "mode",
          .alias = "majority",
          .family = "classes",
          .title = "Mode (majority)",
          .summary = "The most frequent value in the window",
          .help =
              "Cleans up a classification by giving stray cells the class around them. Of "
              "equally frequent values it takes the smallest. Palette and class names are kept.",
          .tags = "land cover, classification, generalize, clean, categorical"},
    Entry{.kind = Kind::minority,
          .name = "minority",
          .family = "classes",
          .title = "Minority",
          .summary = "The least frequent value in the window",
          .help = "Brings out rare classes. Of equally rare values it takes the smallest.",
          .tags = "rare, land cover, categorical"},
    Entry{.kind = Kind::variety,
          .name = "variety",
          .family = "classes",
          .title = "Variety",
          .summary = "The number of distinct values in the window",
          .help = "Maps how mixed a landscape is; 1 marks the inside of a patch.",
          .tags = "diversity, richness, distinct, unique, land cover, categorical"},
    Entry{.kind = Kind::mean,
          .name = "mean",
          .family = "statistics",
          .title = "Mean",
          .summary = "The average of the window",
          .help = "Smooths evenly, or gives the share of a 0/1 mask within a distance. With a "
                  "kernel it is the weighted mean. With nodata=holes it fills small voids.",
          .tags = "average, box, blur, smooth, low pass, fill, void",
          .limits = kLarge,
          .weighted = true},
    Entry{.kind = Kind::sum,
          .name = "sum",
          .family = "statistics",
          .title = "Sum",
          .summary = "The total of the window",
          .help = "Totals a quantity, such as population, within a distance. With a kernel it is "
                  "the weighted sum of the valid cells.",
          .tags = "total, density",
          .limits = kLarge,
          .weighted = true},
    Entry{.kind = Kind::count,
          .name = "count",
          .family = "statistics",
          .title = "Count",
          .summary = "The number of valid cells in the window",
          .help = "Shows how much data lies behind other filters' results, or how dense scattered "
                  "observations are.",
          .tags = "valid, coverage, density",
          .limits = kLarge},
    Entry{.kind = Kind::variance,
          .name = "variance",
          .family = "statistics",
          .title = "Variance",
          .summary = "The variance of the window, with divisor n",
          .help = "Measures texture: it is 0 where the raster is flat, and large at edges and in "
                  "rough areas.",
          .tags = "texture, spread",
          .limits = kLarge},
    Entry{.kind = Kind::stddev,
          .name = "stddev",
          .family = "statistics",
          .title = "Standard deviation",
          .summary = "The standard deviation of the window, with divisor n",
          .help = "Measures roughness or texture in the raster's own units.",
          .tags = "std, texture, roughness, spread",
          .limits = kLarge},
    Entry{.kind = Kind::tpi,
          .name = "tpi",
          .family = "statistics",
          .title = "Topographic position index",
          .summary = "The centre minus the window's mean",
          .help = "Positive on ridges and negative in valleys, at the scale of the window. The "
                  "centre counts towards the mean unless the window is an annulus.",
          .tags = "terrain, landform, ridge, valley, local relief, dem",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::dev,
          .name = "dev",
          .family = "statistics",
          .title = "Deviation from mean elevation",
          .summary = "The centre minus the mean, in standard deviations",
          .help = "Topographic position measured against the local roughness, so that scales and "
                  "landscapes can be compared. It is 0 where the window is flat.",
          .tags = "terrain, z-score, standardize, landform, dem",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::gaussian,
          .name = "gaussian",
          .family = "smoothing",
          .title = "Gaussian blur",
          .summary = "The mean, weighted by a Gaussian of the distance",
          .help = "Smooths without the blocky look of a plain mean, as before contouring or "
                  "computing slope.",
          .tags = "blur, smooth, low pass, denoise",
          .numbers = "sigma",
          .limits = kLarge},
    Entry{.kind = Kind::highpass,
          .name = "highpass",
          .family = "smoothing",
          .title = "High-pass",
          .summary = "The centre minus its Gaussian blur",
          .help = "Removes the broad trend, such as regional slope or uneven lighting, and leaves "
                  "the detail.",
          .tags = "high pass, detrend, detail, residual, local relief",
          .numbers = "sigma",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::unsharp,
          .name = "unsharp",
          .family = "smoothing",
          .title = "Unsharp mask",
          .summary = "The centre plus a multiple of its high-pass",
          .help = "Sharpens an image by strengthening detail that is finer than sigma.",
          .tags = "sharpen, enhance",
          .numbers = "sigma amount",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::bilateral,
          .name = "bilateral",
          .family = "smoothing",
          .title = "Bilateral",
          .summary = "A Gaussian blur that gives unlike values less weight",
          .help = "Smooths noise but keeps steps, such as banks, walls and field boundaries, that "
                  "are well above sigma_value.",
          .tags = "edge preserving, smooth, denoise",
          .numbers = "sigma sigma_value",
          .needs_centre = true},
    Entry{.kind = Kind::convolve,
          .name = "convolve",
          .family = "convolution",
          .title = "Convolve",
          .summary = "The weighted sum under a kernel",
          .help = "Applies your own weights as they are written: never flipped and never "
                  "normalised. A missing cell counts as the centre, so voids and the raster's "
                  "border make no false edges.",
          .tags = "kernel, custom, weights, matrix, correlate",
          .window = WindowOptions::kernel_only,
          .needs_centre = true,
          .weighted = true},
    Entry{.kind = Kind::sobel,
          .name = "sobel",
          .family = "convolution",
          .title = "Sobel edges",
          .summary = "The magnitude of the 3x3 Sobel gradient",
          .help = "Finds edges in any direction. It is unscaled: a ramp that rises by 1 a cell "
                  "gives 8. A missing cell counts as the centre.",
          .tags = "edge detection, gradient",
          .window = WindowOptions::none,
          .needs_centre = true},
    Entry{.kind = Kind::laplacian,
          .name = "laplacian",
          .family = "convolution",
          .title = "Laplacian",
          .summary = "The four neighbours minus four times the centre",
          .help = "Measures curvature: positive in pits and negative on peaks. A missing cell "
                  "counts as the centre.",
          .tags = "edge detection, curvature, second derivative",
          .window = WindowOptions::none,
          .needs_centre = true,
          .weighted = true},
    Entry{.kind = Kind::open,
          .name = "open",
          .family = "morphology",
          .title = "Opening",
          .summary = "The maximum of the minimum",
          .help = "Removes bright features that the window doesn't fit in, such as trees and "
                  "buildings on a surface model, and leaves the rest as it was.",
          .tags = "opening, erode, dilate, ground, clean",
          .limits = kLarge},
    Entry{.kind = Kind::close,
          .name = "close",
          .family = "morphology",
          .title = "Closing",
          .summary = "The minimum of the maximum",
          .help = "Fills dark features that the window doesn't fit in, such as pits, ditches and "
                  "gaps in a mask.",
          .tags = "closing, erode, dilate, gap, pit, clean",
          .limits = kLarge},
    Entry{.kind = Kind::tophat,
          .name = "tophat",
          .family = "morphology",
          .title = "Top-hat",
          .summary = "The centre minus its opening",
          .help = "Picks out bright features that are smaller than the window, with their height "
                  "above the surroundings.",
          .tags = "white top hat, peak, object height",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::blackhat,
          .name = "blackhat",
          .family = "morphology",
          .title = "Black-hat",
          .summary = "The closing minus the centre",
          .help = "Picks out dark features that are smaller than the window, with their depth "
                  "below the surroundings.",
          .tags = "black top hat, bottom hat, pit, channel, depth",
          .limits = kLarge,
          .needs_centre = true},
    Entry{
        .kind = Kind::lee,
        .name = "lee",
        .family = "speckle",
        .title = "Lee",
        .summary =
            "The mean, moved towards the centre where the window varies more than speckle does",
        .help = "The usual first choice for radar speckle. Give it linear intensity, not decibels.",
        .tags = "sar, radar, despeckle, denoise",
        .numbers = "looks",
        .limits = kLarge,
        .needs_centre = true},
    Entry{.kind = Kind::kuan,
          .name = "kuan",
          .family = "speckle",
          .title = "Kuan",
          .summary = "As lee, with less weight on the centre",
          .help = "Smooths somewhat more than lee, above all with few looks. Give it linear "
                  "intensity, not decibels.",
          .tags = "sar, radar, despeckle, denoise",
          .numbers = "looks",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::gamma_map,
          .name = "gamma_map",
          .family = "speckle",
          .title = "Gamma MAP",
          .summary = "The most probable intensity of a gamma-distributed scene",
          .help = "Suits natural scenes such as forest and fields, and leaves strong point targets "
                  "untouched. Give it linear intensity, not decibels. Where a negative cell makes "
                  "the number under the formula's root negative, that counts as 0.",
          .tags = "sar, radar, despeckle, denoise, maximum a posteriori",
          .numbers = "looks",
          .limits = kLarge,
          .needs_centre = true},
    Entry{.kind = Kind::frost,
          .name = "frost",
          .family = "speckle",
          .title = "Frost",
          .summary = "The mean, with weights that fall faster where the window varies more",
          .help = "Smooths even areas widely and edges narrowly, with no need to know the number "
                  "of looks. Give it linear intensity, not decibels.",
          .tags = "sar, radar, despeckle, denoise",
          .numbers = "damping"},
};

FilterInfo describe(const Entry& entry) {
  FilterInfo info{.kind = entry.kind,
                  .name = std::string(entry.name),
                  .family = &*std::ranges::find(families(), entry.family, &Family::id),
                  .title = std::string(entry.title),
                  .summary = std::string(entry.summary),
                  .help = std::string(entry.help),
                  .tags = {std::string(entry.name)},
                  .max_side = entry.limits.rectangle,
                  .max_round_side = entry.limits.round,
                  .needs_centre = entry.needs_centre,
                  .weighted = entry.weighted};
  if (!entry.alias.empty()) {
    info.aliases.emplace_back(entry.alias);
    info.tags.emplace_back(entry.alias);
  }
  for (const std::string_view list : {entry.tags, kCommonTags}) {
    for (std::optional<std::string_view> rest = list; rest;) {
      info.tags.emplace_back(trim(take_part(rest, ",")));
    }
  }
  info.options = options_for(info, entry.numbers, entry.window);
  return info;
}

}  // namespace

// Neither list is ever destroyed: a host may still read datasets while the process exits.

std::span<const Family> families() {
  static const auto* const all = new std::vector<Family>{
      {"rank", "Median and rank", "Order statistics, which ignore outliers and keep edges sharp."},
      {"classes", "Classes",
       "For rasters of class codes, such as land cover, where averaging makes no sense."},
      {"statistics", "Statistics",
       "Sums and moments of the window, and the centre's standing among its neighbours."},
      {"smoothing", "Smoothing and sharpening",
       "Gaussian weights, to keep either the broad shape or the fine detail."},
      {"convolution", "Convolution and edges",
       "Weighted sums with your own kernel, or a classic one."},
      {"morphology", "Morphology",
       "Remove or pick out bright and dark features that are smaller than the window."},
      {"speckle", "Radar speckle",
       "Adaptive filters for SAR intensity, which smooth even areas and keep targets."},
  };
  return *all;
}

std::span<const FilterInfo> catalogue() {
  static const auto* const all = [] {
    auto* infos = new std::vector<FilterInfo>(kEntries.size());
    std::ranges::transform(kEntries, infos->begin(), describe);
    return infos;
  }();
  return *all;
}

}  // namespace gpufilter
