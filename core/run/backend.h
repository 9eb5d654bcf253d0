// What the block pipeline needs from a device.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "core/plan/plan.h"
#include "core/run/tiles.h"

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

  /// Fills the results on the calling thread. Tiles may have any size: the back end cuts them to
  /// suit its memory, and a cell's bits don't depend on the cut. A result's mask holds 0 and 255.
  /// Throws DeviceError, or Cancelled soon after `stop` is requested; results are then undefined.
  virtual void run(const Plan& plan, const Tiles& tiles, const std::stop_token& stop) = 0;

  /// The most that the process has held on this device at one time.
  [[nodiscard]] virtual size_t peak_device_bytes() const { return 0; }

  /// The kernel that `run` would use, in words, for debug messages.
  [[nodiscard]] virtual std::string describe(const Pass& pass) const = 0;
};

struct OwnedTile {
  HostBuffer memory;
  Tile tile;
};

/// The bytes that a cell takes in a tile, with its mask.
[[nodiscard]] inline int64_t tile_bytes_per_cell(const Encoding& encoding) {
  return bytes_of(encoding.type) + (encoding.masked ? 1 : 0);
}

[[nodiscard]] inline OwnedTile allocate_tile(Backend& backend, const Encoding& encoding,
                                             const Rect& rect) {
  HostBuffer memory = backend.allocate(rect.area() * tile_bytes_per_cell(encoding));
  std::byte* const after_cells = memory.get() + rect.area() * bytes_of(encoding.type);
  const Tile tile{rect, encoding.type, memory.get(),
                  encoding.masked ? reinterpret_cast<uint8_t*>(after_cells) : nullptr, rect.width};
  return {std::move(memory), tile};
}

}  // namespace gpufilter
