// Everything that differs between the QGIS versions that we build for, and between their GDALs.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsconfig.h>
#include <qgscoordinatereferencesystem.h>
#include <qgsprocessingalgorithm.h>
#include <qgsprocessinggui.h>
#include <qgsprocessingprovider.h>

#include <array>

#include "gdal_plugin/support/compatibility.h"

#define GPUFILTER_QGIS_FROM(major, minor) (_QGIS_VERSION_INT >= (major) * 10000 + (minor) * 100)

namespace gpufilter::qgis {

/// A copy of a VRT reports a source that doesn't open, and yet succeeds, with zeros in its place.
inline constexpr bool kCopiesLostSources = !GPUFILTER_GDAL_FROM(3, 10);
/// On `vrt://NAME.vrt?oo=OVERVIEW_LEVEL=0`, unless the name also has `ovr`.
inline constexpr bool kCrashesOnVrtOverview = !GPUFILTER_GDAL_FROM(3, 9);

/// Whether a parameter's metadata can ask for a `widget_type`.
inline constexpr bool kHasWidgetTypes = GPUFILTER_QGIS_FROM(3, 40);

#if GPUFILTER_QGIS_FROM(3, 44)
using DialogKind = Qgis::ProcessingMode;
#else
using DialogKind = QgsProcessingGui::WidgetType;
#endif

#if GPUFILTER_QGIS_FROM(3, 36)
using NumberType = Qgis::ProcessingNumberParameterType;
using FileBehavior = Qgis::ProcessingFileParameterBehavior;
using AlgorithmFlags = Qgis::ProcessingAlgorithmFlags;
inline constexpr auto kRequiresProject = Qgis::ProcessingAlgorithmFlag::RequiresProject;
inline constexpr auto kAdvanced = Qgis::ProcessingParameterFlag::Advanced;
inline constexpr auto kWktForGdal = Qgis::CrsWktVariant::PreferredGdal;
#else
using NumberType = QgsProcessingParameterNumber::Type;
using FileBehavior = QgsProcessingParameterFile::Behavior;
using AlgorithmFlags = QgsProcessingAlgorithm::Flags;
inline constexpr auto kRequiresProject = QgsProcessingAlgorithm::FlagRequiresProject;
inline constexpr auto kAdvanced = QgsProcessingParameterDefinition::FlagAdvanced;
inline constexpr auto kWktForGdal = QgsCoordinateReferenceSystem::WKT_PREFERRED_GDAL;
#endif

/// One of GDAL's drivers, and the extension of its files.
struct RasterFormat {
  const char* driver;
  const char* extension;
};

/// A provider whose outputs are VRTs unless the user chooses otherwise. QGIS offers only the
/// formats that can be written cell by cell, so this adds some that can be copied into.
class VirtualFirstProvider : public QgsProcessingProvider {
  static constexpr RasterFormat kFirst{"VRT", "vrt"};
  static constexpr std::array<RasterFormat, 3> kCopied{
      {{"AAIGrid", "asc"}, {"JPEG", "jpg"}, {"PNG", "png"}}};

 public:
#if GPUFILTER_QGIS_FROM(3, 99)  // the versions on the way to QGIS 4 have this number
  using Formats = decltype(supportedOutputRasterLayerFormatAndExtensionsDefault());

  [[nodiscard]] QString defaultRasterFileFormat() const override { return kFirst.driver; }

  [[nodiscard]] Formats supportedOutputRasterLayerFormatAndExtensions() const override {
    Formats formats{{ kFirst.driver, kFirst.extension }};
    formats += supportedOutputRasterLayerFormatAndExtensionsDefault();
    for (const auto& [driver, extension] : kCopied) formats += Formats{{ driver, extension }};
    return formats;
  }
#else
  [[nodiscard]] QString defaultRasterFileExtension() const override { return kFirst.extension; }

  [[nodiscard]] QStringList supportedOutputRasterLayerExtensions() const override {
    QStringList extensions{kFirst.extension};
    extensions += QgsProcessingProvider::supportedOutputRasterLayerExtensions();
    for (const RasterFormat& format : kCopied) extensions += format.extension;
    extensions.removeDuplicates();
    return extensions;
  }
#endif
};

}  // namespace gpufilter::qgis
