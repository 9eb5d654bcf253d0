// Bases for datasets and bands that show their source's georeferencing and metadata as their own.
#pragma once

#include <gdal_priv.h>
#include <gdal_rat.h>

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/raster/encoding.h"
#include "gdal_plugin/pipeline/device.h"
#include "gdal_plugin/source/source_handles.h"
#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::plugin {

/// The metadata item in which a result band records its filters.
inline constexpr const char* kFilterItem = "GPUFILTER_FILTER";

/// The metadata item in which a VRT says what it needs, for a reader who lacks the plugin.
inline constexpr const char* kNeedsItem = "GPUFILTER_NEEDS";

/// What a result has in common with its source.
struct Likeness {
  bool pixels = false;  ///< everything, statistics included
  bool encoding = false;
  bool values = false;
  bool units = false;
  bool subject = true;  ///< what it shows, as its colour interpretation and metadata say
  bool axes = true;     ///< whether its bands still run along netCDF's other dimensions
};

/// Everything is fetched when it is asked for, since opening must be cheap. Nothing is stored in
/// a side-car file.
class InheritingDataset : public PlacedDataset {
 public:
  const OGRSpatialReference* GetSpatialRef() const override;
  const OGRSpatialReference* GetGCPSpatialRef() const override;
  int GetGCPCount() override;
  const GDAL_GCP* GetGCPs() override;
  char** GetFileList() override;
  char** GetMetadataDomainList() override;
  MetadataList GetMetadata(const char* domain = "") override;
  const char* GetMetadataItem(const char* name, const char* domain = "") override;

 protected:
  /// A `size` other than the source's makes an overview, which carries no metadata.
  InheritingDataset(std::shared_ptr<SourceHandles> source, std::shared_ptr<Device> device,
                    Size size, Likeness likeness);

 private:
  CPLErr copy_transform(double* to) const override;
  void inherit(const char* domain);
  [[nodiscard]] bool is_overview() const {
    return source_->size() != Size{nRasterXSize, nRasterYSize};
  }

  std::shared_ptr<SourceHandles> source_;
  std::shared_ptr<Device> device_;
  Likeness likeness_;
  std::set<std::string> inherited_;
};

class InheritingBand : public GDALRasterBand {
 public:
  double GetNoDataValue(int* declared = nullptr) override;
  int64_t GetNoDataValueAsInt64(int* declared = nullptr) override;
  uint64_t GetNoDataValueAsUInt64(int* declared = nullptr) override;
  double GetScale(int* declared = nullptr) override;
  double GetOffset(int* declared = nullptr) override;
  const char* GetUnitType() override;
  GDALColorInterp GetColorInterpretation() override;
  GDALColorTable* GetColorTable() override;
  char** GetCategoryNames() override;
  GDALRasterAttributeTable* GetDefaultRAT() override;
  char** GetMetadataDomainList() override;
  MetadataList GetMetadata(const char* domain = "") override;
  const char* GetMetadataItem(const char* name, const char* domain = "") override;

 protected:
  /// Without an `encoding`, the band has the type, nodata value and scale of its source.
  InheritingBand(SourceHandles& source, int source_band, const std::optional<Encoding>& encoding,
                 Likeness likeness, Size block);

  /// Calls `ask` with the source band, which no other thread uses meanwhile.
  template <class Ask>
  auto from_source(const Ask& ask) const {
    return ask(*source_.primary()->GetRasterBand(source_band_));
  }

 private:
  void inherit(const char* domain);

  SourceHandles& source_;
  int source_band_;
  std::optional<Encoding> encoding_;
  Likeness likeness_;
  std::unique_ptr<GDALRasterAttributeTable> attributes_;
  std::set<std::string> inherited_;
};

}  // namespace gpufilter::plugin
