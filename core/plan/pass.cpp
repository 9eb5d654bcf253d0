#include "core/plan/pass.h"

#include "core/expression/program.h"
#include "core/plan/zones.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace gpufilter {
namespace {

/// How many cells of a column the ellipse holds from its centre's row on, up to `most`.
int rows_within(const Ellipse& ellipse, int dx, int most) {
  const auto rows = std::views::iota(0, most);
  return static_cast<int>(
      std::ranges::partition_point(rows, [&](int dy) { return ellipse.holds(dx, dy); }) -
      rows.begin());
}

std::vector<Run> runs_of(const Window& window) {
  std::vector<Run> runs;
  for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
    if (window.shape != Shape::kernel) {
      int end = window.radius_y() + 1;
      if (window.shape != Shape::square) end = rows_within(window.outer, dx, end);
      const int first = window.shape == Shape::annulus ? rows_within(window.inner, dx, end) : 0;
      if (first == end) continue;
      runs.push_back({dx, 1 - end, first == 0 ? 2 * end - 1 : end - first});
      if (first > 0) runs.push_back({dx, first, end - first});
      continue;
    }
    bool running = false;
    for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
      const bool held = window.holds(dx, dy);
      if (held && !running) runs.push_back({dx, dy, 0});
      if (held) ++runs.back().length;
      running = held;
    }
  }
  return runs;
}

/// The centre and those cells.
std::vector<Run> runs_through(std::vector<CellOffset> cells) {
  cells.emplace_back();
  std::ranges::sort(cells);
  std::vector<Run> runs;
  for (const auto [dx, dy] : cells) {
    if (runs.empty() || runs.back().dx != dx || runs.back().dy + runs.back().length < dy) {
      runs.push_back({dx, dy, 0});
    }
    runs.back().length = dy - runs.back().dy + 1;
  }
  return runs;
}

std::vector<double> bell(int radius, double sigma) {
  // No weight may vanish, even times one from the other axis: where the nearer cells are all
  // missing, the farther ones are the result.
  constexpr double kLeast = 1e-150;
  std::vector<double> weights;
  for (int d = -radius; d <= radius; ++d) {
    const double z = d / sigma;
    weights.push_back(std::max(std::exp(-z * z / 2), kLeast));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

Primitive primitive_for(const Pass& pass) {
  switch (pass.measure) {
    case Measure::sums:
      break;
    case Measure::moments:
    case Measure::comoments:
    case Measure::lines:
    case Measure::least:
    case Measure::greatest:
    case Measure::extremes:
      return Primitive::reduce;
    case Measure::commonest:
    case Measure::commonest_or_centre:
    case Measure::rarest:
    case Measure::distinct:
    case Measure::shares:
      return Primitive::frequency;
    case Measure::pairs:
      return Primitive::pairs;
    case Measure::neighbours:
    case Measure::adaptive_mean:
      return Primitive::stencil;
    case Measure::plane:
    case Measure::quadratic:
      return Primitive::fit;
    case Measure::horizon:
    case Measure::horizons:
    case Measure::nearest:
      return Primitive::rays;
    case Measure::visits:
      return Primitive::visit;
    case Measure::program:
      return Primitive::program;
    case Measure::percentile:
    case Measure::spread:
      return Primitive::rank;
    case Measure::member:
    case Measure::cell:
      return Primitive::convert;
  }
  if (!pass.bell_x.empty()) return Primitive::blur;
  const auto marks = [](double weight) { return weight == 0 || weight == 1; };
  const bool plain = !pass.missing_is_centre && std::ranges::all_of(pass.window.weights, marks);
  return plain ? Primitive::reduce : Primitive::stencil;
}

bool lacks_validity(const Pass& pass) {
  const bool gaps = pass.source.may_be_invalid();
  if (pass.nodata == NodataPolicy::propagate && gaps) return true;
  // Extremes keep no count, so they can't tell an empty window from one of the lowest keys.
  const bool extreme = pass.measure == Measure::least || pass.measure == Measure::greatest ||
                       pass.measure == Measure::extremes;
  return extreme && (!pass.window.holds(0, 0) || (gaps && pass.nodata != NodataPolicy::ignore));
}

bool suits_floats(const Pass& pass) {
  if (!fits_float32(pass.source.type)) return false;
  const auto is_moderate = [](double size) { return std::abs(std::log10(std::abs(size))) < 6; };
  const CellSize cell = pass.ground.at_latitude(0).size();
  if (!is_moderate(pass.rise) || !is_moderate(cell.x) || !is_moderate(cell.y)) return false;
  double least = HUGE_VAL;
  double greatest = 0;
  for (const double weight : pass.window.weights) {
    if (weight != 0) least = std::min(least, std::abs(weight));
    greatest = std::max(greatest, std::abs(weight));
  }
  if (least / greatest < kLeastFloatWeight) return false;
  if (pass.measure != Measure::adaptive_mean) return true;
  // Without the centre's weight all may be tiny, and a float keeps too few digits of their
  // exponents.
  return pass.counts_centre() && std::abs(std::log10(std::abs(pass.source.scale))) < 15;
}

void add_gaussian(Pass& pass) {
  Window& window = pass.window;
  std::vector<double> across = bell(window.radius_x(), pass.sigma.x);
  std::vector<double> down = bell(window.radius_y(), pass.sigma.y);
  // Weights too small for floats count only where the nearer cells are all missing.
  pass.in_floats =
      pass.in_floats && (pass.counts_centre() || across.front() * down.front() > kLeastFloatWeight);
  // A window of any shape can't be taken one axis after the other.
  if (pass.measure == Measure::sums && window.shape == Shape::kernel && !pass.rectangular()) {
    for (size_t i = 0; i < window.weights.size(); ++i) {
      window.weights[i] *= across[i % across.size()] * down[i / across.size()];
    }
    return;
  }
  pass.bell_x = std::move(across);
  pass.bell_y = std::move(down);
}

}  // namespace

std::string_view name_of(Primitive primitive) {
  constexpr std::array<std::string_view, kPrimitives> kNames{
      "reduce", "blur", "stencil", "rank",    "frequency", "pairs",
      "fit",    "rays", "visit",   "program", "convert"};
  return kNames[static_cast<size_t>(primitive)];
}

bool Pass::reads_around(size_t beside) const {
  return !program || program->reads.at(1 + beside) == Program::Reads::windows;
}

double Pass::fit_additions() const {
  const auto along = [](double side) {
    return std::min(side, std::max(32.0, 2 * std::sqrt(side)));
  };
  if (rectangular()) return along(window.width) + along(window.height);
  const auto count = static_cast<double>(runs.size());
  return count * (2 + along(static_cast<double>(cells) / count));
}

void Pass::prepare() {
  if (by_row) zones = std::make_shared<Zones>(*this, *by_row);
  source_codec = make_codec(source);
  rays = trace_rays(ray_rule, window);
  if (rays.ends.empty()) {
    runs = runs_of(window);
  } else {
    // Only the search for invalid cells needs the rays as runs.
    runs = runs_through(nodata == NodataPolicy::propagate ? rays.cells : std::vector<CellOffset>());
  }
  for (const Run& run : runs) cells += run.length;
  in_floats = in_floats && suits_floats(*this);
  if (sigma.x > 0) add_gaussian(*this);
  primitive = primitive_for(*this);
  needs_validity = lacks_validity(*this);
}

}  // namespace gpufilter
