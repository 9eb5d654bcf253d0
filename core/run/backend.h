// What the block pipeline needs from a device.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>

#include "core/plan/plan.h"
#include "core/raster/tile.h"

namespace gpufilter {

/// Uninitialised host memory, aligned to 64 bytes. Its back end reuses it once it is released.
using HostBuffer = std::shared_ptr<std::byte>;

/// Any number of threads may call a back end at once; that is how its work overlaps.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// `cpu` or `cuda:N`.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Memory for tiles. Any host memory works in `run`, but this is the fastest.
  [[nodiscard]] virtual HostBuffer allocate(size_t bytes) = 0;

  /// For a plan of one part. Fills `result` on the calling thread, from a `source` that covers
  /// `plan.source_rect(result.rect)`. Tiles may have any size: the back end cuts them to suit its
  /// memory, and a cell's bits don't depend on the cut. A result's mask holds 0 and 255.
  /// Throws DeviceError, or Cancelled soon after `stop` is requested; `result` is then undefined.
  virtual void run(const Plan& plan, const ConstTile& source, const Tile& result,
                   const std::stop_token& stop) = 0;

  /// The most that the process has held on this device at one time.
  [[nodiscard]] virtual size_t peak_device_bytes() const { return 0; }

  /// The kernel that `run` would use, in words, for debug messages.
  [[nodiscard]] virtual std::string describe(const Pass& pass) const = 0;
};

}  // namespace gpufilter
