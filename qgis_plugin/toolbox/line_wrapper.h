// The base of our parameters' widgets: a line of text.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsmessagelog.h>
#include <qgsprocessingparameters.h>
#include <qgsprocessingwidgetwrapper.h>

#include <QLineEdit>
#include <QPointer>

#include "core/system/error.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/parameter_values.h"
#include "qgis_plugin/toolbox/widget_types.h"

namespace gpufilter::qgis {

/// "?" for a value that has no text, so that no default runs in its place.
inline QString text_for_widget(const QString& name, const QVariant& value,
                               const QgsProcessingContext& context) {
  try {
    return Values{{{name, value}}, context}.text(name);
  } catch (const Error& error) {
    QgsMessageLog::logMessage(error.what(), "GPU filters", Qgis::MessageLevel::Warning);
    return "?";
  }
}

class LineWrapper : public QgsAbstractProcessingParameterWidgetWrapper {
 public:
  using QgsAbstractProcessingParameterWidgetWrapper::QgsAbstractProcessingParameterWidgetWrapper;

  [[nodiscard]] QString text() const { return line_ ? line_->text().trimmed() : QString(); }

 protected:
  void use_line(QLineEdit& line, const QString& placeholder) {
    line_ = &line;
    line.setMaxLength(static_cast<int>(kMaxFilterTextBytes));
    line.setPlaceholderText(placeholder);
    line.setToolTip(parameterDefinition()->toolTip());
    connect(&line, &QLineEdit::textChanged, this, [this] { emit widgetValueHasChanged(this); });
  }

  [[nodiscard]] const QLineEdit* line() const { return line_; }

  void setWidgetValue(const QVariant& value, QgsProcessingContext& context) override {
    if (line_) line_->setText(text_for_widget(parameterDefinition()->name(), value, context));
  }

  [[nodiscard]] QVariant widgetValue() const override {
    return text().isEmpty() ? QVariant() : text();
  }

 private:
  QPointer<QLineEdit> line_;
};

/// Makes a Wrapper for parameters with that `widget_type`. In a model they can take the values of
/// inputs and outputs of those types.
template <class Wrapper>
class WrapperFactory final : public QgsProcessingParameterWidgetFactoryInterface {
 public:
  static bool add(const char* widget_type, const QStringList& inputs, const QStringList& outputs) {
    return add_widget_type(new WrapperFactory(widget_type, inputs, outputs));
  }

  [[nodiscard]] QString parameterType() const override { return widget_type_; }

  QgsAbstractProcessingParameterWidgetWrapper* createWidgetWrapper(
      const QgsProcessingParameterDefinition* parameter, DialogKind mode) override {
    return new Wrapper(parameter, mode);
  }

 protected:
  [[nodiscard]] QStringList compatibleParameterTypes() const override { return inputs_; }
  [[nodiscard]] QStringList compatibleOutputTypes() const override { return outputs_; }

 private:
  WrapperFactory(const char* widget_type, QStringList inputs, QStringList outputs)
      : widget_type_(widget_type), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  const char* widget_type_;
  QStringList inputs_;
  QStringList outputs_;
};

}  // namespace gpufilter::qgis
