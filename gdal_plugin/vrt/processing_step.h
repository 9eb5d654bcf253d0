// The GPUFilter step of a VRTProcessedDataset.
#pragma once

class GDALDataset;
class GDALOpenInfo;

namespace gpufilter::plugin {

inline constexpr const char* kStepName = "GPUFilter";

void register_processing_step();

// GDAL doesn't tell a step which dataset it is in, and the step needs that to free its blocks. So
// our driver, which GDAL asks before its own, passes processed VRTs on and notes the result.

/// False also if the caller names drivers or gives open options, which are left to GDAL to check.
[[nodiscard]] bool may_be_processed_vrt(const GDALOpenInfo& info);

/// Returns just what GDAL's VRT driver does.
[[nodiscard]] GDALDataset* open_processed_vrt(GDALOpenInfo& info);

}  // namespace gpufilter::plugin
