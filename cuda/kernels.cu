// Sends a job to the kernels of its primitive.
#include "cuda/kernels.h"

namespace gpufilter::cuda {

void StreamKernels::run(const KernelJob& job, Arena& arena) {
  switch (job.pass->primitive) {
    case Primitive::reduce:
      return reduce(job, arena);
    case Primitive::blur:
      return blur(job, arena);
    case Primitive::stencil:
      return stencil(job, arena);
    case Primitive::rank:
      return rank(job, arena);
    case Primitive::frequency:
      return frequency(job, arena);
    case Primitive::pairs:
      return pairs(job, arena);
    case Primitive::fit:
      return fit(job, arena);
    case Primitive::rays:
      return rays(job, arena);
    case Primitive::visit:
      return visit(job, arena);
    case Primitive::program:
      return program(job, arena);
    case Primitive::convert:
      return convert(job, arena);
  }
}

}  // namespace gpufilter::cuda
