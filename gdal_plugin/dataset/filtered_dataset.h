// The read-only dataset whose pixels are a chain of filters on a source.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/text/dataset_name.h"
#include "gdal_plugin/dataset/inheritance.h"
#include "gdal_plugin/pipeline/pipeline.h"

namespace gpufilter::plugin {

class FilteredDataset final : public InheritingDataset, public PrefersLargeReads {
 public:
  /// Computes nothing. Throws Error if the chain, which is not empty, doesn't suit the source.
  [[nodiscard]] static std::unique_ptr<FilteredDataset> make(std::shared_ptr<Source> source,
                                                             std::span<const Stack> chain,
                                                             const std::shared_ptr<Device>& device);

  /// An overview may have a `finer` dataset, which outlives it, to take its cells from.
  FilteredDataset(std::shared_ptr<const Engine> engine, bool previews,
                  FilteredDataset* finer = nullptr);
  ~FilteredDataset() override;

  [[nodiscard]] const Engine& engine() const { return *engine_; }
  [[nodiscard]] Pipeline& pipeline();
  [[nodiscard]] bool has_pipeline() const { return finer_ == nullptr; }

  /// The source at this dataset's size.
  [[nodiscard]] Source& source() const { return *source_; }

  /// As Pipeline::read.
  void read(std::span<const Target> targets, const Progress& progress);

  /// The band that holds the blocks of a filtered band's mask.
  [[nodiscard]] GDALRasterBand* mask_band(int band) const { return masks_[band].get(); }

  [[nodiscard]] int preview_count() const { return static_cast<int>(previews_.size()); }
  [[nodiscard]] FilteredDataset& preview(int level);

  /// Has results go to the store, and come from it when they are read again. Call before any read.
  void keep_results_in(std::shared_ptr<ResultStore> store);

  /// Ends read-ahead, and drops what is not in GDAL's cache: batches and decoded source.
  void stop();

  [[nodiscard]] Size preferred_read() const override;

  CPLErr FlushCache(bool at_closing) override;
  CPLErr AdviseRead(int x, int y, int width, int height, int buffer_width, int buffer_height,
                    GDALDataType type, int band_count, int* band_numbers,
                    OptionList options) override;

 protected:
  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                   int buffer_width, int buffer_height, GDALDataType type, int band_count,
                   BANDMAP_TYPE band_numbers, GSpacing cell_step, GSpacing row_step,
                   GSpacing band_step, GDALRasterIOExtraArg* extra) override;
  int CloseDependentDatasets() override;

 private:
  std::shared_ptr<const Engine> engine_;
  std::shared_ptr<Source> source_;
  FilteredDataset* finer_;
  std::shared_ptr<const Engine> chosen_;  ///< what the pipeline runs; null until its first use
  std::vector<std::unique_ptr<GDALRasterBand>> masks_;
  std::vector<std::unique_ptr<FilteredDataset>> previews_;  ///< null until they are asked for
  PerProcess<Pipeline> pipeline_;
};

/// The dataset for a name with at least one filter. Throws Error.
[[nodiscard]] std::unique_ptr<FilteredDataset> open_filtered(const DatasetName& name);

/// Filters a dataset that is already open, MEM included, and holds a reference to it. `with`
/// is as for SourceHandles::borrow. Throws Error.
[[nodiscard]] std::unique_ptr<FilteredDataset> wrap_filtered(GDALDataset& source,
                                                             std::span<const Stack> chain,
                                                             const std::string& with = {});

}  // namespace gpufilter::plugin
