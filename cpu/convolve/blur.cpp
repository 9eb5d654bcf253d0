// Gaussians and their kin. That of a rectangle goes down the columns, then along the rows.
#include "core/kernels/blur.h"

#include <algorithm>
#include <vector>

#include "cpu/cells/apply_formulas.h"
#include "cpu/cells/load.h"
#include "cpu/cells/patch.h"
#include "cpu/convolve/round_convolver.h"
#include "cpu/kernels.h"
#include "cpu/reduce/fold.h"

namespace gpufilter::cpu {
namespace {

template <class T>
class SeparableConvolver {
 public:
  using Real = T;

  [[nodiscard]] static Size wanted_size(const Window& window) {
    return {std::max(512, 4 * window.width), std::max(64, window.height / 4)};
  }

  SeparableConvolver(const Pass& pass, Size largest, const Worker& worker)
      : pass_(pass),
        worker_(worker),
        taps_x_(taps_of<Real>(pass.bell_x)),
        taps_y_(taps_of<Real>(pass.bell_y)) {
    const Rect padded = pass.padded({0, 0, largest.width, largest.height});
    strip_ = worker.matrix<Real>(strip_width(padded.size(), sizeof(Real)), padded.height);
    columns_ = worker.matrix<Real>(padded.width, largest.height);
    rows_.resize(std::max<size_t>(padded.height, taps_x_.size()));
  }

  /// Convolves down the columns that the results in `rect` need. `load(span, out)` gives the cells.
  template <class Load>
  void convolve(const Rect& rect, const Load& load) {
    const Rect padded = pass_.padded(rect);
    const int step = weighed_at_once<Real>();
    for (int row = 0; row < padded.height; ++row) rows_[row] = strip_.row(row);
    for_each_piece(padded, {strip_.width, padded.height}, [&](const Rect& strip) {
      for (int row = 0; row < strip.height; ++row) load(row_of(strip, row), strip_.row(row));
      // A few vectors' width at a time, so that the window's rows stay in the nearest cache.
      for (int x = 0; x < strip.width; x += step) {
        worker_.check_stop();
        for (int row = 0; row < rect.height; ++row) {
          weigh_rows<Real>({&rows_[row], taps_y_.size()}, taps_y_.data(), x, step,
                           columns_.row(row) + (strip.x - padded.x) + x);
        }
      }
    });
    for (size_t tap = 0; tap < taps_x_.size(); ++tap) rows_[tap] = columns_.data + tap;
  }

  /// One row of the results that `convolve` prepared.
  void row(int row, int count, Real* out) const {
    worker_.check_stop();
    weigh_rows<Real>({rows_.data(), taps_x_.size()}, taps_x_.data(), row * columns_.pitch, count,
                     out);
  }

  /// What a window of ones gives, to the bit.
  [[nodiscard]] Real full_weight() const {
    Real weight = 1;
    std::vector<Real> cells(kOverhang / sizeof(Real));
    std::vector<Real> out(cells.size());
    for (const std::vector<Real>* taps : {&taps_y_, &taps_x_}) {
      std::ranges::fill(cells, weight);
      weigh_rows<Real>(std::vector<const Real*>(taps->size(), cells.data()), taps->data(), 0, 1,
                       out.data());
      weight = out[0];
    }
    return weight;
  }

 private:
  const Pass& pass_;
  Worker worker_;
  std::vector<Real> taps_x_;
  std::vector<Real> taps_y_;
  Matrix<Real> strip_;
  Matrix<Real> columns_;
  std::vector<const Real*> rows_;
};

template <class Convolver>
void blur_by(const KernelJob& job, const Worker& worker) {
  using Real = typename Convolver::Real;
  const Pass& pass = *job.pass;
  const Patches patches(job, Convolver::wanted_size(pass.window), worker);
  const Size largest = patches.largest();
  Convolver convolver(pass, largest, worker);
  const auto partial_weights = worker.matrix<Real>(largest.width, largest.height);
  Real* const weights = worker.row<Real>(largest.width);
  Real* const sums = worker.row<Real>(largest.width);
  const Real full_weight = convolver.full_weight();

  patches.for_each([&](const Patch& patch) {
    const Rect& touched = patch.touched;
    if (!touched.empty()) {
      convolver.convolve(touched,
                         [&](Span span, Real* out) { load_presence(patch.source, span, out); });
      for (int row = 0; row < touched.height; ++row) {
        convolver.row(row, touched.width, partial_weights.row(row));
      }
    }
    convolver.convolve(
        patch.rect, [&](Span span, Real* out) { load_values(patch.source, span, Real{0}, out); });
    const std::vector<Output> outputs = patch.spared(job.outputs);
    for (int row = 0; row < patch.rect.height; ++row) {
      const Span span = row_of(patch.rect, row);
      convolver.row(row, span.count, sums);
      patch.merged_row(row, full_weight, partial_weights, weights);
      for (const Output& output : outputs) store_blurred(output, span, sums, weights);
    }
  });
}

}  // namespace

bool blurs_in_floats(const Pass& pass) { return pass.in_floats && !pass.source.scaled(); }

void blur(const KernelJob& job, const Worker& worker) {
  if (!job.pass->rectangular()) return blur_by<RoundConvolver>(job, worker);
  if (blurs_in_floats(*job.pass)) return blur_by<SeparableConvolver<float>>(job, worker);
  blur_by<SeparableConvolver<double>>(job, worker);
}

}  // namespace gpufilter::cpu
