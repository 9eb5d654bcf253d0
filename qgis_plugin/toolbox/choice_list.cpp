// QGIS's widget for choices, made to take a choice in all the ways that a run does.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/choice_list.h"

#include <qgsgui.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingguiregistry.h>
#include <qgsprocessingoutputs.h>

#include <QComboBox>
#include <memory>

#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/line_wrapper.h"

namespace gpufilter::qgis {
namespace {

class ChoiceWrapper final : public QgsAbstractProcessingParameterWidgetWrapper {
 public:
  ChoiceWrapper(const QgsProcessingParameterDefinition* parameter, DialogKind mode)
      : QgsAbstractProcessingParameterWidgetWrapper(parameter, mode),
        plain_(dynamic_cast<const QgsProcessingParameterEnum&>(*parameter)) {
    plain_.setMetadata({});
    usual_.reset(QgsGui::processingGuiRegistry()->createParameterWidgetWrapper(&plain_, mode));
    connect(usual_.get(), &ChoiceWrapper::widgetValueHasChanged, this,
            [this] { emit widgetValueHasChanged(this); });
  }

 protected:
  QWidget* createWidget() override {
    QgsProcessingContext context;
    return usual_->createWrappedWidget(context);
  }

  void setWidgetValue(const QVariant& value, QgsProcessingContext& context) override {
    const QString text = text_for_widget(plain_.name(), value, context);
    if (text.isEmpty()) {
      usual_->setParameterValue(plain_.defaultValue(), context);
    } else if (auto* list = qobject_cast<QComboBox*>(usual_->wrappedWidget())) {
      // Any other text is for the run to judge.
      const QString choice = choice_meant(plain_.name(), text, plain_.options());
      if (list->findText(choice) < 0) list->addItem(choice, choice);
      list->setCurrentText(choice);
    } else {
      usual_->setParameterValue(choices_meant(plain_.name(), text, plain_.options()), context);
    }
  }

  [[nodiscard]] QVariant widgetValue() const override { return usual_->parameterValue(); }

 private:
  QgsProcessingParameterEnum plain_;  ///< without our `widget_type`
  std::unique_ptr<QgsAbstractProcessingParameterWidgetWrapper> usual_;
};

}  // namespace

void register_choice_list() {
  [[maybe_unused]] static const bool registered = WrapperFactory<ChoiceWrapper>::add(
      kChoiceList,
      {QgsProcessingParameterEnum::typeName(), QgsProcessingParameterString::typeName(),
       QgsProcessingParameterNumber::typeName()},
      {QgsProcessingOutputString::typeName(), QgsProcessingOutputVariant::typeName(),
       QgsProcessingOutputNumber::typeName()});
}

}  // namespace gpufilter::qgis
