// Filters that visit each cell of each window.
//
// Vectors take every window as if it were whole. A missing cell is NaN and shows in the result, and
// that window then goes through the kernel that the GPU uses. So which way a cell is computed
// depends on its window alone, and never on the tile.
#include "core/kernels/stencil.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/cells/apply_formulas.h"
#include "cpu/cells/load.h"
#include "cpu/cells/store.h"
#include "cpu/convolve/adaptive.h"
#include "cpu/kernels.h"
#include "cpu/reduce/fold.h"
#include "cpu/reduce/machine.h"

namespace gpufilter::cpu {
namespace {

using stencil_steps::AdaptiveMean;
using stencil_steps::Alone;
using stencil_steps::EachWindow;
using stencil_steps::KernelSums;

/// Results are made this many at a time, so that the window's rows stay in the nearest cache.
constexpr int kSpanCells = 128;

Taps taps_of(const Pass& pass, const Matrix<double>& values) {
  const Window& window = pass.window;
  Taps taps{.centre = &values(window.radius_x(), window.radius_y())};
  for (const Run& run : pass.runs) {
    for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
      const int column = run.dx + window.radius_x();
      const int row = dy + window.radius_y();
      taps.cells.push_back(&values(column, row));
      taps.weights.push_back(pass.bell_x.empty() ? window.weight(run.dx, dy)
                                                 : pass.bell_x[column] * pass.bell_y[row]);
      taps.distances.push_back(std::sqrt(run.dx * run.dx + dy * dy));
      taps.total_weight += taps.weights.back();
    }
  }
  return taps;
}

// Each of these stores a span as if its windows were whole, and leaves in `trace` a number for
// each that is finite if it was. `skip` is where the span starts in the taps' rows.

template <class Outputs>
void store_whole(const KernelSums<Outputs>& /*kernel*/, const KernelJob& job, const Taps& taps,
                 Span span, int skip, double* trace) {
  weigh_rows<double>(taps.cells, taps.weights.data(), skip, span.count, trace);
  for (const Output& output : job.outputs) store_weighted(output, span, taps.total_weight, trace);
}

template <class Type>
void store_whole(const EachWindow<Type>& kernel, const KernelJob& job, const Taps& /*taps*/,
                 Span span, int /*skip*/, double* trace) {
  for (int i = 0; i < span.count; ++i) trace[i] = kernel.value(span.x + i, span.y);
  store_values(job.sink(), span, trace);
}

template <class Type>
void store_whole(const AdaptiveMean<Type>& /*kernel*/, const KernelJob& job, const Taps& taps,
                 Span span, int skip, double* trace) {
  adaptive_means(job.outputs.front().formula, job.source.codec.scaling, taps, skip, span.count,
                 trace);
  store_values(job.sink(), span, trace);
}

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
  auto* const trace = worker.row<double>(kSpanCells);
  const RowMachine machine{{worker}};
  with_stencil(machine, job, worker.arena, [&](const auto& kernel) {
    if (worker.arena.measuring()) return;
    const Matrix<double>& values = kernel.windows.values;
    const Taps taps = taps_of(*job.pass, values);
    for_each_piece(whole(job.rect.size()), {kSpanCells, 1}, [&](const Rect& cells) {
      worker.check_stop();
      const Span span = row_of(cells, 0);
      store_whole(kernel, job, taps, span, span.y * values.pitch + span.x, trace);
      for (int i = 0; i < span.count; ++i) {
        if (std::isfinite(trace[i])) continue;
        worker.check_stop();
        kernel.template compute<Alone>(span.x + i, span.y);
      }
    });
  });
}

}  // namespace gpufilter::cpu
