// Filters that visit each cell of each window.
//
// Vectors go along a row of windows, in floats where those serve. A window that they leave without
// a finite result goes through the plain kernel, in doubles. So which way a cell is computed
// depends on its window alone, and never on the tile.
#include "core/kernels/stencil.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "cpu/cells/apply_formulas.h"
#include "cpu/cells/load.h"
#include "cpu/cells/patch.h"
#include "cpu/cells/store.h"
#include "cpu/convolve/adaptive.h"
#include "cpu/convolve/weighted.h"
#include "cpu/kernels.h"
#include "cpu/reduce/machine.h"

namespace gpufilter::cpu {
namespace {

using stencil_steps::AdaptiveMean;
using stencil_steps::Alone;
using stencil_steps::EachWindow;
using stencil_steps::KernelSums;

/// Leaves the plain kernel's values to be loaded where they turn out to be needed.
struct LazyMachine : Machine {
  static void each(int /*width*/, int /*height*/, const stencil_steps::Prepare& /*prepare*/) {}
};

/// Loads them for rows that come strip by strip, each from the top down.
class PlainValues {
 public:
  PlainValues(const KernelJob& job, const Matrix<double>& values) : job_(job), values_(values) {}

  void load_around(Span span) {
    const Rect padded = job_.pass->padded({span.x, span.y, span.count, 1});
    if (span.x != left_) next_ = 0;
    left_ = span.x;
    for (int row = std::max(next_ - span.y, 0); row < padded.height; ++row) {
      load_values(job_.source, row_of(padded, row), kMissing<double>,
                  &values_(span.x, span.y + row));
    }
    next_ = span.y + static_cast<int>(padded.height);
  }

