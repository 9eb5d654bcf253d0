// The filter that stands in for another on a reduced copy of the source.
#include "core/plan/preview.h"

#include <algorithm>

#include "core/filters/catalogue.h"
#include "core/text/window_options.h"

namespace gpufilter {
namespace {

/// The nearest odd side, but 3 stays 3: with less, a preview would show the source unfiltered.
int scaled_side(int side, double factor) {
  return std::max(std::min(side, 3), 2 * static_cast<int>(side / factor / 2) + 1);
}

/// Half a cell is the sigma that fills a window of 3.
double scaled_sigma(double sigma, double factor) {
  return std::max(sigma / factor, std::min(sigma, 0.5));
}

Window scaled_round(const Window& window, double factor_x, double factor_y) {
  const auto shrink = [](double radius, double factor) {
    return std::max(radius / factor, std::min(radius, 1.0));
  };
  Window scaled = window;
  scaled.outer = {shrink(window.outer.x, factor_x), shrink(window.outer.y, factor_y)};
  // Near a pole the window may have been cut.
  scaled.width = 2 * static_cast<int>(std::min<double>(scaled.outer.x, window.radius_x())) + 1;
  scaled.height = 2 * static_cast<int>(scaled.outer.y) + 1;
  scaled.inner = {window.inner.x / factor_x, window.inner.y / factor_y};
  if (window.shape == Shape::annulus) {
    // A thin ring may pass between the larger cells, and then widens until it meets some.
    while (count_cells(scaled) == 0) {
      scaled.inner = {std::max(0.0, scaled.inner.x - 0.5), std::max(0.0, scaled.inner.y - 0.5)};
    }
  }
  return scaled;
}

/// Adds each weight to the larger cell that it falls in, which keeps the sum of the weights.
Window scaled_kernel(const Window& window, Window scaled, bool weighted) {
  const auto cell_of = [](int index, int from, int to) {
    return (2 * index + 1) * to / (2 * from);
  };
  scaled.weights.assign(static_cast<size_t>(scaled.width) * scaled.height, 0);
  const double* weight = window.weights.data();
  for (int y = 0; y < window.height; ++y) {
    const size_t row = static_cast<size_t>(cell_of(y, window.height, scaled.height)) * scaled.width;
    for (int x = 0; x < window.width; ++x, ++weight) {
      double& total = scaled.weights[row + cell_of(x, window.width, scaled.width)];
      total = weighted ? total + *weight : std::max(total, *weight);
    }
  }
  return count_cells(scaled) > 0 ? scaled : window;  // weights of both signs may all cancel
}

}  // namespace

bool survives_scaling(const Filter& filter, double factor_x, double factor_y) {
  if (filter.info->bound_to_cells) return false;
  const auto spans_cells = [](int side, double factor) { return side == 1 || side >= 3 * factor; };
  return filter.info->gives_level() || (spans_cells(filter.window.width, factor_x) &&
                                        spans_cells(filter.window.height, factor_y));
}

Filter scale_for_preview(const Filter& filter, double factor_x, double factor_y) {
  const Window& window = filter.window;

  const bool has_weights = window.shape == Shape::kernel && filter.info->weighted();
  Filter scaled = filter;
  scaled.ground = filter.ground.coarser(factor_x, factor_y);
  scaled.by_row.reset();
  if (window.shape == Shape::circle || window.shape == Shape::annulus) {
    scaled.window = scaled_round(window, factor_x, factor_y);
  } else {
    scaled.window.width = scaled_side(window.width, factor_x);
    scaled.window.height = scaled_side(window.height, factor_y);
    if (window.shape == Shape::kernel) {
      scaled.window = scaled_kernel(window, scaled.window, has_weights);
    }
  }

  scaled.sigma = {scaled_sigma(filter.sigma.x, factor_x), scaled_sigma(filter.sigma.y, factor_y)};
  if (!has_weights) {
    scaled.gain *=
        static_cast<double>(count_cells(window)) / static_cast<double>(count_cells(scaled.window));
  }
  return scaled;
}

}  // namespace gpufilter
