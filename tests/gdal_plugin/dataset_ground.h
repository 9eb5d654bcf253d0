// A dataset's ground for the reference, read without the plugin's code.
#pragma once

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <array>

#include "core/raster/ground.h"

namespace gpufilter::test {

/// For heights that name no unit of their own.
[[nodiscard]] inline Ground dataset_ground(GDALDataset& dataset) {
  std::array<double, 6> transform{};
  if (GDALGetGeoTransform(&dataset, transform.data()) != CE_None) return {};
  const auto steps = [&](double unit) {
    return Steps{transform[1] * unit, transform[4] * unit, transform[2] * unit,
                 transform[5] * unit};
  };
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  if (crs == nullptr) return {.steps = steps(1)};
  if (!crs->IsGeographic()) {
    return {Ground::Kind::projected, steps(crs->GetLinearUnits()), crs->GetLinearUnits()};
  }
  return {.kind = Ground::Kind::geographic,
          .steps = steps(crs->GetAngularUnits()),
          .top = transform[3] * crs->GetAngularUnits(),
          .rows = dataset.GetRasterYSize(),
          .semi_major = crs->GetSemiMajor(),
          .eccentricity_squared = crs->GetSquaredEccentricity()};
}

}  // namespace gpufilter::test
