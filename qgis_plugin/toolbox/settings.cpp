// The Processing settings, which stand in for GDAL's configuration options.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/settings.h"

#include <cpl_conv.h>
#include <qgspythonrunner.h>
#include <qgssettings.h>

#include <QFile>
#include <mutex>

#include "core/system/error.h"
#include "core/system/settings.h"

namespace gpufilter::qgis {
namespace {

class Setting {
 public:
  explicit Setting(const char* option) : option_(option) {}

  template <class Parse>
  void apply(const Parse& parse) {
    const QByteArray value =
        QgsSettings().value(QString("Processing/Configuration/") + option_).toString().toUtf8();
    try {
      static_cast<void>(parse(value.constData()));
    } catch (const Error& error) {
      throw Error(std::string(error.what()) +
                  " (Settings > Options > Processing > Providers > GPU filters)");
    }
    if (value == applied_) return;
    if (applied_.isEmpty()) before_ = CPLGetConfigOption(option_, "");
    applied_ = value;
    const QByteArray& wanted = value.isEmpty() ? before_ : value;
    CPLSetConfigOption(option_, wanted.constData());
    qputenv(option_, wanted);  // the gdal: algorithms are child processes
  }

 private:
  const char* option_;
  QByteArray before_;
  QByteArray applied_;
};

}  // namespace

void apply_settings() {
  static std::mutex mutex;
  static Setting device("GPUFILTER_DEVICE");
  static Setting memory("GPUFILTER_GPU_MEMORY");
  const std::scoped_lock lock(mutex);
  device.apply(parse_device);
  memory.apply(parse_gpu_memory);
}

void show_settings() {
  QFile script(":/gpufilter/settings_page.py");
  if (!QgsPythonRunner::isValid() || !script.open(QIODevice::ReadOnly)) return;
  // In a scope of its own, so that it leaves no names in the user's console.
  QgsPythonRunner::run(
      QString("exec(bytes.fromhex('%1'), {})").arg(QString(script.readAll().toHex())));
}

}  // namespace gpufilter::qgis
