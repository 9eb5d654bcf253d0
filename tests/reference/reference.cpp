#include "tests/reference/reference.h"

#include <algorithm>
#include <cmath>

#include "tests/reference/speckle.h"
#include "tests/reference/texture.h"

namespace gpufilter::reference {
namespace {

std::vector<Surroundings> surroundings_of(const Filter& filter, std::span<const Band> bands) {
  std::vector<Surroundings> all;
  for (const Band& band : bands) all.emplace_back(filter, band);
  return all;
}

/// A term costs about as much as a cell does in other filters. Statistics are worked out once.
int64_t visits_of(const Term& formula, int64_t cells) {
  int64_t visits = 0;
  formula.for_each([&](const Term& term) {
    ++visits;
    if (term.kind == Term::Kind::statistic) term.for_each([&](const Term&) { visits += cells; });
  });
  return visits;
}

}  // namespace

Reference::Reference(const Filter& filter, const Band& source, std::span<const Band> others)
    : around_(filter, source), others_(surroundings_of(filter, others)) {
  if (around_.is("formula")) evaluator_.emplace(around_, others_);
}

const Formulas& Reference::formulas_at(int64_t row) {
  if (!around_.filter().by_row) row = 0;
  return formulas_.try_emplace(row, around_.filter_at(row), around_.encoding()).first->second;
}

template <class Read>
Real Reference::extreme(const Read& read, Place centre, int turn, bool greatest) {
  std::vector<Sample> cells;
  if (!around_.gather(read, centre, cells, turn) || cells.empty()) return kNan;
  const Formulas& formulas = formulas_at(centre.y);
  const auto [least, most] = std::ranges::minmax(
      cells, [&](Real a, Real b) { return formulas.below(a, b); }, &Sample::stored);
  return greatest ? most.stored : least.stored;
}

Expected Reference::two_passes(Place centre) {
  const bool opens = around_.is("open") || around_.is("tophat");
  const auto source = [&](Place place) { return around_.stored(place); };
  const auto first = [&](Place place) {
    return first_pass_.at(place, [&] { return extreme(source, place, 1, !opens); });
  };
  const Real second = extreme(first, centre, -1, opens);
  if (around_.is("tophat")) return formulas_at(centre.y).difference(source(centre), second);
  if (around_.is("blackhat")) return formulas_at(centre.y).difference(second, source(centre));
  return {second};
}

Expected Reference::at(int64_t x, int64_t y) {
  const Place place{x, y};
  const Real centre = around_.stored(place);
  const Formulas& formulas = formulas_at(y);
  if (around_.filter().nodata == NodataPolicy::holes && !std::isnan(centre)) {
    return formulas.kept(centre);
  }
  if (evaluator_) return formulas.to_result(evaluator_->at(place));
  const auto is = [&](auto... names) { return (around_.is(names) || ...); };
  if (is("open", "close", "tophat", "blackhat")) return two_passes(place);
  if (is("slope", "aspect", "hillshade", "curvature")) return surface_.at(place);
  if (is("sky_view", "openness", "geomorphons", "fill_voids")) return sightlines_.at(place);
  if (is("vrm")) return normals_.ruggedness(place);
  if (is("smooth_terrain")) return formulas.to_result(normals_.smoothed_height(place));
  if (is("correlation")) return formulas.to_result(regression_.correlation(place));
  if (is("guided")) return formulas.to_result(regression_.guided(place));
  if (is("lee", "kuan", "gamma_map", "frost", "refined_lee", "lee_sigma", "quegan")) {
    return formulas.to_result(despeckled(around_, others_, place));
  }
  if (!around_.gather(place, cells_)) return {};
  if (is("texture")) return formulas.to_result(texture_of(around_, cells_));
  return formulas.apply(cells_, centre);
}

int64_t visits_per_result(const Filter& filter) {
  const Window& window = filter.window;
  const auto number = [&](const char* key, int64_t otherwise) {
    const auto given = filter.numbers.find(key);
    return given != filter.numbers.end() ? static_cast<int64_t>(given->second) : otherwise;
  };
  if (filter.info->window.options == WindowOptions::radius_only) {
    return number("directions", 8) * std::max(window.width, window.height);
  }
  const int64_t cells = int64_t{window.width} * window.height;
  const std::string_view name = filter.info->name;
  if (name == "formula") return visits_of(read_formula(filter.expression), cells);
  if (name == "guided") return cells * cells;
  if (name == "texture" || name == "refined_lee" || name == "quegan") return 24 * cells;
  // Each iteration reaches a cell further for smoothed gradients, and a gradient is dear.
  const int64_t reached = 2 * number("iterations", 0) + 1;
  const int64_t per_cell = filter.info->on_ground ? 4 : 1;
  const int64_t gradients = name == "vrm" ? 4 : 1;
  return cells * reached * reached * per_cell * gradients;
}

}  // namespace gpufilter::reference
