// Extremes, sums and moments, a row at a time. The widest moments take the GPU's kernels.
#include "core/kernels/reduce.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "cpu/cells/load.h"
#include "cpu/cells/patch.h"
#include "cpu/cells/store.h"
#include "cpu/kernels.h"
#include "cpu/reduce/fold.h"
#include "cpu/reduce/machine.h"
#include "cpu/reduce/slider.h"

namespace gpufilter::cpu {
namespace {

/// Patches grow with the window so that the halo stays a fraction of the work, until memory
/// forbids.
Patches patches_for(const KernelJob& job, const Worker& worker) {
  const Window& window = job.pass->window();
  return {job,
          {std::clamp(4 * window.width, 512, 2048), std::clamp(4 * window.height, 32, 1024)},
          worker};
}

void survey(const KernelJob& job, const Worker& worker) {
  const bool propagates = job.pass->filter.nodata == NodataPolicy::propagate;
  const Marks findings{kUsable, propagates ? kPropagates : kNoValidCell, kNoValidCell};
  const Patches patches = patches_for(job, worker);
  Slider<uint8_t> slider(job, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    const auto& found = slider.slide(patch.touched, [&](Span span, uint8_t* out) {
      load_marks(patch.source, span, findings, out);
    });
    for (int row = 0; row < patch.rect.height; ++row) {
      const Span span = row_of(patch.rect, row);
      patch.merged_row<uint8_t>(row, kUsable, found, &job.sink.survey(span.x, span.y));
    }
  });
}

/// The least key is the complement of the largest complement.
template <class Key>
void extremes(const KernelJob& job, const Worker& worker) {
  constexpr Key kComplement = std::numeric_limits<Key>::max();
  const Kind kind = job.pass->filter.kind;
  const Key turn = kind == Kind::max || kind == Kind::tophat ? 0 : kComplement;
  const Patches patches = patches_for(job, worker);
  Slider<Key> slider(job, patches.largest(), worker);
  std::optional<Slider<Key>> top_of_range;
  if (kind == Kind::range) top_of_range.emplace(job, patches.largest(), worker);
  Key* const centres = worker.row<Key>(patches.largest().width);

  patches.for_each([&](const Patch& patch) {
    const auto slide = [&](Slider<Key>& with, Key turned) {
      return with.slide(patch.rect,
                        [&](Span span, Key* out) { load_keys(patch.source, span, turned, out); });
    };
    const Matrix<Key> found = slide(slider, turn);
    const Matrix<Key> tops = top_of_range ? slide(*top_of_range, 0) : Matrix<Key>{};
    for (int row = 0; row < patch.rect.height; ++row) {
      const Span span = row_of(patch.rect, row);
      Key* const keys = found.row(row);
      if (kind == Kind::min || kind == Kind::max) {
        store_keys(patch.sink, span, turn, keys);
        continue;
      }
      for (int i = 0; i < span.count; ++i) keys[i] ^= turn;
      if (kind != Kind::range) load_keys<Key>(patch.sink.centre, span, 0, centres);
      if (kind == Kind::blackhat) {
        store_differences(patch.sink, span, keys, centres);
      } else {
        store_differences(patch.sink, span, kind == Kind::range ? tops.row(row) : centres, keys);
      }
    }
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
  const Formula formula = Formula::of(job.pass->filter);
  const Patches patches = patches_for(job, worker);
  Counter counter(job, patches.largest(), worker);
  Slider<Sum> adder(job, patches.largest(), worker);

  patches.for_each([&](const Patch& patch) {
    counter.count(patch);
    const auto& totals = adder.slide(
        patch.rect, [&](Span span, Sum* out) { load_values(patch.source, span, Sum{0}, out); });
    for (int row = 0; row < patch.rect.height; ++row) {
      store_sums(patch.sink, row_of(patch.rect, row), formula, counter.row(patch, row),
                 totals.row(row));
    }
  });
}

/// This many squares of 16-bit integers add up exactly in a double, with a bit to spare.
constexpr int64_t kMostExactSquares = 1 << 20;

void narrow_moments(const KernelJob& job, const Worker& worker) {
  const Formula formula = Formula::of(job.pass->filter);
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
    for (int row = 0; row < patch.rect.height; ++row) {
      store_moments(patch.sink, row_of(patch.rect, row), formula, counter.row(patch, row),
                    sums.row(row), squares.row(row));
    }
  });
}

/// For values that a double holds, but whose squares could cancel.
void pivoted_moments(const KernelJob& job, const Worker& worker) {
  const Formula formula = Formula::of(job.pass->filter);
  const Patches patches = patches_for(job, worker);
  Slider<Moments::State> slider(job, patches.largest(), worker);
  double* const values = worker.row<double>(patches.largest().width + job.pass->window().width);

  patches.for_each([&](const Patch& patch) {
    const auto& states = slider.slide(patch.rect, [&](Span span, Moments::State* out) {
      load_values(patch.source, span, kMissing<double>, values);
      for (int i = 0; i < span.count; ++i) {
        out[i] = Moments::lift(values[i]);
      }
    });
    for (int row = 0; row < patch.rect.height; ++row) {
      store_moments(patch.sink, row_of(patch.rect, row), formula, states.row(row));
    }
  });
}

/// A double must hold each value. Past this side the scratch allows only patches that are mostly
/// halo.
bool slides_moments(const Pass& pass) {
  constexpr int kLongestSide = 511;
  return (pass.source_codec.floating || pass.source_codec.bytes < 8) &&
         std::max(pass.window().width, pass.window().height) <= kLongestSide;
}

bool sums_fit_int32(const Pass& pass) {
  return pass.source_codec.narrow() &&
         pass.cells * pass.source_codec.ones <= std::numeric_limits<int32_t>::max();
}

}  // namespace

void reduce(const KernelJob& job, const Worker& worker) {
  if (job.survey) return survey(job, worker);
  switch (job.pass->filter.kind) {
    case Kind::min:
    case Kind::max:
    case Kind::range:
    case Kind::tophat:
    case Kind::blackhat:
      return with_storage(job.source.codec.type,
                          [&](auto key) { extremes<decltype(key)>(job, worker); });
    case Kind::count:
    case Kind::sum:
    case Kind::mean:
    case Kind::tpi:
      return sums_fit_int32(*job.pass) ? sums<int32_t>(job, worker) : sums<double>(job, worker);
    default:
      if (job.source.codec.narrow() && job.pass->cells <= kMostExactSquares)
        return narrow_moments(job, worker);
      if (slides_moments(*job.pass)) return pivoted_moments(job, worker);
      const Machine machine{worker};
      with_pivoted_moments(job, [&](const auto& reduction) {
        reduce_steps::apply(machine, reduction, job, worker.arena);
      });
  }
}

}  // namespace gpufilter::cpu
