#include "cpu/cpu_backend.h"

#include <algorithm>
#include <array>
#include <new>
#include <string>

#include "core/run/execute.h"
#include "core/run/pieces.h"
#include "cpu/kernels.h"

namespace gpufilter::cpu {
namespace {

constexpr size_t kScratchBudget = size_t{32} << 20;

/// Work is cut until its scratch fits this. The largest windows get more, or their pieces would be
/// nearly all halo.
size_t budget_for(Size halo) {
  constexpr size_t kBytesPerCell = 96;
  return std::clamp(4 * halo.area() * kBytesPerCell, kScratchBudget, 3 * kScratchBudget);
}

HostBuffer allocate_aligned(size_t bytes) {
  constexpr std::align_val_t kAlignment{64};
  return {static_cast<std::byte*>(::operator new(bytes, kAlignment)),
          [](std::byte* memory) { ::operator delete(memory, kAlignment); }};
}

/// Each thread keeps its scratch from one run to the next, up to the budget. Allocating it for each
/// run fragments the heap, which can triple the process's memory.
HostBuffer scratch_of(size_t bytes) {
  if (bytes > kScratchBudget) return allocate_aligned(bytes + kOverhang);
  thread_local HostBuffer kept;
  thread_local size_t kept_bytes = 0;
  if (!kept || bytes > kept_bytes) {
    kept.reset();
    kept = allocate_aligned(bytes + kOverhang);
    kept_bytes = bytes;
  }
  return kept;
}

class CpuKernels final : public Kernels {
 public:
  explicit CpuKernels(const std::stop_token& stop) : stop_(stop) {}

  void run(const KernelJob& job, Arena& arena) override {
    const Worker worker{arena, stop_};
    switch (job.pass->primitive) {
      case Primitive::reduce:
        return reduce(job, worker);
      case Primitive::blur:
        return blur(job, worker);
      case Primitive::stencil:
        return stencil(job, worker);
      case Primitive::rank:
        return rank(job, worker);
      case Primitive::frequency:
        return frequency(job, worker);
      case Primitive::pairs:
        return pairs(job, worker);
      case Primitive::fit:
      case Primitive::rays:
      case Primitive::visit:
        return by_lanes(job, worker);
      case Primitive::program:
        return program(job, worker);
      case Primitive::convert:
        return convert(job, worker);
    }
  }

  void find_validity(const KernelJob& job, Arena& arena) override {
    cpu::find_validity(job, {arena, stop_});
  }

 private:
  const std::stop_token& stop_;
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] HostBuffer allocate(size_t bytes) override { return allocate_aligned(bytes); }

  void run(const Plan& plan, const Tiles& tiles, const std::stop_token& stop) override {
    const Size halo = plan.halo();
    CpuKernels kernels(stop);
    run_in_pieces(tiles.rect(), halo, [&](const Rect& piece) {
      const Tiles part = tiles.crop(plan, piece);
      Arena measure;
      execute(plan, part, kernels, measure);
      // Pieces much smaller than the halo would save little memory, and repeat much work.
      const bool small = piece.width <= std::max<int64_t>(halo.width / 4, 64) &&
                         piece.height <= std::max<int64_t>(halo.height / 4, 64);
      if (measure.peak() > budget_for(halo) && !small) return false;
      const HostBuffer scratch = scratch_of(measure.peak());
      Arena arena(scratch.get());
      execute(plan, part, kernels, arena);
      return true;
    });
  }

  [[nodiscard]] std::string describe(const Pass& pass) const override {
    if (pass.primitive != Primitive::rank) return std::string(name_of(pass.primitive));
    constexpr std::array kMethods{"network", "generated network", "sorted window", "sliding"};
    return std::string("rank by ") + kMethods.at(static_cast<size_t>(rank_method(pass)));
  }
};

}  // namespace

std::shared_ptr<Backend> open_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace gpufilter::cpu
