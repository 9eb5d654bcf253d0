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

/// For filters that look along rays. The radius goes to 500.
inline constexpr WindowRule kRayWindow{
    .max_side = 1001, .options = WindowOptions::radius_only, .default_extent = "10"};

}  // namespace gpufilter::filters
