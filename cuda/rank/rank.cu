// Sends a percentile or a spread to its methods.
#include "cuda/kernels.h"
#include "cuda/method.h"
#include "cuda/rank/bit_planes.cuh"
#include "cuda/rank/network.cuh"
#include "cuda/rank/ranked_patches.cuh"

namespace gpufilter::cuda {
namespace {

struct NumberGranules {
  RankedPatches ranked;

  __device__ void operator()(int index, int patch) const {
    const Patches& patches = ranked.patches;
    const Place place = patches.places[patches.start(patch) + index];
    if (ranked.short_places != nullptr) {
      ranked.short_places[patches.start(patch) + index] = __byte_perm(place, 0, 0x20);
    }
    if (place == kNowhere) return;
    ranked.granules[patches.start(patch) + (place >> 16U) * patches.width + (place & 0xffffU)] =
        static_cast<Bin>(index / kGranule);
  }
};

void rank_by_sorted_patches(const Launcher& launcher, const KernelJob& job,
                            const Percentile& percentile, Arena& arena) {
  const Patches patches = sort_patches(launcher, job, arena);
  const int64_t cells = patches.start(patches.count);
  const bool small = std::max(patches.width, patches.height) < 256;
  const RankedPatches ranked{patches, arena.take<Bin>(cells),
                             small ? arena.take<ShortPlace>(cells) : nullptr,
                             place_outline(launcher, *job.pass, patches.width, arena), percentile};
  launcher.fill(ranked.granules, cells, kNoBin & 0xff);
  launcher.each(patches.cells(), patches.count, NumberGranules{ranked});
  if (job.pass->measure == Measure::spread) return rank_by_buckets(launcher, job, ranked);
  rank_by_buckets(launcher, job, ranked, rank_by_pivots(launcher, job, ranked, arena));
}

}  // namespace

void StreamKernels::rank(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const Method method = method_for(*job.pass);
  if (method == Method::sorted_window) return sorted_spread(job, arena);
  if (method == Method::median_network && job.sink().keeps_bits) {
    return median_by_padded_network(launcher, job, median_by_network(launcher, job, arena));
  }
  const Percentile percentile(launcher, *job.pass, job.sink(), arena);
  if (method != Method::sorted_patches) return rank_by_bit_planes(launcher, job, percentile);
  rank_by_sorted_patches(launcher, job, percentile, arena);
}

}  // namespace gpufilter::cuda
