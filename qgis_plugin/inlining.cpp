// Joins filters to those of the VRT that they read, so that they fuse and outlive it.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/inlining.h"

#include <optional>

#include "qgis_plugin/names.h"
#include "qgis_plugin/vrt.h"

namespace gpufilter::qgis {
namespace {

/// All that bears on a VRT's cells and their place, but for the names of its sources.
QString layout_of(const Dataset& vrt) {
  const QDomDocument xml = xml_of(vrt);
  // QGIS adds statistics and histograms when it loads a layer.
  for (const char* name : {"Metadata", "Histograms", "SourceFilename", "SourceProperties"}) {
    for (const QDomElement& element : elements(xml, name)) {
      element.parentNode().removeChild(element);
    }
  }
  return xml.toString();
}

/// The filtered dataset that the VRT shows unchanged, if it is such a VRT.
std::optional<DatasetName> filtered_behind(const QString& path) {
  if (!is_vrt(path)) return std::nullopt;
  const Dataset vrt = open_raster(path.toStdString());
  const std::vector<QDomElement> sources = elements(xml_of(vrt), "SourceFilename");
  if (sources.empty() || !is_dataset_name(sources.front().text().toStdString())) {
    return std::nullopt;
  }
  const QString name = source_name(sources.front(), path);
  for (const QDomElement& source : sources) {
    if (source_name(source, path) != name) return std::nullopt;
  }
  // The fresh VRT is read back from its text, as the file was, so that both lose the same detail.
  const Dataset filtered = open_raster(name.toStdString());
  const Dataset fresh = open_raster(xml_of(vrt_of(filtered)).toString().toStdString());
  if (layout_of(fresh) != layout_of(vrt)) return std::nullopt;
  return DatasetName::parse(name.toStdString());
}

}  // namespace

DatasetName inlined(std::span<const FilterSpec> chain, const QString& source) {
  std::optional<DatasetName> earlier = filtered_behind(source);
  if (!earlier || earlier->chain.size() + chain.size() > kMaxChainLength) {
    return chained(chain, source.toStdString());
  }
  for (FilterSpec& filter : earlier->chain) filter = filter.without("overviews");
  return chained(chain, earlier->text());
}

}  // namespace gpufilter::qgis
