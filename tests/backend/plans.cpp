#include "tests/backend/plans.h"

#include <algorithm>
#include <numeric>

#include "core/plan/planner.h"
#include "core/text/stack.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

/// The bands that a filter takes as its other inputs, by number.
std::vector<int> other_bands(const Filter& filter, size_t bands) {
  if (filter.numbers.contains("with")) return {static_cast<int>(filter.numbers.at("with"))};
  if (!filter.expression.empty()) return reference::read_formula(filter.expression).bands();
  if (filter.info->inputs != Inputs::all_bands) return {};
  std::vector<int> dates(bands);
  std::iota(dates.begin(), dates.end(), 1);
  std::swap(dates[0], dates[bands / 2]);  // so that its own is not always the first
  return dates;
}

PlaneId add_filter(Planner& planner, const Filter& filter, PlaneId input, const Bands& bands) {
  std::vector<PlaneId> others;
  for (const int band : other_bands(filter, bands.size())) {
    others.push_back(band == 1 ? input : planner.source(band, bands.at(band - 1).encoding()));
  }
  return planner.apply(filter, input, others);
}

Size size_of_raster(const Bands& bands, Size given) {
  return given == Size{} ? bands[0].rect().size() : given;
}

struct ReferenceInputs {
  reference::Band own;
  std::vector<reference::Band> others;

  ReferenceInputs(const Filter& filter, const Bands& bands, Size raster) {
    const auto band = [&](int number) -> reference::Band {
      const Raster& cells = bands.at(number - 1);
      return {cells.encoding(), size_of_raster(bands, raster), cells.view()};
    };
    own = band(1);
    for (const int number : other_bands(filter, bands.size())) others.push_back(band(number));
  }
};

}  // namespace

Bands bands_for(const std::vector<Filter>& filters, const Raster& source) {
  Bands bands{source};
  const auto is_alone = [](const Filter& filter) { return other_bands(filter, 1).empty(); };
  if (std::ranges::all_of(filters, is_alone)) return bands;
  Random random(source.rect().width * 4099 + source.rect().height);
  while (bands.size() < 3) {
    const Encoding encoding = random_encoding(random, random.pick(kDataTypes));
    const Pattern pattern = random.pick(
        {Pattern::noise, Pattern::terrain, Pattern::classes, Pattern::speckle, Pattern::speckle});
    const Voids voids = random.pick({Voids::none, Voids::scattered, Voids::collar});
    bands.push_back(make_raster(random, encoding, source.rect(), pattern, voids));
  }
  return bands;
}

Plan chained(const std::vector<Filter>& chain, const Bands& bands, Size raster) {
  Planner planner;
  PlaneId plane = planner.source(1, bands[0].encoding());
  for (const Filter& filter : chain) plane = add_filter(planner, filter, plane, bands);
  return std::move(planner).finish(size_of_raster(bands, raster), {plane});
}

Plan side_by_side(const std::vector<Filter>& filters, const Bands& bands) {
  Planner planner;
  const PlaneId input = planner.source(1, bands[0].encoding());
  std::vector<PlaneId> results;
  results.reserve(filters.size());
  for (const Filter& filter : filters) results.push_back(add_filter(planner, filter, input, bands));
  return std::move(planner).finish(bands[0].rect().size(), results);
}

std::vector<Filter> stack_of(std::string_view text, const Ground& ground) {
  const Stack stack = Stack::parse(text);
  std::vector<Filter> filters;
  for (const FilterSpec& spec : stack.filters()) filters.push_back(filter_of(spec.text(), ground));
  return filters;
}

std::string faults_in(const Raster& result, const Filter& filter, const Bands& bands,
                      int64_t most_cells, Size raster) {
  const ReferenceInputs inputs(filter, bands, raster);
  return reference::mismatches(filter, inputs.own, result.view(), most_cells, inputs.others);
}

std::vector<reference::Expected> expected_of(const Filter& filter, const Bands& bands,
                                             const Rect& rect) {
  const ReferenceInputs inputs(filter, bands, {});
  reference::Reference reference(filter, inputs.own, inputs.others);
  std::vector<reference::Expected> all;
  for_each_piece(rect, {1, 1},
                 [&](const Rect& cell) { all.push_back(reference.at(cell.x, cell.y)); });
  return all;
}

}  // namespace gpufilter::test
