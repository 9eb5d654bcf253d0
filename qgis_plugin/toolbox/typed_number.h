// A number that may be more than a number, as a distance of 300m or a size of 7x3 is.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsprocessingparameters.h>

namespace gpufilter::qgis {

/// The `widget_type` of a TypedNumber. QGIS's own spin box drops a unit as it is typed.
inline constexpr const char* kNumberField = "gpufilter_number";

/// Text is for the filter to judge, which can say what is wrong.
class TypedNumber final : public QgsProcessingParameterNumber {
 public:
  using QgsProcessingParameterNumber::QgsProcessingParameterNumber;

  [[nodiscard]] QgsProcessingParameterDefinition* clone() const override;
  bool checkValueIsAcceptable(const QVariant& value, QgsProcessingContext* context) const override;
  QString valueAsPythonString(const QVariant& value, QgsProcessingContext& context) const override;
};

/// Needs QGIS's GUI. Later calls do nothing.
void register_number_field();

}  // namespace gpufilter::qgis
