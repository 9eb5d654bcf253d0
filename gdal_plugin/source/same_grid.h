// Whether a second raster's cells lie on the first's.
#pragma once

class GDALDataset;

namespace gpufilter::plugin {

/// Throws Error, with the command that aligns `other`, unless they do. A geotransform or CRS that
/// only one of them has is taken to be the other's too.
void check_same_grid(GDALDataset& first, GDALDataset& other);

}  // namespace gpufilter::plugin
