// Extremes, sums and moments, a row at a time. The widest moments, and the reductions of several
// planes, take the GPU's kernels.
#include "core/kernels/reduce.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/kernels/comoments.h"
#include "core/kernels/lines.h"
#include "cpu/cells/apply_formulas.h"
#include "cpu/cells/load.h"
#include "cpu/cells/patch.h"
#include "cpu/kernels.h"
#include "cpu/reduce/fold.h"
#include "cpu/reduce/machine.h"
#include "cpu/reduce/slider.h"

namespace gpufilter::cpu {
namespace {

/// Patches grow with the window so that the halo stays a fraction of the work, until memory
/// forbids.
Patches patches_for(const KernelJob& job, const Worker& worker) {
  const Window& window = job.pass->window;
  // A Slider takes other shapes in slices, so it needs no wide patch to spread their halo over.
  const bool narrow = !job.pass->rectangular() && window.width > 4 * kWidestSlice;
  const int width = narrow ? 2 * kWidestSlice : std::clamp(4 * window.width, 512, 2048);
  return {job, {width, std::clamp(4 * window.height, 32, 1024)}, worker};
}

/// Calls `store(output, span, row)` for each output and each row of the patch.
template <class Store>
void for_each_row(const KernelJob& job, const Patch& patch, const Store& store) {
  for (const Output& output : patch.spared(job.outputs)) {
    for (int row = 0; row < patch.rect.height; ++row) store(output, row_of(patch.rect, row), row);
  }
}

/// The least key is the complement of the largest complement.
template <class Key>
void extremes(const KernelJob& job, const Worker& worker) {
  constexpr Key kComplement = std::numeric_limits<Key>::max();
  const Measure measure = job.pass->measure;
  const Patches patches = patches_for(job, worker);
  std::optional<Slider<Key>> for_least;
  std::optional<Slider<Key>> for_greatest;
  if (measure != Measure::greatest) for_least.emplace(job, patches.largest(), worker);
  if (measure != Measure::least) for_greatest.emplace(job, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    const auto slide = [&](Slider<Key>& with, Key turn) {
      return with.slide(patch.rect,
                        [&](Span span, Key* out) { load_keys(patch.source, span, turn, out); });
    };
    const Matrix<Key> lows = for_least ? slide(*for_least, kComplement) : Matrix<Key>{};
    const Matrix<Key> highs = for_greatest ? slide(*for_greatest, 0) : lows;
    for_each_row(job, patch, [&](const Output& output, Span span, int row) {
      store_extremes<Key>(output, span, (for_least ? lows : highs).row(row), highs.row(row));
    });
  });
}

/// How many valid cells each window holds. It slides only where some may be missing.
class Counter {
 public:
  Counter(const KernelJob& job, Size largest, const Worker& worker)
      : cells_(static_cast<int32_t>(job.pass->cells)),
        slider_(job, largest, worker),
        row_(worker.row<int32_t>(largest.width)) {}

  void count(const Patch& patch) {
    partial_ = slider_.slide(
        patch.touched, [&](Span span, int32_t* out) { load_presence(patch.source, span, out); });
  }

  [[nodiscard]] const int32_t* row(const Patch& patch, int row) const {
    patch.merged_row(row, cells_, partial_, row_);
    return row_;
  }

