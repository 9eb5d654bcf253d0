// The input's own renderer, fitted to a result that stays among its values.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/inherited_look.h"

#include <qgscolorrampshader.h>
#include <qgscontrastenhancement.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>
#include <qgsrastershader.h>
#include <qgssinglebandpseudocolorrenderer.h>

#include <QDomDocument>
#include <algorithm>

namespace gpufilter::qgis {
namespace {

/// The attributes in which renderers keep their bands, each with the element of its stretch.
constexpr std::array<std::pair<const char*, const char*>, 6> kBandAttributes{
    {{"band", nullptr},
     {"alphaBand", nullptr},
     {"grayBand", "contrastEnhancement"},
     {"redBand", "redContrastEnhancement"},
     {"greenBand", "greenContrastEnhancement"},
     {"blueBand", "blueContrastEnhancement"}}};

/// Without a stretch QGIS spreads the type's whole range, so the mean of an ordinary Byte image,
/// which is Float32, would be flat grey. So would one that is only clipped.
void stretch_over_type(QDomElement stretch, Qgis::DataType type) {
  QDomNode algorithm = stretch.firstChildElement("algorithm").firstChild();
  if (algorithm.nodeValue() == "ClipToMinimumMaximum") {
    algorithm.setNodeValue("StretchAndClipToMinimumMaximum");
  }
  if (algorithm.nodeValue() != "NoEnhancement") return;
  QgsContrastEnhancement whole(type);
  whole.setContrastEnhancementAlgorithm(QgsContrastEnhancement::StretchToMinimumMaximum, false);
  while (stretch.hasChildNodes()) stretch.removeChild(stretch.firstChild());
  QDomDocument document = stretch.ownerDocument();
  whole.writeXml(document, stretch);
}

/// A colour table's unused entries all have one colour, and QGIS labels them with their numbers.
void drop_unused(QgsPalettedRasterRenderer::ClassData& classes) {
  constexpr int kMostOfOneColour = 8;
  std::map<QRgb, int> counts;
  for (const auto& one : classes) ++counts[one.color.rgba()];
  const auto is_filler = [&](const QgsPalettedRasterRenderer::Class& one) {
    const bool unnamed = one.label.isEmpty() || one.label == QString::number(one.value);
    return unnamed && counts[one.color.rgba()] > kMostOfOneColour;
  };
  if (std::all_of(classes.cbegin(), classes.cend(), is_filler)) return;
  classes.erase(std::remove_if(classes.begin(), classes.end(), is_filler), classes.end());
}

/// The classes of a renderer that leaves all other values blank; else none.
QgsPalettedRasterRenderer::ClassData exact_classes(const QgsRasterRenderer* renderer) {
  if (const auto* paletted = dynamic_cast<const QgsPalettedRasterRenderer*>(renderer)) {
    return paletted->classes();
  }
  const auto* coloured = dynamic_cast<const QgsSingleBandPseudoColorRenderer*>(renderer);
  if (coloured == nullptr || coloured->shader() == nullptr) return {};
  const auto* ramp =
      dynamic_cast<const QgsColorRampShader*>(coloured->shader()->rasterShaderFunction());
  if (ramp == nullptr || ramp->colorRampTypeAsQString() != "EXACT") return {};
  return QgsPalettedRasterRenderer::colorTableToClassData(ramp->colorRampItemList());
}

void blend_classes(QgsRasterLayer& layer, std::optional<double> nodata) {
  QgsPalettedRasterRenderer::ClassData classes = exact_classes(layer.renderer());
  const auto is_nodata = [&](const auto& one) { return one.value == nodata; };
  classes.erase(std::remove_if(classes.begin(), classes.end(), is_nodata), classes.end());
  if (classes.isEmpty()) return;
  drop_unused(classes);
  auto blending = blending_renderer(layer, layer.renderer()->usesBands().value(0, 1), classes);
  blending->copyCommonProperties(layer.renderer());
  layer.setRenderer(blending.release());
}

}  // namespace

Look inherited_look(const InputStyle& input, const std::map<int, int>& numbers,
                    bool between_values) {
  return [=](QgsRasterLayer& layer) {
    QDomDocument document;
    document.setContent(input.symbology);
    QDomElement renderer =
        document.documentElement().firstChildElement("pipe").firstChildElement("rasterrenderer");
    for (const auto& [attribute, stretch] : kBandAttributes) {
      if (!renderer.hasAttribute(attribute)) continue;
      const auto found = numbers.find(renderer.attribute(attribute).toInt());
      renderer.setAttribute(attribute, found != numbers.end() ? found->second : -1);
      if (found == numbers.end() || found->first < 1 || stretch == nullptr) continue;
      const Qgis::DataType type = input.bands[found->first - 1].type;
      if (type != layer.dataProvider()->dataType(found->second)) {
        stretch_over_type(renderer.firstChildElement(stretch), type);
      }
    }
    QString error;
    QgsReadWriteContext context;
    static_cast<QgsMapLayer&>(layer).readSymbology(document.documentElement(), error, context,
                                                   QgsMapLayer::Symbology);
    if (between_values) blend_classes(layer, input.bands[input.shown.front() - 1].nodata);
  };
}

}  // namespace gpufilter::qgis
