// A chain of filters on one band, worked out into passes that a back end can run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"
#include "core/raster/geometry.h"

namespace gpufilter {

struct Pass;

/// Whether a back end can run a filter in one go with those before it. One that wraps needs their
/// results from the far side of the raster, which `run_plan` sees to.
[[nodiscard]] inline bool fuses(const Filter& next) { return next.edge != EdgePolicy::wrap; }

/// Immutable and cheap to copy. Building one is cheap enough for opening a dataset.
class Plan {
 public:
  /// `chain` is not empty, and runs first to last.
  Plan(std::span<const Filter> chain, const Encoding& source, Size raster);

  [[nodiscard]] const Encoding& source() const;
  [[nodiscard]] const Encoding& result() const;
  [[nodiscard]] Size raster() const { return raster_; }
  [[nodiscard]] const std::vector<Pass>& passes() const { return *passes_; }

  /// How far the whole chain reaches from a cell, on each side.
  [[nodiscard]] Size halo() const;

  /// The source cells that the results in `rect` depend on. They lie within the raster, but for
  /// `edge=wrap`: then x may run past either side, and stands for x modulo the raster's width.
  [[nodiscard]] Rect source_rect(const Rect& rect) const;

  /// The cells that each pass reads for the results in `rect`, and then `rect` itself.
  [[nodiscard]] std::vector<Rect> stages(const Rect& rect) const;

  /// The plan, cut before each filter that doesn't fuse.
  [[nodiscard]] std::vector<Plan> parts() const;

 private:
  Plan(Size raster, std::span<const Pass> passes);

  Size raster_;
  std::shared_ptr<const std::vector<Pass>> passes_;
};

}  // namespace gpufilter
