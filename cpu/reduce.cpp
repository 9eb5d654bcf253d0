// Extremes, sums and moments, a row at a time. The widest moments take the GPU's kernels.
#include "core/math/reduce.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "cpu/block.h"
#include "cpu/fold.h"
#include "cpu/kernels.h"
#include "cpu/load.h"
#include "cpu/machine.h"
#include "cpu/slider.h"
#include "cpu/store.h"

namespace gpufilter::cpu {
namespace {

/// Blocks grow with the window so that the halo stays a fraction of the work, until memory forbids.
Blocks blocks_for(const Job& job, const Worker& worker) {
  const Window& window = job.pass->window();
  return {job,
          {std::clamp(4 * window.width, 512, 2048), std::clamp(4 * window.height, 32, 1024)},
          worker};
}

void survey(const Job& job, const Worker& worker) {
  const bool propagates = job.pass->filter.nodata == NodataPolicy::propagate;
  const Marks findings{kUsable, propagates ? kPropagates : kNoValidCell, kNoValidCell};
  const Blocks blocks = blocks_for(job, worker);
  Slider<uint8_t> slider(job, blocks.largest(), worker);
  blocks.for_each([&](const Block& block) {
    const auto& found = slider.slide(block.touched, [&](Span span, uint8_t* out) {
      load_marks(block.source, span, findings, out);
    });
    for (int row = 0; row < block.rect.height; ++row) {
      const Span span = row_of(block.rect, row);
      block.patched_row<uint8_t>(row, kUsable, found, &job.sink.survey(span.x, span.y));
    }
  });
}

/// The least key is the complement of the largest complement.
template <class Key>
void extremes(const Job& job, const Worker& worker) {
  constexpr Key kComplement = std::numeric_limits<Key>::max();
  const Kind kind = job.pass->filter.kind;
  const Key turn = kind == Kind::max || kind == Kind::tophat ? 0 : kComplement;
  const Blocks blocks = blocks_for(job, worker);
  Slider<Key> slider(job, blocks.largest(), worker);
  std::optional<Slider<Key>> top_of_range;
  if (kind == Kind::range) top_of_range.emplace(job, blocks.largest(), worker);
  Key* const centres = worker.row<Key>(blocks.largest().width);

  blocks.for_each([&](const Block& block) {
    const auto slide = [&](Slider<Key>& with, Key turned) {
      return with.slide(block.rect,
                        [&](Span span, Key* out) { load_keys(block.source, span, turned, out); });
    };
    const Plane<Key> found = slide(slider, turn);
    const Plane<Key> tops = top_of_range ? slide(*top_of_range, 0) : Plane<Key>{};
    for (int row = 0; row < block.rect.height; ++row) {
      const Span span = row_of(block.rect, row);
      Key* const keys = found.row(row);
      if (kind == Kind::min || kind == Kind::max) {
        store_keys(block.sink, span, turn, keys);
        continue;
      }
      for (int i = 0; i < span.count; ++i) keys[i] ^= turn;
      if (kind != Kind::range) load_keys<Key>(block.sink.centre, span, 0, centres);
      if (kind == Kind::blackhat) {
        store_differences(block.sink, span, keys, centres);
      } else {
        store_differences(block.sink, span, kind == Kind::range ? tops.row(row) : centres, keys);
      }
    }
  });
}

/// How many valid cells each window holds. It slides only where some may be missing.
class Counter {
 public:
  Counter(const Job& job, Size largest, const Worker& worker)
      : cells_(static_cast<int32_t>(job.pass->cells)),
        slider_(job, largest, worker),
        row_(worker.row<int32_t>(largest.width)) {}

  void count(const Block& block) {
    partial_ = slider_.slide(
        block.touched, [&](Span span, int32_t* out) { load_presence(block.source, span, out); });
  }

  [[nodiscard]] const int32_t* row(const Block& block, int row) const {
    block.patched_row(row, cells_, partial_, row_);
    return row_;
  }

 private:
  int32_t cells_;
  Slider<int32_t> slider_;
  Plane<int32_t> partial_;
  int32_t* row_;
};

template <class Sum>
void sums(const Job& job, const Worker& worker) {
  const Formula formula = Formula::of(job.pass->filter);
  const Blocks blocks = blocks_for(job, worker);
  Counter counter(job, blocks.largest(), worker);
  Slider<Sum> adder(job, blocks.largest(), worker);

  blocks.for_each([&](const Block& block) {
    counter.count(block);
    const auto& totals = adder.slide(
        block.rect, [&](Span span, Sum* out) { load_values(block.source, span, Sum{0}, out); });
    for (int row = 0; row < block.rect.height; ++row) {
      store_sums(block.sink, row_of(block.rect, row), formula, counter.row(block, row),
                 totals.row(row));
    }
  });
}

/// This many squares of 16-bit integers add up exactly in a double, with a bit to spare.
constexpr int64_t kMostExactSquares = 1 << 20;

void narrow_moments(const Job& job, const Worker& worker) {
  const Formula formula = Formula::of(job.pass->filter);
  const Blocks blocks = blocks_for(job, worker);
  Counter counter(job, blocks.largest(), worker);
  Slider<double> adder(job, blocks.largest(), worker);
  Slider<double> square_adder(job, blocks.largest(), worker);

  blocks.for_each([&](const Block& block) {
    counter.count(block);
    const auto load = [&](Span span, double* out) { load_values(block.source, span, 0.0, out); };
    const auto& sums = adder.slide(block.rect, load);
    const auto& squares = square_adder.slide(block.rect, [&](Span span, double* out) {
      load(span, out);
      for (int i = 0; i < span.count; ++i) out[i] *= out[i];
    });
    for (int row = 0; row < block.rect.height; ++row) {
      store_moments(block.sink, row_of(block.rect, row), formula, counter.row(block, row),
                    sums.row(row), squares.row(row));
    }
  });
}

/// For values that a double holds, but whose squares could cancel.
void pivoted_moments(const Job& job, const Worker& worker) {
  const Formula formula = Formula::of(job.pass->filter);
  const Blocks blocks = blocks_for(job, worker);
  Slider<Moments::State> slider(job, blocks.largest(), worker);
  double* const values = worker.row<double>(blocks.largest().width + job.pass->window().width);

  blocks.for_each([&](const Block& block) {
    const auto& states = slider.slide(block.rect, [&](Span span, Moments::State* out) {
      load_values(block.source, span, kMissing<double>, values);
      for (int i = 0; i < span.count; ++i) {
        out[i] = Moments::lift(values[i]);
      }
    });
    for (int row = 0; row < block.rect.height; ++row) {
      store_moments(block.sink, row_of(block.rect, row), formula, states.row(row));
    }
  });
}

/// A double must hold each value. Past this side the scratch allows only blocks that are mostly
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

void reduce(const Job& job, const Worker& worker) {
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
