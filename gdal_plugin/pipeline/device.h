// A dataset's back end: chosen once from the settings and the job, and replaced if a GPU fails.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "core/run/backend.h"
#include "core/system/process.h"
#include "core/system/settings.h"
#include "cuda/card.h"
#include "gdal_plugin/pipeline/intensity_check.h"

class CPLStringList;

namespace gpufilter::plugin {

class SourceHandles;

/// The calls through which a Device learns of the machine, and gets a GPU.
struct Hardware {
  std::function<int()> cores;
  std::function<cuda::Card(int index)> card;
  std::function<std::shared_ptr<Backend>(int index, MemoryLimit)> open;
  std::function<bool()> started;
};

/// The real ones. Tests replace them to simulate other machines, and a GPU that fails.
[[nodiscard]] Hardware& hardware();

/// What a job is expected to cost.
struct Workload {
  double cpu_seconds = 0;  ///< on one thread
  std::function<double(const cuda::Card&)> gpu_seconds;
  /// What the reading thread spends on the results. No device finishes sooner.
  double reader_seconds = 0;
};

class Device {
 public:
  /// From GDAL's configuration options, for a dataset on that source. Throws Error for a bad one.
  explicit Device(SourceHandles& source);

  [[nodiscard]] int threads() const { return threads_; }

  [[nodiscard]] bool chosen() { return backend() != nullptr; }
  [[nodiscard]] bool on_gpu();

  /// Calls `meanwhile` if it is about to wait for CUDA to start. Throws DeviceError if a GPU was
  /// demanded and can't serve.
  void choose(const Workload& job, const std::function<void()>& meanwhile);

  /// Calls `work` with the back end and, under `auto`, again with the CPU's if the GPU fails.
  void run(const std::function<void(Backend&)>& work);

  /// Warns on this thread, once, if the GPU has failed.
  void report_fallback();

  /// It is here because a dataset's stages and overviews share their Device.
  [[nodiscard]] IntensityCheck& intensity_check() { return intensity_check_; }

  void count_computed(int64_t pixels) { pixels_computed_ += pixels; }

  /// Its name, and why it was chosen.
  [[nodiscard]] std::string summary();

  /// The items of the GPUFILTER metadata domain.
  [[nodiscard]] CPLStringList report();

 private:
  struct State {
    std::mutex mutex;
    std::shared_ptr<Backend> backend;
    std::shared_ptr<Backend> gpu;  ///< kept after it fails, to report its peak memory
    std::string reason;            ///< why `backend` was chosen
    std::string warning;
  };

  std::shared_ptr<Backend> backend();

  DeviceChoice choice_;
  MemoryLimit gpu_memory_;
  int threads_;
  std::atomic<int64_t> pixels_computed_ = 0;
  IntensityCheck intensity_check_;
  PerProcess<State> state_;
};

/// While it lives, it learns which device serves the reads on this thread, whoever opened the
/// datasets.
class DeviceWitness {
 public:
  DeviceWitness();
  DeviceWitness(const DeviceWitness&) = delete;
  DeviceWitness& operator=(const DeviceWitness&) = delete;
  ~DeviceWitness();

  static void tell(Device& device);

  /// The last device, and why it was chosen. Empty if there was no read.
  [[nodiscard]] const std::string& seen() const { return seen_; }

 private:
  static thread_local DeviceWitness* current_;

  DeviceWitness* previous_;
  std::string seen_;
};

}  // namespace gpufilter::plugin
