// The CUDA back end's answers in a build without CUDA.
#include "core/system/error.h"
#include "cuda/cuda_backend.h"

namespace gpufilter::cuda {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError(
      "this build of gpufilter has no CUDA support; install a build that has, or set "
      "GPUFILTER_DEVICE=cpu");
}

}  // namespace

std::vector<DeviceInfo> list_devices() { refuse(); }

Card find_card(int /*index*/) { refuse(); }

std::shared_ptr<Backend> open_backend(int /*index*/, MemoryLimit /*limit*/) { refuse(); }

void prefer_quick_start() {}

bool started() { return false; }

}  // namespace gpufilter::cuda
