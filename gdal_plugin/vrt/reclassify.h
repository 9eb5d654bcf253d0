// A stand-in for GDAL's reclassify pixel function, by which VRTs from QGIS hold a layer's NoData.
#pragma once

namespace gpufilter::plugin {

/// Their mapping is `[LOW,HIGH]=NO_DATA;…;default=PASS_THROUGH`. On a GDAL that has no such
/// function, this adds one that takes that mapping and refuses any other.
void supply_reclassify();

}  // namespace gpufilter::plugin
