// Runs a plan's passes, one after the other, on a back end's kernels.
#pragma once

#include "core/plan/pass.h"
#include "core/plan/plan.h"
#include "core/raster/cell_reader.h"
#include "core/raster/sink.h"
#include "core/raster/tile.h"
#include "core/run/arena.h"

namespace gpufilter {

/// One pass over one rectangle.
struct KernelJob {
  const Pass* pass = nullptr;
  Rect rect;  ///< the results, in the raster's coordinates
  CellReader source;
  Sink sink;
  bool survey = false;  ///< for `reduce`: find each window's Finding instead of the pass's result
};

/// A back end's kernels. They take scratch from the arena, and touch no cell while it is measuring.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  virtual void reduce(const KernelJob& job, Arena& arena) = 0;
  virtual void blur(const KernelJob& job, Arena& arena) = 0;
  virtual void stencil(const KernelJob& job, Arena& arena) = 0;
  virtual void rank(const KernelJob& job, Arena& arena) = 0;
  virtual void frequency(const KernelJob& job, Arena& arena) = 0;

  /// Whether that many results may be one job. If not, the pass is cut into several. It must take a
  /// single result, and answer alike while the arena is measuring.
  [[nodiscard]] virtual bool takes(const Pass& /*pass*/, Size /*results*/) const { return true; }

  /// Called after each job of a pass that was cut.
  virtual void pause() {}
};

/// Fills `result` from `source`, both in the kernels' memory. While the arena is measuring, only
/// the tiles' rectangles matter.
void execute(const Plan& plan, const ConstTile& source, const Tile& result, Kernels& kernels,
             Arena& arena);

}  // namespace gpufilter
