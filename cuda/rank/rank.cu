// Sends a median or percentile to its methods.
#include "cuda/kernels.h"
#include "cuda/method.h"
#include "cuda/rank/rank.cuh"
#include "cuda/rank/ranked_patches.cuh"

namespace gpufilter::cuda {
namespace {

struct NumberGranules {
  RankedPatches ranked;

  __device__ void operator()(int index, int patch) const {
    const Patches& patches = ranked.patches;
    const Place place = patches.places[patches.start(patch) + index];
    if (place == kNowhere) return;
    ranked.granules[patches.start(patch) + (place >> 16U) * patches.width + (place & 0xffffU)] =
        static_cast<Bin>(index / kGranule);
  }
};

void rank_by_sorted_patches(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Patches patches = sort_patches(launcher, job, arena);
  const int64_t cells = patches.start(patches.count);
  const RankedPatches ranked{patches, arena.take<Bin>(cells),
                             place_outline(launcher, *job.pass, patches.width, arena)};
  launcher.fill(ranked.granules, cells, kNoBin & 0xff);
  launcher.each(patches.cells(), patches.count, NumberGranules{ranked});
  rank_by_buckets(launcher, job, ranked, rank_by_pivots(launcher, job, ranked, arena));
}

}  // namespace

void StreamKernels::rank(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  switch (method_for(*job.pass)) {
    case Method::median_network:
      return rank_by_bit_planes(launcher, job, median_by_network(launcher, job, arena));
    case Method::bit_planes:
      return rank_by_bit_planes(launcher, job);
    default:
      return rank_by_sorted_patches(launcher, job, arena);
  }
}

}  // namespace gpufilter::cuda
