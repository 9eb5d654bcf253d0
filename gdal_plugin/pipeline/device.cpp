#include "gdal_plugin/pipeline/device.h"

#include <cpl_conv.h>
#include <cpl_multiproc.h>
#include <cpl_string.h>

#include <algorithm>
#include <format>
#include <utility>

#include "core/system/error.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/source/input_files.h"
#include "gdal_plugin/source/source_handles.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

/// Starting CUDA and leaving it take at least this.
constexpr double kSecondsToStart = 0.4;
/// Once it has started, a job waits for one batch's round trip.
constexpr double kSecondsOfARoundTrip = 1e-3;

/// The sources are looked through only if GDAL is allowed to run Python at all.
bool runs_python(SourceHandles& source) {
  const bool allowed = CPLGetConfigOption("GDAL_VRT_ENABLE_PYTHON", nullptr) != nullptr ||
                       CPLGetConfigOption("GDAL_VRT_PYTHON_TRUSTED_MODULES", nullptr) != nullptr;
  return allowed && (InputFiles(*source.primary()).run_python() ||
                     std::ranges::any_of(source.others(),
                                         [](const auto& other) { return runs_python(*other); }));
}

std::string in_words(double seconds) {
  return seconds < 10 ? std::format("{:.2g} s", seconds) : std::format("{:.0f} s", seconds);
}

}  // namespace

Hardware& hardware() {
  static auto* const calls =
      new Hardware{CPLGetNumCPUs, cuda::find_card, cuda::open_backend, cuda::started};
  return *calls;
}

Device::Device(SourceHandles& source)
    : choice_(parse_device(CPLGetConfigOption("GPUFILTER_DEVICE", ""))),
      gpu_memory_(parse_gpu_memory(CPLGetConfigOption("GPUFILTER_GPU_MEMORY", ""))),
      threads_(parse_thread_count(CPLGetConfigOption("GDAL_NUM_THREADS", ""), CPLGetNumCPUs())) {
  // A reader in Python may hold the interpreter's lock while it waits for a worker that needs it,
  // and Python aborts a worker that calls it at exit.
  if (runs_python(source)) threads_ = 1;
}

std::shared_ptr<Backend> Device::backend() {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.backend;
}

bool Device::on_gpu() {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.gpu && state.backend == state.gpu;
}

void Device::choose(const Workload& job, const std::function<void()>& meanwhile) {
  using Mode = DeviceChoice::Mode;
  const Hardware& machine = hardware();
  const bool starts = !machine.started();
  const double delay = starts ? kSecondsToStart : kSecondsOfARoundTrip;
  // Within a task, each of the workers is making this choice for a handle of its own.
  const int cores = Task::inside() ? machine.cores() : std::min(threads_, machine.cores());
  const double on_cpu = std::max(job.cpu_seconds / cores, job.reader_seconds);

  std::shared_ptr<Backend> gpu;
  std::string reason = "GPUFILTER_DEVICE says so";
  bool wants_gpu = choice_.mode == Mode::cuda;
  if (choice_.mode == Mode::automatic) {
    wants_gpu = on_cpu > delay + job.reader_seconds;
    reason = std::format("the job would take about {} on {} CPU {}", in_words(on_cpu), cores,
                         cores == 1 ? "core" : "cores");
    if (!wants_gpu) reason += ", and no GPU would finish sooner";
  }
  try {
    if (wants_gpu && starts) meanwhile();
    if (wants_gpu && choice_.mode == Mode::automatic) {
      const cuda::Card card = machine.card(choice_.index);
      const double on_gpu = delay + std::max(job.gpu_seconds(card), job.reader_seconds);
      wants_gpu = on_gpu < on_cpu;
      reason += std::format(", and {} on the {}", in_words(on_gpu), card.name);
    }
    if (wants_gpu) gpu = machine.open(choice_.index, gpu_memory_);
    if (wants_gpu && starts) stop_workers_first_at_exit();
  } catch (const DeviceError& error) {
    if (choice_.mode == Mode::cuda) throw;
    reason = error.what();
  }

  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  if (state.backend) return;
  state.gpu = gpu;
  state.backend = gpu ? gpu : cpu::open_backend();
  state.reason = reason;
  CPLDebug(kDebug, "device %s: %s", state.backend->name().c_str(), reason.c_str());
}

void Device::run(const std::function<void(Backend&)>& work) {
  const std::shared_ptr<Backend> first = backend();
  try {
    work(*first);
    return;
  } catch (const DeviceError& error) {
    if (choice_.mode != DeviceChoice::Mode::automatic) throw;
    State& state = state_.get();
    const std::scoped_lock lock(state.mutex);
    if (state.backend == state.gpu) {
      state.backend = cpu::open_backend();
      state.reason = first->name() + " failed: " + error.what();
      state.warning = std::string(kMessagePrefix) + first->name() +
                      " failed, so the CPU takes over: " + error.what();
    }
  }
  work(*backend());
}

void Device::report_fallback() {
  State& state = state_.get();
  std::unique_lock lock(state.mutex);
  const std::string warning = std::exchange(state.warning, {});
  lock.unlock();
  if (!warning.empty()) warn(warning);
}

std::string Device::summary() {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  return state.backend ? state.backend->name() + ": " + state.reason : "none: ";
}

CPLStringList Device::report() {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  CPLStringList items;
  items.SetNameValue("DEVICE", state.backend ? state.backend->name().c_str() : "none");
  if (state.backend) items.SetNameValue("DEVICE_REASON", state.reason.c_str());
  items.SetNameValue("PIXELS_COMPUTED", std::to_string(pixels_computed_).c_str());
  items.SetNameValue("PEAK_GPU_BYTES",
                     std::to_string(state.gpu ? state.gpu->peak_device_bytes() : 0).c_str());
  return items;
}

thread_local DeviceWitness* DeviceWitness::current_ = nullptr;

DeviceWitness::DeviceWitness() : previous_(std::exchange(current_, this)) {}

DeviceWitness::~DeviceWitness() { current_ = previous_; }

void DeviceWitness::tell(Device& device) {
  if (current_ != nullptr) current_->seen_ = device.summary();
}

}  // namespace gpufilter::plugin
