// Measure::shares, for sources whose values can be numbered.
#include "cuda/frequency/shares.cuh"

#include "cuda/cells/pad_values.cuh"
#include "cuda/frequency/classes.cuh"
#include "cuda/frequency/slide_shares.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

/// Labels that are held in a plane, from `lowest` up. NaN and kNoBin are past the last.
template <class Cell>
struct PlaneLabels {
  const Cell* cells;
  const uint64_t* table;
  int lowest = 0;

  __device__ unsigned operator()(int offset) const {
    const Cell cell = __ldg(&Indexed(cells)[offset]);
    if constexpr (std::is_same_v<Cell, float>)
      return isnan(cell) ? ~0U : static_cast<int>(cell) - lowest;
    return cell;
  }
  [[nodiscard]] __device__ const uint64_t* entries(unsigned /*label*/) const { return table; }
};

struct Finish {
  ShareTable table;
  Matrix<uint64_t> totals;
  OneOutput output;

  __device__ void operator()(int x, int y) const { output.finish(table, totals(x, y), x, y); }
};

}  // namespace

bool slide_shares(const Launcher& launcher, const KernelJob& job, const ShareTable& table,
                  Arena& arena) {
  const Arena::Scope scratch(arena);
  const Pass& pass = *job.pass;
  const Codec& codec = pass.source_codec;
  const auto totals = arena.matrix<uint64_t>(job.rect.width, job.rect.height);
  const auto slide = [&]<class Cell>(const Matrix<Cell>& plane, int lowest, unsigned count) {
    slide_shares(launcher, pass, PlaneLabels<Cell>{plane.data, table.entries, lowest}, count,
                 place_outline(launcher, pass, plane.pitch, arena), totals);
  };
  // A measurement takes the scratch of each way that may serve.
  const Classes classes = find_classes(launcher, job, arena);
  if (classes.count > 0 || launcher.measuring()) slide(classes.bins, 0, std::max(classes.count, 1));
  if (classes.count == 0) {
    if (method_for(pass) != Method::histogram) return false;
    slide(pad_values<float>(launcher, job.source, job, arena), -static_cast<int>(codec.sign),
          codec.ones + 1);
  }
  launcher.each(totals.width, totals.height, Finish{table, totals, {job.outputs.front()}});
  return true;
}

}  // namespace gpufilter::cuda