 private:
  const KernelJob& job_;
  Matrix<double> values_;
  int left_ = 0;
  int next_ = 0;  ///< the first row of `values_` below those loaded
};

/// The job is cut into strips, whose windows' rows stay in the cache and soon end.
Size strip_size(const KernelJob& job) {
  constexpr int64_t kCellsPerRow = 1 << 21;
  const int64_t width = std::clamp<int64_t>(kCellsPerRow / job.pass->cells, 128, 2048);
  return even_cut(job.rect.size(), {width, job.rect.height});
}

/// The job's outputs. Where a window without an origin has no result, they needn't test the centre.
template <class Real>
std::vector<Output> outputs_for(const KernelJob& job, const Taps<Real>& taps) {
  std::vector<Output> outputs = job.outputs;
  for (Output& output : outputs) {
    if (!taps.seeks_origin && job.own_centres) output.sink.centre.may_be_invalid = false;
  }
  return outputs;
}

/// The results' rows for the two rows of windows from `span` down, and the source's for the next
/// two.
std::array<Upcoming, 4> upcoming_after(const KernelJob& job, Span span) {
  const CellReader& source = job.source;
  const Sink& sink = job.sink();
  const auto in_source = [&](int y) -> Upcoming {
    const int row = std::min(y + job.pass->window.radius_y(), source.bottom - 1);
    return {source.cells + (row * source.pitch + span.x) * source.codec.bytes, source.codec.bytes};
  };
  const auto in_sink = [&](int y) -> Upcoming {
    const int row = std::clamp(y, 0, sink.height - 1);
    return {sink.cells + (row * sink.pitch + span.x) * sink.codec.bytes, sink.codec.bytes};
  };
  return {in_source(span.y + 2), in_source(span.y + 3), in_sink(span.y), in_sink(span.y + 1)};
}

/// Goes down each strip two rows at a time, from an even row of the raster. For each two it calls
/// `use(span, windows)`, whose upper or lower row may lie outside the job.
template <class Real, class Use>
void for_row_pairs(const KernelJob& job, const Worker& worker, const Use& use) {
  const Pass& pass = *job.pass;
  const Size size = strip_size(job);
  const auto ring = worker.matrix<Real>(size.width + pass.window.width, pass.window.height + 1);
  if (worker.arena.measuring()) return;
  // Whatever was left in the overhang may be subnormal, which some processors are very slow with.
  std::fill(ring.row(0), ring.row(ring.height), 0);
  std::vector<Real*> rows(ring.height);
  for (int row = 0; row < ring.height; ++row) rows[row] = ring.row(row);

  const auto top = -static_cast<int>(floor_mod<int64_t>(job.rect.y, 2));
  for_each_piece(whole(job.rect.size()), size, [&](const Rect& strip) {
    for (int y = top, loaded = top; y < strip.height; y += 2) {
      worker.check_stop();
      std::ranges::rotate(rows, rows.begin() + 2);
      for (; loaded < y + ring.height; ++loaded) {
        load_values(job.source, row_of(pass.padded(strip), loaded), kMissing<Real>,
                    rows[loaded - y]);
      }
      use(row_of(strip, y), WindowRows<Real>{rows.data()});
    }
  });
}

template <class Real, class Kernel>
void by_vectors(const Kernel& kernel, const KernelJob& job, const Worker& worker) {
  const auto results = worker.matrix<Real>(strip_size(job).width, 6);
  const Taps<Real> taps(*job.pass);
  std::optional<TapPairs<Real>> pairs;
  if (job.pass->measure == Measure::sums) pairs.emplace(taps);
  const std::vector<Output> outputs = outputs_for(job, taps);
  PlainValues plain(job, kernel.windows.values);

  const auto redo = [&](Span span, const Real* rises) {
    plain.load_around(span);
    for (int i = 0; i < span.count; ++i) {
      if (std::isfinite(rises[i])) continue;
      worker.check_stop();
      kernel.template compute<Alone>(span.x + i, span.y);
    }
  };

  for_row_pairs<Real>(job, worker, [&](Span upper, WindowRows<Real> both) {
    const std::array<Rises<Real>, 2> found{{{results.row(0), results.row(1), results.row(2)},
                                            {results.row(3), results.row(4), results.row(5)}}};
    const bool summed =
        pairs &&
        weighted_rises<Real>(taps, *pairs, {both, upper.count, found, upcoming_after(job, upper)});
    for (int i = 0; i < 2; ++i) {
      const Span span{upper.x, upper.y + i, upper.count};
      if (span.y < 0 || span.y >= job.rect.height) continue;
      bool served = summed;
      if (pairs) {
        for (const Output& output : outputs) store_weighted(output, span, taps, found[i]);
      } else {
        served = adaptive_rises(outputs.front().formula, job.source.codec.scaling, taps,
                                {both.rows + i}, span.count, found[i]);
        store_risen(outputs.front().sink, span, found[i]);
      }
      if (!served) redo(span, found[i].rises);
    }
  });
}

template <class Kernel>
void run_kernel(const Kernel& kernel, const KernelJob& job, const Worker& worker) {
  if (floats_serve(*job.pass)) return by_vectors<float>(kernel, job, worker);
  by_vectors<double>(kernel, job, worker);
}

/// These formulas allow for missing cells themselves.
template <class Type>
void run_kernel(const EachWindow<Type>& kernel, const KernelJob& job, const Worker& worker) {
  const Size size = strip_size(job);
  auto* const results = worker.row<double>(size.width);
  if (worker.arena.measuring()) return;
  PlainValues plain(job, kernel.windows.values);
  for_each_piece(whole(job.rect.size()), size, [&](const Rect& strip) {
    for (int row = 0; row < strip.height; ++row) {
      worker.check_stop();
      const Span span = row_of(strip, row);
      plain.load_around(span);
      for (int i = 0; i < span.count; ++i) results[i] = kernel.value(span.x + i, span.y);
      store_values(job.sink(), span, results);
    }
  });
}

}  // namespace

void stencil(const KernelJob& job, const Worker& worker) {
  const LazyMachine machine{{worker}};
  with_stencil(machine, job, worker.arena,
               [&](const auto& kernel) { run_kernel(kernel, job, worker); });
}

}  // namespace gpufilter::cpu
