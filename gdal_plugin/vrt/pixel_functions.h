// The VRT pixel functions gpu_NAME, one for each filter and alias in the catalogue.
#pragma once

namespace gpufilter::plugin {

void register_pixel_functions();

}  // namespace gpufilter::plugin
