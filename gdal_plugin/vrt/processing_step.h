// The GPUFilter step of a VRTProcessedDataset.
#pragma once

namespace gpufilter::plugin {

void register_processing_step();

}  // namespace gpufilter::plugin
