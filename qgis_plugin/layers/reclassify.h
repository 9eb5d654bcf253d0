// A stand-in for GDAL's reclassify pixel function, for the files that earlier releases wrote.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace gpufilter::qgis {

/// Those files hold a layer's NoData values as `[LOW,HIGH]=NO_DATA;…;default=PASS_THROUGH`. On a
/// GDAL that has no such function, this adds one that takes that mapping and refuses any other.
void supply_reclassify();

}  // namespace gpufilter::qgis
