// Has QGIS choose a parameter's widget by the `widget_type` in its metadata.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/widget_types.h"

#include <qgsgui.h>
#include <qgsprocessingguiregistry.h>
#include <qgsprocessingparameters.h>

#include <memory>
#include <utility>

#include "qgis_plugin/compatibility.h"

namespace gpufilter::qgis {
namespace {

using WidgetFactory = QgsProcessingParameterWidgetFactoryInterface;

struct WidgetFactories {
  QMap<QString, std::shared_ptr<WidgetFactory>> ours;
  /// QGIS lends no factory of its own, but a second registry has them all.
  QgsProcessingGuiRegistry usual;
};

/// For a QGIS that goes by a parameter's type alone. This takes the place of its factory for one
/// type, and passes on all that doesn't ask for a widget of ours.
class ChoosingFactory final : public WidgetFactory {
 public:
  ChoosingFactory(QString type, std::shared_ptr<WidgetFactories> factories)
      : type_(std::move(type)), factories_(std::move(factories)) {}

  [[nodiscard]] QString parameterType() const override { return type_; }

  QgsAbstractProcessingParameterWidgetWrapper* createWidgetWrapper(
      const QgsProcessingParameterDefinition* parameter, DialogKind mode) override {
    const QVariantMap widget = parameter->metadata().value("widget_wrapper").toMap();
    const auto ours = factories_->ours.value(widget.value("widget_type").toString());
    return ours ? ours->createWidgetWrapper(parameter, mode)
                : factories_->usual.createParameterWidgetWrapper(parameter, mode);
  }

  QgsProcessingModelerParameterWidget* createModelerWidgetWrapper(
      QgsProcessingModelAlgorithm* model, const QString& step,
      const QgsProcessingParameterDefinition* parameter, QgsProcessingContext& context) override {
    return factories_->usual.createModelerParameterWidget(model, step, parameter, context);
  }

  QgsProcessingAbstractParameterDefinitionWidget* createParameterDefinitionWidget(
      QgsProcessingContext& context, const QgsProcessingParameterWidgetContext& widget_context,
      const QgsProcessingParameterDefinition* definition,
      const QgsProcessingAlgorithm* algorithm) override {
    return factories_->usual.createParameterDefinitionWidget(type_, context, widget_context,
                                                             definition, algorithm);
  }

 protected:
  // Only the base's createModelerWidgetWrapper asks for these.
  [[nodiscard]] QStringList compatibleParameterTypes() const override { return {}; }
  [[nodiscard]] QStringList compatibleOutputTypes() const override { return {}; }

 private:
  QString type_;
  std::shared_ptr<WidgetFactories> factories_;
};

/// The result lives as long as the registry.
WidgetFactories& start_choosing(QgsProcessingGuiRegistry& registry) {
  const auto factories = std::make_shared<WidgetFactories>();
  for (const QString& type :
       {QgsProcessingParameterNumber::typeName(), QgsProcessingParameterEnum::typeName(),
        QgsProcessingParameterString::typeName()}) {
    // This forgets whichever factory has the type, and deletes the one that it is given.
    registry.removeParameterWidgetFactory(new ChoosingFactory(type, factories));
    registry.addParameterWidgetFactory(new ChoosingFactory(type, factories));
  }
  return *factories;
}

}  // namespace

bool add_widget_type(WidgetFactory* factory) {
  QgsProcessingGuiRegistry& registry = *QgsGui::processingGuiRegistry();
  if (kHasWidgetTypes) return registry.addParameterWidgetFactory(factory);
  static WidgetFactories& factories = start_choosing(registry);
  factories.ours[factory->parameterType()].reset(factory);
  return true;
}

}  // namespace gpufilter::qgis
