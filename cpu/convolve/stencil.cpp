// Filters that visit each cell of each window.
//
// Vectors take every window as if it were whole. A missing cell is NaN and shows in the result, and
// that window then goes through the kernel that the GPU uses. So which way a cell is computed
// depends on its window alone, and never on the tile.
#include "core/kernels/stencil.h"

#include <cmath>
#include <vector>

#include "cpu/cells/load.h"
#include "cpu/cells/store.h"
#include "cpu/convolve/adaptive.h"
#include "cpu/kernels.h"
#include "cpu/reduce/fold.h"
#include "cpu/reduce/machine.h"

namespace gpufilter::cpu {
namespace {

using stencil_steps::Stencil;

/// Results are made this many at a time, so that the window's rows stay in the nearest cache.
constexpr int kBatch = 128;

class WholeWindows {
 public:
  WholeWindows(const Pass& pass, const Stencil& stencil)
      : stencil_(stencil), bell_(!pass.bell_x.empty()) {
    const Window& window = pass.window();
    for (const Run& run : pass.runs) {
      for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
        const int column = run.dx + window.radius_x();
        const int row = dy + window.radius_y();
        cells_.push_back(&stencil.values(column, row));
        if (stencil.kind == Kind::frost) {
          factors_.push_back(std::hypot(run.dx, dy));
        } else {
          factors_.push_back(bell_ ? pass.bell_x[column] * pass.bell_y[row]
                                   : window.weight(run.dx, dy));
        }
        total_ += factors_.back();
      }
    }
  }

  /// Unscaled results. One that is not finite may be wrong. `out` needs kOverhang.
  void compute(Span span, double* out) const {
    const Stencil& stencil = stencil_;
    const Codec& codec = stencil.sink.centre.codec;
    const int skip = span.y * stencil.values.pitch + span.x;
    const double* centres = &stencil.values(stencil.radius_x(), stencil.radius_y()) + skip;
    if (stencil.kind == Kind::sobel) {
      for (int i = 0; i < span.count; ++i) out[i] = stencil.sobel(span.x + i, span.y, centres[i]);
    } else if (stencil.kind == Kind::bilateral || stencil.kind == Kind::frost) {
      const Taps taps{cells_, factors_.data(), skip, span.count};
      if (stencil.kind == Kind::frost) {
        frost_means(taps, codec, stencil.parameters.damping, out);
      } else {
        bilateral_means(taps, centres, codec.scale / stencil.parameters.sigma_value, out);
      }
      for (int i = 0; i < span.count; ++i) out[i] = codec.unscale(out[i]);
    } else {
      weigh_rows<double>(cells_, factors_.data(), skip, span.count, out);
      const BlurFinish blur{stencil.kind, stencil.parameters.amount};
      for (int i = 0; i < span.count; ++i) {
        out[i] = bell_ ? blur.value(out[i], total_, centres[i], codec)
                       : stencil.linear({out[i], total_, true});
      }
    }
  }

 private:
  const Stencil& stencil_;
  bool bell_;
  std::vector<const double*> cells_;  ///< of the first window
  std::vector<double> factors_;       ///< weights, or for `frost` distances
  double total_ = 0;
};

/// Pads the source a row at a time.
struct RowMachine : Machine {
  void each(int width, int height, const stencil_steps::Prepare& prepare) const {
    for (int y = 0; y < height && !worker.arena.measuring(); ++y) {
      load_values(prepare.source, {-prepare.radius_x, y - prepare.radius_y, width},
                  kMissing<double>, prepare.values.row(y));
    }
  }
};

}  // namespace

void stencil(const KernelJob& job, const Worker& worker) {
  auto* const results = worker.row<double>(kBatch);
  const RowMachine machine{{worker}};
  const Stencil stencil = prepare_stencil(machine, job, worker.arena);
  if (worker.arena.measuring()) return;

  const WholeWindows windows(*job.pass, stencil);
  for_each_piece({0, 0, job.rect.width, job.rect.height}, {kBatch, 1}, [&](const Rect& batch) {
    worker.check_stop();
    const Span span = row_of(batch, 0);
    windows.compute(span, results);
    store_values(stencil.sink, span, results);
    for (int i = 0; i < span.count; ++i) {
      if (std::isfinite(results[i])) continue;
      worker.check_stop();
      stencil(span.x + i, span.y);
    }
  });
}

}  // namespace gpufilter::cpu
