// Runs a plan's steps, one after the other, on a back end's kernels.
#pragma once

#include <vector>

#include "core/kernels/outputs.h"
#include "core/plan/plan.h"
#include "core/raster/cell_reader.h"
#include "core/raster/sink.h"
#include "core/run/arena.h"
#include "core/run/tiles.h"

namespace gpufilter {

/// One pass over one rectangle.
struct KernelJob {
  const Pass* pass = nullptr;
  Rect rect;  ///< the results, in the raster's coordinates
  CellReader source;
  /// They differ only in formula and encoding. There are several only for the measures that a
  /// Planner shares.
  std::vector<Output> outputs;
  bool own_centres = true;           ///< whether the sinks' centres are cells of `source`
  std::vector<CellReader> beside{};  ///< the planes of Step::beside

  [[nodiscard]] const Sink& sink() const { return outputs.front().sink; }
  /// The source, and then those beside it.
  [[nodiscard]] const CellReader& plane(size_t index) const {
    return index == 0 ? source : beside.at(index - 1);
  }
};

/// A back end's kernels. They take scratch from the arena, and touch no cell while it is measuring.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  /// Runs the pass's Primitive.
  virtual void run(const KernelJob& job, Arena& arena) = 0;
  /// Fills the matrix that the job's sinks have for their `validity`.
  virtual void find_validity(const KernelJob& job, Arena& arena) = 0;

  /// Whether that many results may be one job. If not, the pass is cut into several. It must take a
  /// single result, and answer alike while the arena is measuring.
  [[nodiscard]] virtual bool takes(const Pass& /*pass*/, Size /*results*/) const { return true; }

  /// Called after each job of a pass that was cut.
  virtual void pause() {}
};

/// Fills the results from the sources, both in the kernels' memory. While the arena is measuring,
/// only the tiles' rectangles matter.
void execute(const Plan& plan, const Tiles& given, Kernels& kernels, Arena& arena);

}  // namespace gpufilter
