// Keeps the widgets of a window's parameters in agreement, in each kind of dialog.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/line_wrapper.h"

namespace gpufilter::qgis {

/// In a row of a batch and in the model designer, setting one way to give the window clears the
/// others. An ordinary dialog hides them all behind one WindowControl.
class WindowWrapper : public LineWrapper {
 public:
  WindowWrapper(const QgsProcessingParameterDefinition* parameter, DialogKind mode);

  void postInitialize(const QList<QgsAbstractProcessingParameterWidgetWrapper*>& wrappers) override;
};

}  // namespace gpufilter::qgis
