// Runs plans on a device with memory of its own, in pieces that keep within a memory limit and are
// too short to freeze a display.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>

#include "core/plan/pass.h"
#include "core/plan/plan.h"
#include "core/run/memory_pool.h"
#include "core/run/tiles.h"

namespace gpufilter {

/// How a piece's passes are to be cut, where its halo is so large that cutting the piece can't
/// help.
struct Pacing {
  std::function<bool(const Pass&, Size results)> takes;  ///< as Kernels::takes
  std::stop_token stop;                                  ///< looked at between the cuts
};

/// Thread-safe. All but `release` may throw DeviceError.
class Accelerator {
 public:
  Accelerator() = default;
  Accelerator(const Accelerator&) = delete;
  Accelerator& operator=(const Accelerator&) = delete;
  virtual ~Accelerator() = default;

  /// Null if the device hasn't that much to spare.
  [[nodiscard]] virtual std::byte* allocate(size_t bytes) = 0;
  virtual void release(std::byte* memory) noexcept = 0;

  /// The memory that `run` needs for the results in `rect`.
  [[nodiscard]] virtual size_t bytes_for(const Plan& plan, const Rect& rect,
                                         const Pacing& pacing) const = 0;

  /// How long the pass would take at the device's peak speed.
  [[nodiscard]] virtual double nominal_seconds(const Pass& pass, Size results) const = 0;

  /// A piece of fewer results than this leaves the device idle, and ends no sooner.
  [[nodiscard]] virtual int64_t least_parallel_results(const Pass& pass) const = 0;

  /// For tiles in host memory. Returns the time that its kernels took.
  virtual double run(const Plan& plan, const Tiles& tiles, std::byte* memory,
                     const Pacing& pacing) = 0;
};

/// One for each device, shared by all its users. Thread-safe.
class Offload {
 public:
  /// A piece aims for this. It is a fifth of what a display can bear, since estimates err.
  static constexpr double kPieceSeconds = 0.02;

  Offload(std::shared_ptr<Accelerator> accelerator, std::chrono::milliseconds idle_time);

  /// As Backend::run, with the process holding at most `limit` bytes on the device.
  void run(const Plan& plan, const Tiles& tiles, size_t limit, const std::stop_token& stop);

  [[nodiscard]] const MemoryPool& memory() const { return *memory_; }

 private:
  struct Estimate {
    double nominal_seconds = 0;
    const Pass* longest = nullptr;
  };

  [[nodiscard]] Estimate estimate(const Plan& plan, const Rect& rect) const;
  [[nodiscard]] Pacing pacing(const std::stop_token& stop) const;
  [[nodiscard]] std::atomic<double>& slowness(Primitive primitive);
  void learn(const Estimate& estimate, double seconds);

  std::shared_ptr<Accelerator> accelerator_;
  std::shared_ptr<MemoryPool> memory_;
  /// Measured time over nominal time, for each primitive.
  std::array<std::atomic<double>, kPrimitives> slowness_;
};

}  // namespace gpufilter
