// Builds a Plan. Whatever is asked for twice is made once, and formulas that need the same window
// of the same plane share a pass.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/plan/plan.h"

namespace gpufilter {

class Planner {
 public:
  /// The source that the caller knows by that number.
  PlaneId source(int band, const Encoding& encoding);

  /// `others` are those that the filter's Inputs call for: the second input if it has one, all
  /// the bands with `input` among them, or the named ones in rising order. Throws Error if the
  /// filter doesn't suit them.
  PlaneId apply(const Filter& filter, PlaneId input, std::span<const PlaneId> others = {});

  /// The same values in another encoding, which has the same scale.
  PlaneId convert(PlaneId input, const Encoding& encoding);

  /// What one formula asks of a pass. Only the fields that `prepare` doesn't set matter.
  PlaneId add(Pass pass, PlaneId input, PlaneId centre, const Step::Output& output,
              const Encoding& encoding, const std::vector<PlaneId>& beside = {});

  [[nodiscard]] const Encoding& encoding(PlaneId plane) const { return planes_[plane].encoding; }

  /// The time and memory that planning has taken so far, in units of a plain step's.
  [[nodiscard]] size_t effort() const { return effort_; }

  /// Every plane that has been asked for must serve one of the results.
  [[nodiscard]] Plan finish(Size raster, std::vector<PlaneId> results) &&;

 private:
  int add_step(Pass pass, PlaneId input, PlaneId centre);
  PlaneId add_output(int step, Step::Output output, const Encoding& encoding);

  std::vector<Plane> planes_;
  std::vector<Step> steps_;
  std::vector<std::shared_ptr<Pass>> passes_;  ///< the steps', while they may still change
  std::map<int, PlaneId> sources_;             ///< by band
  std::multimap<PlaneId, int> steps_by_input_;
  size_t effort_ = 0;
};

}  // namespace gpufilter
