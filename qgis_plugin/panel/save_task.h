// Keep and Store: a task in QGIS's status bar that writes a file and puts it on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QStringList>
#include <functional>

#include "qgis_plugin/layers/algorithm_run.h"

namespace gpufilter::qgis {

struct Saved {
  QgsRasterLayer* layer = nullptr;  ///< null if the task failed or was cancelled
  QString fault;
  QStringList warnings;
};

/// The file's layer is styled as `look` is now, and goes above it. Layers that already show the
/// file are renewed instead.
void start_saving(const AlgorithmRun& job, QgsRasterLayer& look, const QString& name,
                  std::function<void(const Saved&)> done);

}  // namespace gpufilter::qgis
