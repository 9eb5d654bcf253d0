#include "core/plan/plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "core/plan/planner.h"
#include "core/plan/zones.h"

namespace gpufilter {
namespace {

Plan plan_of_chain(std::span<const Filter> chain, const Encoding& source, Size raster) {
  Planner planner;
  PlaneId plane = planner.source(1, source);
  for (const Filter& filter : chain) plane = planner.apply(filter, plane);
  return std::move(planner).finish(raster, {plane});
}

/// Follows the results' `rect` back to every plane, with `reach` for each pass.
template <class Reach>
std::vector<Rect> trace_back(const Plan& plan, const Rect& rect, const Reach& reach) {
  std::vector<Rect> needed(plan.planes().size());
  for (const PlaneId result : plan.results()) needed[result] = rect;
  for (const Step& step : std::views::reverse(plan.steps())) {
    // A pass makes all its planes over the same cells.
    Rect made;
    for (const Step::Output& output : step.outputs) made = made.joined(needed[output.plane]);
    for (const Step::Output& output : step.outputs) needed[output.plane] = made;
    const Rect read = reach(*step.pass, made);
    needed[step.input] = needed[step.input].joined(read);
    for (size_t i = 0; const PlaneId plane : step.beside) {
      needed[plane] = needed[plane].joined(step.pass->reads_around(i++) ? read : made);
    }
    needed[step.centre] = needed[step.centre].joined(made);
  }
  return needed;
}

}  // namespace

Plan::Plan(std::span<const Filter> chain, const Encoding& source, Size raster)
    : Plan(plan_of_chain(chain, source, raster)) {}

Plan::Plan(Size raster, std::vector<Plane> planes, std::vector<Step> steps,
           std::vector<PlaneId> results)
    : raster_(raster),
      planes_(std::move(planes)),
      steps_(std::move(steps)),
      results_(std::move(results)) {
  const std::vector<Rect> around = trace_back(
      *this, {0, 0, 1, 1}, [](const Pass& pass, const Rect& rect) { return pass.padded(rect); });
  for (PlaneId id = 0; id < std::ssize(planes_); ++id) {
    if (planes_[id].step < 0) sources_.push_back(id);
    halo_ = {std::max(halo_.width, -around[id].x), std::max(halo_.height, -around[id].y)};
  }
}

Rect Plan::reach(const Pass& pass, const Rect& rect) const {
  const Rect padded = pass.zones ? pass.zones->padded(rect) : pass.padded(rect);
  if (pass.edge == EdgePolicy::wrap) {
    return padded.clipped({padded.x, 0, padded.width, raster_.height});
  }
  // Where a later pass wraps, `rect` lies in several copies of the raster, side by side.
  const int64_t left = rect.x - floor_mod(rect.x, raster_.width);
  return padded.clipped({left, 0, round_up(rect.right() - left, raster_.width), raster_.height});
}

std::vector<Rect> Plan::extents(const Rect& rect) const {
  return trace_back(*this, rect,
                    [this](const Pass& pass, const Rect& made) { return reach(pass, made); });
}

Rect Plan::source_rect(const Rect& rect) const {
  const std::vector<Rect> needed = extents(rect);
  Rect bounds;
  for (const PlaneId source : sources_) bounds = bounds.joined(needed[source]);
  return bounds;
}

Plan Plan::only(std::span<const int> results) const {
  std::vector<Plane> planes;
  std::map<PlaneId, PlaneId> renumbered;
  std::set<int> used_steps;
  const auto keep = [&](const auto& self, PlaneId id) -> PlaneId {
    const auto [entry, is_new] = renumbered.try_emplace(id, static_cast<PlaneId>(planes.size()));
    if (!is_new) return entry->second;
    planes.push_back(planes_[id]);
    if (const int step = planes_[id].step; step >= 0 && used_steps.insert(step).second) {
      for (const PlaneId plane : steps_[step].reads()) self(self, plane);
    }
    return entry->second;
  };
  std::vector<PlaneId> kept;
  for (const int index : results) kept.push_back(keep(keep, results_[index]));

  std::vector<Step> steps;
  for (const int index : used_steps) {
    const Step& whole = steps_[index];
    Step step{whole.pass, renumbered.at(whole.input), renumbered.at(whole.centre)};
    for (const PlaneId plane : whole.beside) step.beside.push_back(renumbered.at(plane));
    for (Step::Output output : whole.outputs) {
      if (!renumbered.contains(output.plane)) continue;
      output.plane = renumbered.at(output.plane);
      planes[output.plane].step = static_cast<int>(steps.size());
      step.outputs.push_back(output);
    }
    steps.push_back(std::move(step));
  }
  return {raster_, std::move(planes), std::move(steps), std::move(kept)};
}

}  // namespace gpufilter
