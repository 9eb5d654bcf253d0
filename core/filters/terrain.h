// What the terrain filters share. They are in surface.h, horizons.h and repair.h.
#pragma once

#include "core/filters/declaration.h"

namespace gpufilter::filters {

inline constexpr Family kTerrain{
    "terrain", "Terrain", "The shape of a DEM, measured on the ground in any CRS and at any scale.",
    "\n[Terrain](terrain.md) has their definitions and units.\n"};

inline constexpr OwnOption kZFactor{
    .key = "z_factor",
    .label = "Z factor",
    .help =
        "Multiplies the heights, to exaggerate them. Feet and degrees need none, as the raster's "
        "own units are followed.",
    .min = -1e6,
    .max = 1e6,
    .default_value = "1",
    .example = "2",
    .numbers = Numbers::not_zero};

/// The radius goes to 500. The defaults are in cells, and without one for `inner` it isn't offered.
constexpr WindowRule window_of_rays(RayRule::Kind kind, std::string_view radius,
                                    std::string_view inner = {}) {
  return {.max_side = 1001,
          .options = WindowOptions::radius_only,
          .default_extent = radius,
          .default_inner = inner,
          .rays = kind};
}

}  // namespace gpufilter::filters
