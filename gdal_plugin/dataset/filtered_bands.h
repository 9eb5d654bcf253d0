// The bands of a filtered dataset: results, their masks, and alpha.
#pragma once

#include <memory>

#include "gdal_plugin/dataset/filtered_dataset.h"

namespace gpufilter::plugin {

// `band` is an index in the dataset's ResultLayout::bands.
[[nodiscard]] std::unique_ptr<GDALRasterBand> make_filtered_band(FilteredDataset& dataset,
                                                                 int band);
[[nodiscard]] std::unique_ptr<GDALRasterBand> make_mask_band(FilteredDataset& dataset, int band);
[[nodiscard]] std::unique_ptr<GDALRasterBand> make_alpha_band(FilteredDataset& dataset);

/// 0 where no band has a result, opaque where a hole was filled, and otherwise the source's alpha.
void read_alpha(FilteredDataset& dataset, const View& to, const Progress& progress);

}  // namespace gpufilter::plugin
