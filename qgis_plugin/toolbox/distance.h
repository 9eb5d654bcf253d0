// A distance: a number that may end in its unit, as in 300m.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsprocessingparameters.h>

namespace gpufilter::qgis {

/// Its widget is a line of text, since a spin box drops the unit as it is typed.
class DistanceParameter final : public QgsProcessingParameterNumber {
 public:
  DistanceParameter(const QString& name, const QString& label, double least);

  [[nodiscard]] QgsProcessingParameterDefinition* clone() const override;
  bool checkValueIsAcceptable(const QVariant& value, QgsProcessingContext* context) const override;
  QString valueAsPythonString(const QVariant& value, QgsProcessingContext& context) const override;
};

/// Needs QGIS's GUI. Later calls do nothing.
void register_distance_field();

}  // namespace gpufilter::qgis
