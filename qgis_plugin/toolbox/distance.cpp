// A distance: a number that may end in its unit, as in 300m.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/distance.h"

#include <qgsprocessingoutputs.h>
#include <qgsprocessingutils.h>

#include <QLocale>

#include "core/text/text.h"
#include "qgis_plugin/toolbox/line_wrapper.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kDistanceField = "gpufilter_distance";
constexpr double kMostMetres = 1e7;

/// Text that is more than a number is for the filter to judge, which can say what is wrong.
bool has_unit(const QVariant& value) {
  return value.userType() == QMetaType::QString && !value.toString().isEmpty() &&
         !parse_number(value.toString().toStdString());
}

class DistanceWrapper final : public LineWrapper {
 public:
  using LineWrapper::LineWrapper;

 protected:
  QWidget* createWidget() override { return make_line("Not set; for example 10 or 300m"); }

  [[nodiscard]] QVariant widgetValue() const override {
    const QString text =
        LineWrapper::widgetValue().toString().trimmed().replace(QLocale().decimalPoint(), '.');
    if (const auto number = parse_number(text.toStdString())) return *number;
    return text.isEmpty() ? QVariant() : text;
  }
};

}  // namespace

DistanceParameter::DistanceParameter(const QString& name, const QString& label, double least)
    : QgsProcessingParameterNumber(name, label, Qgis::ProcessingNumberParameterType::Double, {},
                                   true, least, kMostMetres) {
  setMetadata({{"widget_wrapper", QVariantMap{{"widget_type", kDistanceField}}}});
}

QgsProcessingParameterDefinition* DistanceParameter::clone() const {
  return new DistanceParameter(*this);
}

bool DistanceParameter::checkValueIsAcceptable(const QVariant& value,
                                               QgsProcessingContext* context) const {
  return has_unit(value) || QgsProcessingParameterNumber::checkValueIsAcceptable(value, context);
}

QString DistanceParameter::valueAsPythonString(const QVariant& value,
                                               QgsProcessingContext& context) const {
  return has_unit(value) ? QgsProcessingUtils::stringToPythonLiteral(value.toString())
                         : QgsProcessingParameterNumber::valueAsPythonString(value, context);
}

void register_distance_field() {
  [[maybe_unused]] static const bool registered = WrapperFactory<DistanceWrapper>::add(
      kDistanceField,
      {QgsProcessingParameterNumber::typeName(), QgsProcessingParameterString::typeName(),
       QgsProcessingParameterDistance::typeName(), QgsProcessingParameterDuration::typeName(),
       QgsProcessingParameterScale::typeName()},
      {QgsProcessingOutputNumber::typeName(), QgsProcessingOutputVariant::typeName(),
       QgsProcessingOutputString::typeName()});
}

}  // namespace gpufilter::qgis
