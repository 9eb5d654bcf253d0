// Copies a dataset's cells into a GeoTIFF that any GDAL reads.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/geotiff_copy.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal_utils.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "qgis_plugin/compatibility.h"

namespace gpufilter::qgis {
namespace {

constexpr double kShareOfCells = 0.85;  ///< of the work; the rest is for overviews

std::vector<GDALRasterBandH> bands_of(const Dataset& dataset) {
  std::vector<GDALRasterBandH> bands(GDALGetRasterCount(dataset.get()));
  for (int number = 1; GDALRasterBandH& band : bands) {
    band = GDALGetRasterBand(dataset.get(), number++);
  }
  return bands;
}

/// Asking a VRT where it has cells makes it open its sources.
void check_sources(const Dataset& source, const GdalMessages& messages) {
  for (GDALRasterBandH band : bands_of(source)) {
    GDALGetDataCoverageStatus(band, 0, 0, GDALGetRasterBandXSize(band),
                              GDALGetRasterBandYSize(band), 0, nullptr);
    if (messages.has_error()) messages.fail("can't open a source");
  }
}

/// A TIFF has one type for all bands. Null if the source has too.
Dataset in_one_type(const Dataset& source, const GdalMessages& messages) {
  const std::vector<GDALRasterBandH> bands = bands_of(source);
  GDALDataType common = GDALGetRasterDataType(bands.at(0));
  for (GDALRasterBandH band : bands) {
    common = GDALDataTypeUnion(common, GDALGetRasterDataType(band));
  }
  const auto has_it = [&](GDALRasterBandH band) { return GDALGetRasterDataType(band) == common; };
  if (std::ranges::all_of(bands, has_it)) return nullptr;
  CPLStringList words = gdal_list({"-of", "VRT", "-ot", GDALGetDataTypeName(common)});
  const std::unique_ptr<GDALTranslateOptions, decltype(&GDALTranslateOptionsFree)> options(
      GDALTranslateOptionsNew(words.List(), nullptr), GDALTranslateOptionsFree);
  Dataset widened(GDALTranslate("", source.get(), options.get(), nullptr));
  if (!widened) messages.fail("can't give its bands one type");
  return widened;
}

/// Each band's, if they differ; else nothing.
std::vector<std::optional<double>> differing_nodata(const Dataset& source) {
  std::vector<std::optional<double>> values;
  for (GDALRasterBandH band : bands_of(source)) {
    int declared = 0;
    const double value = GDALGetRasterNoDataValue(band, &declared);
    values.push_back(declared != 0 ? std::optional(value) : std::nullopt);
  }
  const auto as_first = [&](const std::optional<double>& value) {
    return value == values[0] ||
           (value && values[0] && std::isnan(*value) && std::isnan(*values[0]));
  };
  if (std::ranges::all_of(values, as_first)) values.clear();
  return values;
}

/// A virtual layer's statistics may come from its previews.
void drop_virtual_items(GDALMajorObjectH object) {
  CPLStringList kept;
  const CPLStringList items(CSLConstList{GDALGetMetadata(object, nullptr)});
  for (const char* item : items) {
    if (!STARTS_WITH(item, "STATISTICS_") && !STARTS_WITH(item, "GPUFILTER_NEEDS=")) {
      kept.AddString(item);
    }
  }
  if (kept.size() != items.size()) GDALSetMetadata(object, kept.List(), nullptr);
}

/// By nearest neighbour, which is right for classes and bearings too.
bool add_overviews(const Dataset& copy, Progress progress) {
  constexpr int kSmallestSide = 512;
  const int side = std::max(GDALGetRasterXSize(copy.get()), GDALGetRasterYSize(copy.get()));
  std::vector<int> factors;
  for (int factor = 2; side / factor >= kSmallestSide; factor *= 2) factors.push_back(factor);
  return factors.empty() ||
         GDALBuildOverviews(copy.get(), "NEAREST", static_cast<int>(factors.size()), factors.data(),
                            0, nullptr, report_progress, &progress) == CE_None;
}

}  // namespace

void copy_to_geotiff(const QString& name, const QStringList& open_options, const QString& path,
                     const Progress& progress) {
  const Dataset source = open_raster(name.toStdString(), open_options);
  const GdalMessages messages;
  const std::string failure = "can't write " + path.toStdString();
  if (kCopiesLostSources) check_sources(source, messages);
  const Dataset widened = in_one_type(source, messages);
  // GDAL's compressing threads report errors on a palette with a second band.
  const bool one_thread = GDALGetRasterCount(source.get()) > 1 &&
                          GDALGetRasterColorTable(GDALGetRasterBand(source.get(), 1)) != nullptr;
  const CPLConfigOptionSetter threads("GDAL_NUM_THREADS", one_thread ? "1" : "ALL_CPUS",
                                      /*bSetOnlyIfUndefined=*/!one_thread);
  const CPLConfigOptionSetter masks("GDAL_TIFF_INTERNAL_MASK", "YES", /*bSetOnlyIfUndefined=*/true);

  double reached = 0;
  Progress copying = [&](double done) { return progress(reached = kShareOfCells * done); };
  const CPLStringList options = gdal_list(geotiff_options());
  Dataset copy;
  watching_reads(
      [&] {
        copy.reset(GDALCreateCopy(GDALGetDriverByName("GTiff"), qUtf8Printable(path),
                                  widened ? widened.get() : source.get(), FALSE, options.List(),
                                  report_progress, &copying));
      },
      [&](double /*done*/) { return progress(reached); });
  if (!copy) messages.fail(failure);

  const std::vector<std::optional<double>> nodata = differing_nodata(source);
  drop_virtual_items(copy.get());
  for (GDALRasterBandH band : bands_of(copy)) {
    drop_virtual_items(band);
    if (!nodata.empty()) GDALDeleteRasterNoDataValue(band);
  }
  const bool whole = add_overviews(
      copy, [&](double done) { return progress(kShareOfCells + (1 - kShareOfCells) * done); });
  if (GDALClose(copy.release()) != CE_None || !whole) messages.fail(failure);
  if (nodata.empty()) return;

  // A TIFF has one nodata value too. Open only for reading, it takes each band's in a side file.
  copy = open_raster(path.toStdString());
  for (int number = 1; const std::optional<double>& value : nodata) {
    GDALRasterBandH band = GDALGetRasterBand(copy.get(), number++);
    if (value && GDALSetRasterNoDataValue(band, *value) != CE_None) messages.fail(failure);
  }
  if (GDALClose(copy.release()) != CE_None) messages.fail(failure);
}

}  // namespace gpufilter::qgis
