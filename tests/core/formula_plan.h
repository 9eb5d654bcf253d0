// Plans of formulas, for tests.
#pragma once

#include <utility>
#include <vector>

#include "core/expression/program.h"
#include "core/plan/planner.h"
#include "core/text/filter_spec.h"

namespace gpufilter::test {

/// Of band 1, among as many of that type as the filter names.
[[nodiscard]] inline Plan formula_plan(const FilterSpec& spec, DataType type = DataType::float32,
                                       const Ground& ground = Ground::projected(7, 30)) {
  Planner planner;
  const PlaneId own = planner.source(1, {type});
  std::vector<PlaneId> named;
  for (const int band : spec.named_bands()) named.push_back(planner.source(band, {type}));
  const PlaneId result = planner.apply(spec.resolve(type, ground), own, named);
  return std::move(planner).finish({100, 80}, {result});
}

}  // namespace gpufilter::test
