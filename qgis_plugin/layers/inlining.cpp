// Replaces an input VRT of ours by its filters and source, so that the output need not read it.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/inlining.h"

#include <algorithm>

#include "gdal_plugin/command/open_values.h"
#include "gdal_plugin/support/xml.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// The VRT's text, reduced to what decides its cells and georeferencing, without source names.
std::string layout_of(const Dataset& vrt) {
  const CPLXMLTreeCloser tree = plugin::tree_of_vrt(vrt.get());
  // QGIS adds statistics and histograms when it loads a layer.
  for (const char* name : {"Metadata", "Histograms", "SourceFilename", "SourceProperties"}) {
    plugin::remove_descendants(tree.get(), name);
  }
  return plugin::serialized(tree.get());
}

}  // namespace

std::optional<DatasetName> filtered_behind(const QString& path) {
  if (!is_vrt(path)) return std::nullopt;
  const Dataset vrt = open_raster(path.toStdString());
  const CPLXMLTreeCloser tree = plugin::tree_of_vrt(vrt.get());
  const std::vector<plugin::SourceElement> sources = plugin::source_elements(tree.get());
  if (sources.empty() || !is_dataset_name(sources.front().name())) return std::nullopt;
  const QString name = resolved_name(sources.front(), path);
  for (const plugin::SourceElement& source : sources) {
    if (resolved_name(source, path) != name) return std::nullopt;
  }
  // An unedited VRT equals a fresh one of the same dataset. The fresh one is also written as text
  // and opened again, so that GDAL rounds and normalises both alike.
  const Dataset filtered = open_raster(name.toStdString());
  const Dataset fresh =
      open_raster(plugin::serialized(plugin::tree_of_vrt(vrt_of(filtered).get()).get()));
  if (layout_of(fresh) != layout_of(vrt)) return std::nullopt;
  return DatasetName::parse(name.toStdString());
}

LayerSource detached(LayerSource layer) {
  if (layer.attachments.isEmpty() || !layer.name.startsWith(layer.attachments + '/')) return layer;
  if (std::optional<DatasetName> shown = filtered_behind(layer.name)) {
    for (Stack& link : shown->chain) link = link.without("overviews");
    layer.name = QString::fromStdString(shown->text());
  }
  return layer;
}

DatasetName inlined(std::span<const Stack> chain, const QString& source) {
  std::optional<DatasetName> earlier = filtered_behind(source);
  // A `with` past the input's bands would reach the earlier filters' second raster.
  const auto names_band = [](const Stack& link) {
    return std::ranges::any_of(link.filters(), [](const FilterSpec& filter) {
      return filter.second_band() != 0 && !plugin::awaits_second(filter);
    });
  };
  if (!earlier || earlier->chain.size() + chain.size() > kMaxChainLength ||
      std::ranges::any_of(chain, names_band)) {
    return chained(chain, source.toStdString());
  }
  for (Stack& filter : earlier->chain) filter = filter.without("overviews");
  return chained(chain, earlier->text());
}

}  // namespace gpufilter::qgis
