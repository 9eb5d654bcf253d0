// A VRT that gives GDAL a layer's open options, CRS and nodata values.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/overrides.h"

#include <cpl_conv.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/system/error.h"
#include "gdal_plugin/support/xml.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// A range of stored cell values that includes both ends. It is empty if `low` > `high`.
struct Interval {
  double low = 0;
  double high = 0;
};

/// The outermost value of `type` inside a range that ends at `value`. `held` says whether the end
/// is included, and `inwards` is 1 at a lower end or -1 at an upper one. An integer within `slack`
/// of the end counts as the end.
double last_held(double value, bool held, double inwards, GDALDataType type, double slack) {
  if (GDALDataTypeIsFloating(type) == 0) {
    const double turned = inwards * value;
    return inwards * (held ? std::ceil(turned - slack) : std::floor(turned + slack) + 1);
  }
  const double beyond = inwards * std::numeric_limits<double>::infinity();
  const double nearest = GDALAdjustValueToDataType(type, value, nullptr, nullptr);
  if (held) return nearest;
  return type == GDT_Float64
             ? std::nextafter(nearest, beyond)
             : std::nextafter(static_cast<float>(nearest), static_cast<float>(beyond));
}

Interval as_stored(const ValueRange& shown, GDALRasterBandH band) {
  const GDALDataType type = GDALGetRasterDataType(band);
  const double scale = GDALGetRasterScale(band, nullptr);
  const double offset = GDALGetRasterOffset(band, nullptr);
  // 12.34 at a scale of 0.01 must find 1234, whichever way the division rounds.
  const double slack = scale == 1 && offset == 0 ? 0 : 1e-3;
  const double up = scale < 0 ? -1 : 1;
  Interval stored{last_held((shown.low - offset) / scale, shown.holds_low, up, type, slack),
                  last_held((shown.high - offset) / scale, shown.holds_high, -up, type, slack)};
  if (scale < 0) std::swap(stored.low, stored.high);
  const auto within_type = [&](double value) {
    return GDALAdjustValueToDataType(type, value, nullptr, nullptr);
  };
  return {std::max(stored.low, within_type(stored.low)),
          std::min(stored.high, within_type(stored.high))};
}

/// Sorted, and merged where they overlap, as GDAL's reclassify function demands.
std::vector<Interval> stored_intervals(const std::vector<ValueRange>& shown, GDALRasterBandH band) {
  std::vector<Interval> sorted(shown.size());
  std::ranges::transform(shown, sorted.begin(),
                         [&](const ValueRange& one) { return as_stored(one, band); });
  std::ranges::sort(sorted, {}, &Interval::low);
  std::vector<Interval> apart;
  for (const Interval& next : sorted) {
    if (!(next.low <= next.high)) continue;
    if (apart.empty() || next.low > apart.back().high) {
      apart.push_back(next);
    } else {
      apart.back().high = std::max(apart.back().high, next.high);
    }
  }
  return apart;
}

std::string number(double value) { return QString::number(value, 'g', 17).toStdString(); }

/// Rounds a nodata value that the type can't hold exactly, such as -3.4e38 in Float32, since GDAL's
/// reclassify function refuses it. In an integer band no cell matches it, so it is removed.
void round_nodata(GDALDataType type, CPLXMLNode* band) {
  const char* text = CPLGetXMLValue(band, "NoDataValue", nullptr);
  if (text == nullptr || GDALGetDataTypeSizeBytes(type) == 8) return;
  const double value = CPLAtof(text);
  const double rounded = GDALAdjustValueToDataType(type, value, nullptr, nullptr);
  if (rounded == value) return;
  plugin::remove_children(band, "NoDataValue");
  if (GDALDataTypeIsFloating(type) != 0) {
    CPLSetXMLValue(band, "NoDataValue", number(rounded).c_str());
  }
}

/// A band has only one nodata value, so a pixel function turns the layer's others into that one.
void override_nodata(const BandNodata& nodata, GDALRasterBandH band, CPLXMLNode* element) {
  if (nodata.drops_own) plugin::remove_children(element, "NoDataValue");
  const std::vector<Interval> intervals = stored_intervals(nodata.added, band);
  if (intervals.empty()) return;
  round_nodata(GDALGetRasterDataType(band), element);
  if (plugin::children(element, "NoDataValue").empty()) {
    const bool single = intervals.size() == 1 && intervals[0].low == intervals[0].high;
    const bool use_nan = !single && GDALDataTypeIsFloating(GDALGetRasterDataType(band)) != 0;
    CPLSetXMLValue(element, "NoDataValue", use_nan ? "nan" : number(intervals[0].low).c_str());
    if (single) return;
  }
  std::string mapping;
  for (const auto& [low, high] : intervals) {
    mapping += "[" + number(low) + "," + number(high) + "]=NO_DATA;";
  }
  mapping += "default=PASS_THROUGH";
  CPLSetXMLValue(element, "#subClass", "VRTDerivedRasterBand");
  CPLSetXMLValue(element, "PixelFunctionType", "reclassify");
  CPLSetXMLValue(element, "PixelFunctionArguments.#mapping", mapping.c_str());
}

void assign_crs(const QString& crs, const Dataset& source, const Dataset& vrt) {
  const int gcps = GDALGetGCPCount(source.get());
  if (gcps > 0 && GDALGetSpatialRef(source.get()) == nullptr) {
    GDALSetGCPs(vrt.get(), gcps, GDALGetGCPs(source.get()), qUtf8Printable(crs));
  } else {
    GDALSetProjection(vrt.get(), qUtf8Printable(crs));
  }
}

QString name_with_options(const LayerSource& source) {
  std::vector<std::string> options;
  for (const QString& option : source.open_options) options.push_back(option.toStdString());
  const auto name = name_with_open_options(source.name.toStdString(), options);
  if (!name) {
    throw Error(
        "a VRT can't hold open options with , or & in them, nor any for a name with ?; export the "
        "layer first");
  }
  const bool would_crash =
      kCrashesOnVrtOverview && gdal_list(source.open_options).FindName("OVERVIEW_LEVEL") >= 0;
  return QString::fromStdString(would_crash ? *name + "&ovr=NONE" : *name);
}

}  // namespace

void write_overrides(const LayerSource& source, const QString& vrt_path) {
  // GDAL's copy of a VRT repeats its text, whose bands may already have a pixel function. Opened
  // through GPUFILTER:source: it is copied as plain bands, which can take ours.
  const bool nested = is_vrt(source.name);
  const QString name = nested ? name_with_options(source) : source.name;
  const DatasetName plain{.pass_through = nested, .source = name.toStdString()};
  const Dataset dataset = open_raster(plain.text(), nested ? QStringList() : source.open_options);
  const Dataset vrt = vrt_of(dataset);
  if (!source.crs.isEmpty()) assign_crs(source.crs, dataset, vrt);

  const CPLXMLTreeCloser tree = plugin::tree_of_vrt(vrt.get());
  for (plugin::SourceElement& element : plugin::source_elements(tree.get())) {
    element.set(name.toStdString(), /*relative=*/false);
  }
  const std::vector<CPLXMLNode*> bands = plugin::children(tree.get(), "VRTRasterBand");
  // QGIS may count a mask as one more band.
  for (int i = 0; i < std::min(std::ssize(source.bands), std::ssize(bands)); ++i) {
    override_nodata(source.bands[i], GDALGetRasterBand(dataset.get(), i + 1), bands[i]);
  }
  save_text(plugin::serialized(tree.get()), vrt_path);
}

}  // namespace gpufilter::qgis
