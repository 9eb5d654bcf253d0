// A number that may be more than a number, as a distance of 300m or a size of 7x3 is.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/typed_number.h"

#include <qgsprocessingoutputs.h>
#include <qgsprocessingutils.h>

#include <cmath>

#include "core/text/text.h"
#include "qgis_plugin/toolbox/stepper.h"
#include "qgis_plugin/toolbox/window_wrapper.h"

namespace gpufilter::qgis {
namespace {

bool is_typed(const QVariant& value) {
  return value.userType() == QMetaType::QString && !value.toString().isEmpty();
}

class NumberWrapper final : public WindowWrapper {
 public:
  using WindowWrapper::WindowWrapper;

 protected:
  QWidget* createWidget() override {
    auto* stepper = new Stepper;
    if (is_side()) stepper->set_steps(Stepper::Steps::odd);
    use_line(stepper->line(), is_side() ? "Not set" : "Such as 10 or 300m");
    return stepper;
  }

  /// A bad number stays text, or the model designer would drop it without a word.
  [[nodiscard]] QVariant widgetValue() const override {
    const QString text = line() != nullptr ? typed_number(*line()) : QString();
    if (text.isEmpty()) return parameterDefinition()->defaultValue();
    const std::optional<double> number = parse_number(text.toStdString());
    if (!number || !parameterDefinition()->checkValueIsAcceptable(*number)) return text;
    if (!is_side()) return *number;
    return *number == std::floor(*number) ? QVariant(static_cast<int>(*number)) : text;
  }

 private:
  [[nodiscard]] bool is_side() const {
    return parameterDefinition()->name() == kSize || parameterDefinition()->name() == kHeight;
  }
};

}  // namespace

QgsProcessingParameterDefinition* TypedNumber::clone() const { return new TypedNumber(*this); }

bool TypedNumber::checkValueIsAcceptable(const QVariant& value,
                                         QgsProcessingContext* context) const {
  return is_typed(value) || QgsProcessingParameterNumber::checkValueIsAcceptable(value, context);
}

QString TypedNumber::valueAsPythonString(const QVariant& value,
                                         QgsProcessingContext& context) const {
  return is_typed(value) && !parse_number(value.toString().toStdString())
             ? QgsProcessingUtils::stringToPythonLiteral(value.toString())
             : QgsProcessingParameterNumber::valueAsPythonString(value, context);
}

void register_number_field() {
  [[maybe_unused]] static const bool registered = WrapperFactory<NumberWrapper>::add(
      kNumberField,
      {QgsProcessingParameterNumber::typeName(), QgsProcessingParameterString::typeName(),
       QgsProcessingParameterDistance::typeName(), QgsProcessingParameterDuration::typeName(),
       QgsProcessingParameterScale::typeName()},
      {QgsProcessingOutputNumber::typeName(), QgsProcessingOutputVariant::typeName(),
       QgsProcessingOutputString::typeName()});
}

}  // namespace gpufilter::qgis
