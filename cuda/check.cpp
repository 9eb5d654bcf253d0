#include "cuda/check.h"

#include <format>
#include <string>

#include "core/system/error.h"

namespace gpufilter::cuda {
namespace {

std::string version_text(int version) {
  return std::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string explain(cudaError_t status, std::string_view doing) {
  switch (status) {
    case cudaErrorStubLibrary:
    case cudaErrorInsufficientDriver: {
      int driver = 0;
      if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        return "no NVIDIA driver is installed; install one";
      }
      return std::format(
          "the NVIDIA driver supports CUDA {}, and this build needs {}; update the driver",
          version_text(driver), version_text(CUDART_VERSION / 1000 * 1000));
    }
    case cudaErrorSystemDriverMismatch:
      return "the NVIDIA driver's library and kernel module differ in version; reboot to finish "
             "the driver's update";
    case cudaErrorNoDevice:
      return "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilationDisabled:
      return "this build has no code for the GPU's architecture; build with it in "
             "CMAKE_CUDA_ARCHITECTURES";
    case cudaErrorDevicesUnavailable:
      return "another process has the GPU to itself; wait for it to end";
    case cudaErrorMemoryAllocation:
      return std::format("the GPU ran out of memory while {}; close other programs that use it",
                         doing);
    default:
      return std::format("the GPU failed while {} ({}); restart the program to use it again", doing,
                         cudaGetErrorString(status));
  }
}

}  // namespace

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  // CUDA also keeps the status for the thread, where the next launch's check would find it.
  (void)cudaGetLastError();
  throw DeviceError(explain(status, doing) + ", or set GPUFILTER_DEVICE=cpu");
}

}  // namespace gpufilter::cuda
