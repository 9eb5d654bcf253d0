// Everything that differs between the GDAL versions that we build for, 3.8 to 3.13. The QGIS
// provider shares this header, so it needs nothing else of the plugin's.
#pragma once

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal_priv.h>
#include <gdalsubdatasetinfo.h>
#include <vrtdataset.h>

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/system/error.h"

#define GPUFILTER_GDAL_FROM(major, minor) \
  (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(major, minor, 0))

#define GPUFILTER_HAS_PROCESSING_STEP GPUFILTER_GDAL_FROM(3, 9)
#define GPUFILTER_HAS_COMMAND GPUFILTER_GDAL_FROM(3, 12)

namespace gpufilter::plugin {

/// Whether GDAL can tell a pixel function where the window lies in its band.
inline constexpr bool kHasWindowOffsets = GPUFILTER_GDAL_FROM(3, 12);

/// GDAL 3.11 gives every pixel function this argument, unasked.
inline constexpr const char* kUnaskedArgument = "SOURCE_NAMES";

/// Whether a processed VRT can take its bands from its last step, and unscales its input.
inline constexpr bool kHasOutputBands = GPUFILTER_GDAL_FROM(3, 11);

inline constexpr bool kHasReclassify = GPUFILTER_GDAL_FROM(3, 11);

[[noreturn]] inline void refuse_before(const std::string& version, const std::string& what) {
  throw Error(what + " needs GDAL " + version + " or later, but this is " +
              GDALVersionInfo("RELEASE_NAME"));
}

// GDAL 3.13 made some of its string lists const.
using MetadataList = decltype(std::declval<GDALMajorObject&>().GetMetadata());
template <class Options>
Options options_of(CPLErr (GDALRasterBand::*)(int, int, int, int, int, int, GDALDataType, Options));
using OptionList = decltype(options_of(&GDALRasterBand::AdviseRead));

using GeoTransform = std::array<double, 6>;
inline constexpr GeoTransform kDefaultTransform{0, 1, 0, 0, 0, 1};

inline std::optional<GeoTransform> transform_of(GDALDataset& dataset) {
  GeoTransform transform{};
  if (GDALGetGeoTransform(&dataset, transform.data()) != CE_None) return std::nullopt;
  return transform;
}

/// A dataset that gives its geotransform in the same way on every version.
class PlacedDataset : public GDALDataset {
 public:
#if GPUFILTER_GDAL_FROM(3, 12)
  CPLErr GetGeoTransform(GDALGeoTransform& to) const final { return copy_transform(to.data()); }
#else
  CPLErr GetGeoTransform(double* to) final { return copy_transform(to); }
#endif

 protected:
  explicit PlacedDataset(int force_cached_io) : GDALDataset(force_cached_io) {}
  virtual CPLErr copy_transform(double* to) const = 0;
};

/// Null if the band has none.
inline VRTSource* first_source_of(VRTSourcedRasterBand& band) {
#if GPUFILTER_GDAL_FROM(3, 12)
  return band.m_papoSources.empty() ? nullptr : band.m_papoSources.front().get();
#else
  return band.nSources == 0 ? nullptr : band.papoSources[0];
#endif
}

/// The dataset name as a VRT in `folder` means it, with relativeToVRT="1".
inline std::string relative_to(const std::string& folder, const std::string& name) {
#if GPUFILTER_GDAL_FROM(3, 11)
  return GDALDataset::BuildFilename(name.c_str(), folder.c_str(), true);
#else
  const std::unique_ptr<GDALSubdatasetInfo> info(GDALGetSubdatasetInfo(name.c_str()));
  const std::string path = info ? info->GetPathComponent() : "";
  if (path.empty()) return CPLProjectRelativeFilename(folder.c_str(), name.c_str());
  return info->ModifyPathComponent(CPLProjectRelativeFilename(folder.c_str(), path.c_str()));
#endif
}

#if GPUFILTER_GDAL_FROM(3, 11)
inline constexpr GDALDataType kFloat16 = GDT_Float16;
#else
inline constexpr GDALDataType kFloat16 = GDT_Unknown;
#endif

// What follows stands in for functions of later versions, under their names.

#if !GPUFILTER_GDAL_FROM(3, 11)
inline std::string CPLGetPathSafe(const char* file) { return CPLGetPath(file); }
inline std::string CPLGetDirnameSafe(const char* file) { return CPLGetDirname(file); }
inline std::string CPLGetBasenameSafe(const char* file) { return CPLGetBasename(file); }
inline std::string CPLGetExtensionSafe(const char* file) { return CPLGetExtension(file); }
inline std::string CPLResetExtensionSafe(const char* file, const char* extension) {
  return CPLResetExtension(file, extension);
}

/// Only GDALG files hold patterns, and these versions don't open them.
inline char** VSIGlob(const char*, CSLConstList, GDALProgressFunc, void*) { return nullptr; }
#endif

#if !GPUFILTER_GDAL_FROM(3, 10)
using BANDMAP_TYPE = int*;

inline bool GDALIsValueExactAs(double value, GDALDataType type) {
  std::array<double, 2> cell{};
  double held = 0;
  GDALCopyWords(&value, GDT_Float64, 0, cell.data(), type, 0, 1);
  GDALCopyWords(cell.data(), type, 0, &held, GDT_Float64, 0, 1);
  return held == value || (std::isnan(held) && std::isnan(value));
}
#endif

#if !GPUFILTER_GDAL_FROM(3, 9)
/// Gives only the first raster driver that fits.
inline char** GDALGetOutputDriversForDatasetName(const char* name, int, bool, bool) {
  const std::string extension = CPLGetExtension(name);
  for (int i = 0; i < GDALGetDriverCount(); ++i) {
    const auto item = [&](const char* key) {
      return GDALGetMetadataItem(GDALGetDriver(i), key, nullptr);
    };
    if (!item(GDAL_DCAP_RASTER) || !(item(GDAL_DCAP_CREATE) || item(GDAL_DCAP_CREATECOPY)))
      continue;
    const char* prefix = item(GDAL_DMD_CONNECTION_PREFIX);
    const CPLStringList extensions(CSLTokenizeString(item(GDAL_DMD_EXTENSIONS)));
    if (extensions.FindString(extension.c_str()) >= 0 || (prefix && STARTS_WITH_CI(name, prefix))) {
      return CSLAddString(nullptr, GDALGetDescription(GDALGetDriver(i)));
    }
  }
  return extension.empty() ? CSLAddString(nullptr, "GTiff") : nullptr;
}
#endif

}  // namespace gpufilter::plugin
