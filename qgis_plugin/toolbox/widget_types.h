// Has QGIS choose a parameter's widget by the `widget_type` in its metadata.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsprocessingwidgetwrapper.h>

namespace gpufilter::qgis {

/// Takes a factory whose parameterType is a `widget_type` of numbers, choices or strings. Returns
/// whether it was added.
bool add_widget_type(QgsProcessingParameterWidgetFactoryInterface* factory);

}  // namespace gpufilter::qgis
