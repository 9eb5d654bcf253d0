// A VRT that gives GDAL a layer's open options, CRS and nodata values.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/overrides.h"

#include <cpl_conv.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/system/error.h"
#include "qgis_plugin/names.h"
#include "qgis_plugin/vrt.h"

namespace gpufilter::qgis {
namespace {

/// Values that a band can hold, with both ends. It is empty if `low` passes `high`.
struct Interval {
  double low = 0;
  double high = 0;
};

/// The last value of the type that an end at `value` holds. `inwards` is 1 or -1.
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

/// In order and apart, as GDAL's reclassify demands.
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

QString number(double value) { return QString::number(value, 'g', 17); }

QDomElement add_element(QDomElement parent, const QString& name, const QString& text = {}) {
  QDomDocument xml = parent.ownerDocument();
  QDomElement element = parent.appendChild(xml.createElement(name)).toElement();
  if (!text.isEmpty()) element.appendChild(xml.createTextNode(text));
  return element;
}

/// GDAL's reclassify refuses a nodata value that is not exactly a cell's, such as -3.4e38.
void round_nodata(GDALDataType type, QDomElement band) {
  const QDomElement element = band.firstChildElement("NoDataValue");
  const double value = CPLAtof(qUtf8Printable(element.text()));
  if (element.isNull() || GDALGetDataTypeSizeBytes(type) == 8 || GDALIsValueExactAs(value, type))
    return;
  band.removeChild(element);
  if (GDALDataTypeIsFloating(type) == 0) return;
  add_element(band, "NoDataValue",
              number(GDALAdjustValueToDataType(type, value, nullptr, nullptr)));
}

/// A band has one nodata value, so any others are turned into it.
void override_nodata(const BandNodata& nodata, GDALRasterBandH band, QDomElement element) {
  if (nodata.drops_own) element.removeChild(element.firstChildElement("NoDataValue"));
  const std::vector<Interval> intervals = stored_intervals(nodata.added, band);
  if (intervals.empty()) return;
  round_nodata(GDALGetRasterDataType(band), element);
  if (element.firstChildElement("NoDataValue").isNull()) {
    const bool single = intervals.size() == 1 && intervals[0].low == intervals[0].high;
    const bool use_nan = !single && GDALDataTypeIsFloating(GDALGetRasterDataType(band)) != 0;
    add_element(element, "NoDataValue", use_nan ? "nan" : number(intervals[0].low));
    if (single) return;
  }
  QString mapping;
  for (const auto& [low, high] : intervals) {
    mapping += "[" + number(low) + "," + number(high) + "]=NO_DATA;";
  }
  element.setAttribute("subClass", "VRTDerivedRasterBand");
  add_element(element, "PixelFunctionType", "reclassify");
  add_element(element, "PixelFunctionArguments")
      .setAttribute("mapping", mapping + "default=PASS_THROUGH");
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
  return QString::fromStdString(*name);
}

}  // namespace

void write_overrides(const LayerSource& source, const QString& vrt_path) {
  // GDAL copies a VRT's own text, whose bands may already have a function. Through our driver it
  // describes plain bands instead.
  const bool nested = is_vrt(source.name);
  const QString name = nested ? name_with_options(source) : source.name;
  const DatasetName plain{.pass_through = nested, .source = name.toStdString()};
  const Dataset dataset = open_raster(plain.text(), nested ? QStringList() : source.open_options);
  const Dataset vrt = vrt_of(dataset);
  if (!source.crs.isEmpty()) assign_crs(source.crs, dataset, vrt);

  const QDomDocument xml = xml_of(vrt);
  for (const QDomElement& element : elements(xml, "SourceFilename")) {
    set_source_name(element, name, false);
  }
  QDomElement element = xml.documentElement().firstChildElement("VRTRasterBand");
  // QGIS may count a mask as one more band.
  for (int i = 0; i < std::ssize(source.bands) && !element.isNull(); ++i) {
    override_nodata(source.bands[i], GDALGetRasterBand(dataset.get(), i + 1), element);
    element = element.nextSiblingElement("VRTRasterBand");
  }
  save(xml, vrt_path);
}

}  // namespace gpufilter::qgis
