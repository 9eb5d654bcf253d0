// Keep and Store: a task in QGIS's status bar that writes a file and puts it on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QStringList>
#include <functional>
#include <optional>

#include "qgis_plugin/layers/algorithm_run.h"
#include "qgis_plugin/style/input_style.h"

namespace gpufilter::qgis {

struct Saved {
  QgsRasterLayer* layer = nullptr;  ///< null if the task failed or was cancelled
  QString fault;
  QStringList warnings;
};

/// What it takes to style a file whose filters the map doesn't show yet.
struct Restyling {
  InputStyle input;
  bool same_quantity = false;
};

/// The file's layer looks as `look` does now, and goes above it. Layers that already show the file
/// are renewed instead. Throws Error if another task is writing it.
void start_saving(AlgorithmRun job, QgsRasterLayer& look, const QString& name,
                  const std::optional<Restyling>& restyling,
                  std::function<void(const Saved&)> done);

}  // namespace gpufilter::qgis
