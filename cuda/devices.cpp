// What the driver tells of the GPUs, without a context on any.
#include <cuda_runtime_api.h>

#include <format>
#include <map>
#include <mutex>

#include "core/system/error.h"
#include "core/system/process.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "cuda/runtime.h"

namespace gpufilter::cuda {
namespace {

struct KnownCards {
  std::mutex mutex;
  std::map<int, Card> cards;
};

int count_devices() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "starting");
  if (count == 0) check(cudaErrorNoDevice, "starting");
  return count;
}

Card read_card(int index) {
  if (const int count = count_devices(); index < 0 || index >= count) {
    throw DeviceError(std::format(
        "there is no GPU cuda:{}; set GPUFILTER_DEVICE to {}", index,
        count == 1 ? "cuda:0, the only one" : std::format("one of cuda:0 to cuda:{}", count - 1)));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "starting");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index), "starting");
    return value;
  };
  // Volta, Turing and the A100 have half the float units of other multiprocessors.
  const bool narrow = properties.major == 7 || (properties.major == 8 && properties.minor == 0);
  const double clock = 1e3 * attribute(cudaDevAttrClockRate);
  return {
      .name = properties.name,
      .multiprocessors = properties.multiProcessorCount,
      .instructions_per_second = (narrow ? 64 : 128) * properties.multiProcessorCount * clock,
      .double_cost = static_cast<double>(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)),
      .bus_bytes_per_second = link_speed(std::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0",
                                                     properties.pciDomainID, properties.pciBusID,
                                                     properties.pciDeviceID))};
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  const RuntimeUse use;
  std::vector<DeviceInfo> devices;
  for (int index = 0, count = count_devices(); index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "starting");
    devices.push_back(
        {index, properties.name, properties.major, properties.minor, properties.totalGlobalMem});
  }
  return devices;
}

Card find_card(int index) {
  const RuntimeUse use;
  KnownCards& known = process_wide<KnownCards>().get();
  const std::scoped_lock lock(known.mutex);
  if (!known.cards.contains(index)) known.cards.emplace(index, read_card(index));
  return known.cards.at(index);
}

}  // namespace gpufilter::cuda
