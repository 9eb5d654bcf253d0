// Shows a guard's complaint in a QGIS of any version, whose classes it knows only by name.
#include <QApplication>
#include <QMainWindow>
#include <QTimer>

namespace {

/// Returns false until the window is up. QGIS loads its providers while it is still making that.
bool push(const QString& text) {
  for (QWidget* top : QApplication::topLevelWidgets()) {
    if (!top->inherits("QgisApp") || !top->isVisible()) continue;
    for (QObject* child : qobject_cast<QMainWindow*>(top)->centralWidget()->children()) {
      if (!child->inherits("QgsMessageBar")) continue;
      QMetaObject::invokeMethod(child, "pushCritical", Q_ARG(QString, "GPU filters"),
                                Q_ARG(QString, text.toHtmlEscaped()));
    }
    return true;
  }
  return false;
}

}  // namespace

extern "C" Q_DECL_EXPORT void show_notice(const char* text) {
  auto* application = qobject_cast<QApplication*>(QCoreApplication::instance());
  if (application == nullptr) return;
  auto* timer = new QTimer(application);
  QObject::connect(timer, &QTimer::timeout, [timer, text = QString::fromUtf8(text)] {
    if (push(text)) timer->stop();
  });
  timer->start(500);
}