 private:
  int32_t cells_;
  Slider<int32_t> slider_;
  Matrix<int32_t> partial_;
  int32_t* row_;
};

template <class Sum>
void sums(const KernelJob& job, const Worker& worker) {
  const Patches patches = patches_for(job, worker);
  Counter counter(job, patches.largest(), worker);
  Slider<Sum> adder(job, patches.largest(), worker);

  patches.for_each([&](const Patch& patch) {
    counter.count(patch);
    const auto& totals = adder.slide(
        patch.rect, [&](Span span, Sum* out) { load_values(patch.source, span, Sum{0}, out); });
    for_each_row(job, patch, [&](const Output& output, Span span, int row) {
      store_sums(output, span, counter.row(patch, row), totals.row(row));
    });
  });
}

void narrow_moments(const KernelJob& job, const Worker& worker) {
  const Patches patches = patches_for(job, worker);
  Counter counter(job, patches.largest(), worker);
  Slider<double> adder(job, patches.largest(), worker);
  Slider<double> square_adder(job, patches.largest(), worker);

  patches.for_each([&](const Patch& patch) {
    counter.count(patch);
    const auto load = [&](Span span, double* out) { load_values(patch.source, span, 0.0, out); };
    const auto& sums = adder.slide(patch.rect, load);
    const auto& squares = square_adder.slide(patch.rect, [&](Span span, double* out) {
      load(span, out);
      for (int i = 0; i < span.count; ++i) out[i] *= out[i];
    });
    for_each_row(job, patch, [&](const Output& output, Span span, int row) {
      store_moments(output, span, counter.row(patch, row), sums.row(row), squares.row(row));
    });
  });
}

/// For values that a double holds, but whose squares could cancel.
void pivoted_moments(const KernelJob& job, const Worker& worker) {
  const Patches patches = patches_for(job, worker);
  Slider<Pivoted::State> slider(job, patches.largest(), worker);
  double* const values = worker.row<double>(patches.largest().width + job.pass->window.width);

  patches.for_each([&](const Patch& patch) {
    const auto& states = slider.slide(patch.rect, [&](Span span, Pivoted::State* out) {
      load_values(patch.source, span, kMissing<double>, values);
      for (int i = 0; i < span.count; ++i) {
        out[i] = Pivoted::lift(values[i]);
      }
    });
    for_each_row(job, patch, [&](const Output& output, Span span, int row) {
      store_moments(output, span, states.row(row));
    });
  });
}

/// A double must hold each value. Past this side, a rectangle's scratch allows only patches that
/// are mostly halo.
bool slides_moments(const Pass& pass) {
  constexpr int kLongestSide = 511;
  return (pass.source_codec.floating || pass.source_codec.bytes < 8) &&
         (!pass.rectangular() || std::max(pass.window.width, pass.window.height) <= kLongestSide);
}

bool sums_fit_int32(const Pass& pass) {
  return pass.source_codec.narrow() &&
         pass.cells * pass.source_codec.ones <= std::numeric_limits<int32_t>::max();
}

}  // namespace

bool sums_squares_exactly(const Pass& pass) {
  // This many squares of 16-bit integers add up exactly in a double, with a bit to spare.
  constexpr int64_t kMostCells = 1 << 20;
  return pass.source_codec.narrow() && pass.cells <= kMostCells;
}

void find_validity(const KernelJob& job, const Worker& worker) {
  const bool propagates = job.pass->nodata == NodataPolicy::propagate;
  const Marks meanings{kUsable, propagates ? kPropagates : kNoValidCell, kNoValidCell};
  const Patches patches = patches_for(job, worker);
  Slider<uint8_t> slider(job, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    const auto& found = slider.slide(patch.touched, [&](Span span, uint8_t* out) {
      load_marks(patch.source, span, meanings, out);
    });
    for (int row = 0; row < patch.rect.height; ++row) {
      const Span span = row_of(patch.rect, row);
      patch.merged_row<uint8_t>(row, kUsable, found, &job.sink().validity(span.x, span.y));
    }
  });
}

void reduce(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  if (pass.measure == Measure::sums) {
    return sums_fit_int32(pass) ? sums<int32_t>(job, worker) : sums<double>(job, worker);
  }
  const Machine machine{worker};
  const auto apply = [&](const auto& reduction) {
    const Arena::Scope scratch(worker.arena);
    reduce_steps::apply(machine, reduction, job, worker.arena);
  };
  if (pass.measure == Measure::lines) return PivotedLines<double>::for_job(job, nullptr, apply);
  if (pass.measure == Measure::comoments) {
    return PivotedCoMoments<double>::for_job(job, nullptr, apply);
  }
  if (pass.measure != Measure::moments) {
    return with_storage(pass.source.type, [&](auto key) { extremes<decltype(key)>(job, worker); });
  }
  if (sums_squares_exactly(pass)) return narrow_moments(job, worker);
  if (slides_moments(pass)) return pivoted_moments(job, worker);
  with_pivoted_moments(pass, apply);
}

}  // namespace gpufilter::cpu
