// Primitive::fit on the GPU. The sums are in floats wherever those can be trusted.
#include "core/kernels/terrain/fit.h"
#include "cuda/kernels.h"
#include "cuda/lane_launcher.cuh"
#include "cuda/terrain/horn.cuh"

namespace gpufilter::cuda {
namespace {

template <int Degree>
__device__ __noinline__ Derivatives<float, Degree> solve_in_doubles(
    PowerSums<float, Degree, true> sums, double least) {
  return solve(sums, least);
}

/// Floats serve a window whose cells fix the surface well, or surely not at all. Any other has the
/// piece run again, with doubles too.
struct FloatSolver {
  int* unfinished;  ///< null if doubles have already stored the results

  template <int Degree>
  __device__ Derivatives<float, Degree> operator()(const PowerSums<float, Degree, true>& sums,
                                                   const Lanes<1>& lanes, const Sink& sink,
                                                   bool& stores) const {
    using Sums = PowerSums<float, Degree, true>;
    // Doubles solve a plane, so that level ground stays exactly level, and a lopsided quadratic.
    if constexpr (Degree == 2) {
      const auto found = solve(sums, 0.1F);
      if (size_of(found) < kSteepest<float>) return found;
    }
    if (sink.policy_decides(lanes.x, lanes.y)) return {};

    // The sums of offsets are exact below this, with room for the terms that cancel in them.
    constexpr float kExact = 0x1p20F;
    const float across = sums.words[Sums::kCells + Powers{2 * Degree, 0}.place()];
    const float down = sums.words[Sums::kCells + Powers{0, 2 * Degree}.place()];
    const bool exact = fmaxf(across, down) < kExact && isfinite(size_of(sums.words));
    const auto found = solve_in_doubles(sums, Degree == 1 || exact ? 1e-3 : 1e-2);
    if (size_of(found) < kSteepest<float>) return found;
    if (exact && isnan(solve_in_doubles(sums, kSingular<Degree>)[0])) return found;
    if (unfinished != nullptr) *unfinished = 1;
    stores = unfinished != nullptr;
    return found;
  }

 private:
  template <size_t Size>
  static __device__ float size_of(const std::array<float, Size>& all) {
    float size = 0;
#pragma unroll
    for (const float one : all) size += fabsf(one);
    return size;
  }
};

}  // namespace

void StreamKernels::fit(const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const LaneLauncher launcher(stream_, arena, 1);
  if (pass.in_floats && pass.is_horn()) return horn_in_floats(launcher, job, arena);
  if (!pass.in_floats || unfinished_ == nullptr) {
    const Arena::Scope scratch(arena);
    fit_steps::fit_in_doubles(launcher, job, arena);
  }
  // Floats have the last word where they can, so a window's bits don't depend on its neighbours'.
  if (pass.in_floats) fit_steps::fit<float>(launcher, FloatSolver{unfinished_}, job, arena);
}

}  // namespace gpufilter::cuda
