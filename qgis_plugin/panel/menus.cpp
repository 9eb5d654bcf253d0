// Adds the Filter panel to QGIS Desktop's menus, and takes it away.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/menus.h"

#include <qgisinterface.h>
#include <qgsapplication.h>
#include <qgsproject.h>
#include <qgspythonrunner.h>

#include <QAction>
#include <QCoreApplication>
#include <QMainWindow>
#include <QMenu>
#include <QPointer>

#include "qgis_plugin/layers/watched_draws.h"
#include "qgis_plugin/panel/panel.h"

namespace gpufilter::qgis {
namespace {

/// QGIS hands its interface only to plugins that the user has enabled, and to Python.
QgisInterface* find_desktop() {
  if (QgsApplication::platform() != "desktop" || !QgsPythonRunner::isValid()) return nullptr;
  // Within exec, or Python would print the result.
  QgsPythonRunner::run(
      "exec('QgsApplication.instance().setProperty(\"gpufilter\", qgis.utils.iface)')");
  return qobject_cast<QgisInterface*>(qApp->property("gpufilter").value<QObject*>());
}

class Menus final : public QObject {
 public:
  explicit Menus(QgisInterface& desktop) : desktop_(desktop), panel_(new Panel(desktop)) {
    desktop.addDockWidget(Qt::RightDockWidgetArea, panel_);
    panel_->hide();
    qobject_cast<QMainWindow*>(desktop.mainWindow())->restoreDockWidget(panel_);
    open_.setObjectName("mActionGpuFilterPanel");
    connect(&open_, &QAction::triggered, this, [this] {
      panel_->setUserVisible(true);
      panel_->follow_selection();
    });
    desktop.rasterMenu()->addAction(&open_);
    desktop.addCustomActionForLayerType(&open_, {}, Qgis::LayerType::Raster, /*allLayers=*/true);
    watch_draws(*QgsProject::instance(), *this);
    // The canvas must outlive the panel.
    connect(qApp, &QCoreApplication::aboutToQuit, this, remove_panel);
  }

  ~Menus() override {
    desktop_.removeCustomActionForLayerType(&open_);
    delete panel_;
  }

 private:
  QgisInterface& desktop_;
  QPointer<Panel> panel_;
  QAction open_{QIcon(":/gpufilter/icon.svg"), "Filter…"};
};

QPointer<Menus>& our_menus() {
  static QPointer<Menus> menus;
  return menus;
}

}  // namespace

void add_panel() {
  if (our_menus()) return;
  if (QgisInterface* desktop = find_desktop()) our_menus() = new Menus(*desktop);
}

void remove_panel() { delete our_menus(); }

}  // namespace gpufilter::qgis
