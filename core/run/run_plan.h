// Runs any plan on a back end, which itself takes only those whose filters fuse.
#pragma once

#include <stop_token>

#include "core/run/backend.h"

namespace gpufilter {

struct OwnedTile {
  HostBuffer memory;
  Tile tile;
};

/// The bytes that a cell takes in a tile, with its mask.
[[nodiscard]] inline int64_t tile_bytes_per_cell(const Encoding& encoding) {
  return bytes_of(encoding.type) + (encoding.masked ? 1 : 0);
}

[[nodiscard]] OwnedTile allocate_tile(Backend& backend, const Encoding& encoding, const Rect& rect);

/// As Backend::run.
void run_plan(Backend& backend, const Plan& plan, const ConstTile& source, const Tile& result,
              const std::stop_token& stop);

}  // namespace gpufilter
