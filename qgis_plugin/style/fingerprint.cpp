// Tells whether the user has changed a renderer that we made.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/fingerprint.h"

#include <qgscontrastenhancement.h>
#include <qgsmultibandcolorrenderer.h>
#include <qgssinglebandgrayrenderer.h>
#include <qgssinglebandpseudocolorrenderer.h>

namespace gpufilter::qgis {

QString fingerprint_of(const QgsRasterRenderer& renderer) {
  QStringList parts{renderer.type()};
  for (const int band : renderer.usesBands()) parts << QString::number(band);
  for (const auto& item : renderer.legendSymbologyItems()) parts << item.second.name();
  const auto add_limits = [&](double low, double high) {
    parts << QString::number(low, 'g', 4) << QString::number(high, 'g', 4);
  };
  const auto add_stretch = [&](const QgsContrastEnhancement* stretch) {
    if (stretch != nullptr) add_limits(stretch->minimumValue(), stretch->maximumValue());
  };
  if (const auto* grey = dynamic_cast<const QgsSingleBandGrayRenderer*>(&renderer)) {
    add_stretch(grey->contrastEnhancement());
  } else if (const auto* colour = dynamic_cast<const QgsMultiBandColorRenderer*>(&renderer)) {
    add_stretch(colour->redContrastEnhancement());
    add_stretch(colour->greenContrastEnhancement());
    add_stretch(colour->blueContrastEnhancement());
  } else if (const auto* ramp = dynamic_cast<const QgsSingleBandPseudoColorRenderer*>(&renderer)) {
    add_limits(ramp->classificationMin(), ramp->classificationMax());
  }
  return parts.join(' ');
}

}  // namespace gpufilter::qgis
