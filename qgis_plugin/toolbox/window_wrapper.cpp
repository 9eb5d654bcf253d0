// Keeps the widgets of a window's parameters in agreement, in each kind of dialog.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/window_wrapper.h"

#include <qgsprocessingcontext.h>
#include <qgsprocessingmodelerparameterwidget.h>

#include <QLabel>
#include <QLayout>
#include <QScopedValueRollback>

#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/parameters.h"
#include "qgis_plugin/toolbox/window_control.h"

namespace gpufilter::qgis {
namespace {

using AnyWrapper = QgsAbstractProcessingParameterWidgetWrapper;

/// The other values that setting this one calls for. A null one is the parameter's default.
QVariantMap consequences(const QString& name, const QString& value, bool has_inner) {
  if (value.isEmpty()) return {};
  QVariantMap others;
  const auto clear = [&](std::initializer_list<const char*> names) {
    for (const char* other : names) {
      if (name != other) others[other] = QVariant();
    }
  };
  if (name == kSize || name == kHeight) {
    clear({kRadius, kKernel, kKernelFile});
  } else if (name == kRadius) {
    clear({kSize, kHeight, kKernel, kKernelFile});
  } else if (name == kKernel || name == kKernelFile) {
    clear({kSize, kHeight, kRadius, kShape, kInner, kKernel, kKernelFile});
  } else if (name == kInner) {
    clear({kKernel, kKernelFile});
    others[kShape] = "annulus";
  } else if (name == kShape) {
    if (value != "square") clear({kKernel, kKernelFile});
    if (value != "annulus") clear({kInner});
    if (value == "annulus" && !has_inner) others[kInner] = 0;
  }
  return others;
}

/// The window's widgets in one dialog, or in one row of a batch. They hold its values.
class WindowGroup final : public QObject {
 public:
  WindowGroup(AnyWrapper& first, const QList<AnyWrapper*>& members) : QObject(&first) {
    for (AnyWrapper* member : members) {
      members_[member->parameterDefinition()->name()] = member;
      connect(member, &AnyWrapper::widgetValueHasChanged, this,
              [this](AnyWrapper* changed) { follow(*changed); });
    }
    if (first.type() == DialogKind::Standard) show_as_one(first);
  }

 private:
  void show_as_one(AnyWrapper& first) {
    const QString filter = first.parameterDefinition()->metadata().value(kFilterName).toString();
    control_ = new WindowControl(find_filter(filter.toStdString()),
                                 [this](const QVariantMap& edited) { set(edited); });
    QWidget& place = *first.wrappedWidget();
    delete place.parentWidget()->layout()->replaceWidget(&place, control_);
    control_->tab_after(*first.wrappedLabel());
    first.wrappedLabel()->setText("Window");
    first.wrappedLabel()->setToolTip({});
    // The group of advanced parameters shows all its children when it is opened.
    auto* hidden = new QWidget(control_);
    hidden->hide();
    for (AnyWrapper* member : members_) {
      member->wrappedWidget()->setParent(hidden);
      if (member != &first && member->wrappedLabel()) member->wrappedLabel()->setParent(hidden);
    }
    control_->display(values());
  }

  void follow(const AnyWrapper& changed) {
    if (setting_) return;
    const QString name = changed.parameterDefinition()->name();
    // A size that is cleared has its default, and yet asks for nothing.
    const auto* ours = dynamic_cast<const LineWrapper*>(&changed);
    const QString text = ours != nullptr ? ours->text() : changed.parameterValue().toString();
    set(consequences(name, text, !values().value(kInner).toString().isEmpty()));
    if (control_) control_->display(values());
  }

  void set(const QVariantMap& given) {
    const QScopedValueRollback<bool> setting(setting_, true);
    for (auto one = given.begin(); one != given.end(); ++one) {
      if (AnyWrapper* member = members_.value(one.key())) {
        member->setParameterValue(*one, context_);
      }
    }
  }

  [[nodiscard]] QVariantMap values() const {
    QVariantMap all;
    for (auto one = members_.begin(); one != members_.end(); ++one) {
      if (*one) all[one.key()] = (*one)->parameterValue();
    }
    return all;
  }

  QMap<QString, QPointer<AnyWrapper>> members_;
  QPointer<WindowControl> control_;
  QgsProcessingContext context_;
  bool setting_ = false;
};

/// The designer doesn't introduce its widgets to one another. What a model feeds is left alone.
void follow_in_designer(WindowWrapper& changed) {
  using Source = QgsProcessingModelChildParameterSource;
  const QWidget* widget = changed.wrappedWidget();
  if (widget == nullptr || !widget->isVisible()) return;  // the step is being loaded
  const QVariantMap others =
      consequences(changed.parameterDefinition()->name(), changed.text(), true);
  for (auto* row : widget->window()->findChildren<QgsProcessingModelerParameterWidget*>()) {
    const QString name = row->parameterDefinition()->name();
    if (others.contains(name) && row->value().value<Source>().source() ==
                                     Qgis::ProcessingModelChildParameterSource::StaticValue) {
      row->setWidgetValue(Source::fromStaticValue(others[name]));
    }
  }
}

}  // namespace

WindowWrapper::WindowWrapper(const QgsProcessingParameterDefinition* parameter, DialogKind mode)
    : LineWrapper(parameter, mode) {
  if (mode != DialogKind::Modeler) return;
  connect(this, &AnyWrapper::widgetValueHasChanged, this, [this] { follow_in_designer(*this); });
}

void WindowWrapper::postInitialize(const QList<AnyWrapper*>& wrappers) {
  LineWrapper::postInitialize(wrappers);
  QList<AnyWrapper*> members;
  for (AnyWrapper* wrapper : wrappers) {
    if (wrapper->parameterDefinition()->metadata().contains(kFilterName)) members.append(wrapper);
  }
  if (members.value(0) == this) new WindowGroup(*this, members);
}

}  // namespace gpufilter::qgis
