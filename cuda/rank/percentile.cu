#include "cuda/rank/percentile.cuh"

namespace gpufilter::cuda {
namespace {

struct SumRanks {
  double q;
  int* sums;

  __device__ void operator()(int last_rank, int /*row*/) const {
    const Quantile at = Quantile::of(q, last_rank + 1);
    sums[last_rank] = at.rank + min(at.rank + (at.percent > 0 ? 1 : 0), last_rank);
  }
};

}  // namespace

Percentile::Percentile(const Launcher& launcher, const Pass& pass, const Sink& sink, Arena& arena)
    : q_(pass.q),
      halfway_(pass.q == 50 && sink.keeps_bits && sink.codec.bytes <= 4 &&
               sink.codec.type != DataType::float16) {
  if (q_ == 50) return;
  int* sums = arena.take<int>(pass.cells);
  launcher.each(static_cast<int>(pass.cells), 1, SumRanks{q_, sums});
  sums_ = sums;
}

}  // namespace gpufilter::cuda
