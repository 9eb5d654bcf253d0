// The widget for one option, chosen by its declaration.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <functional>

#include "core/filters/catalogue.h"

class QWidget;

namespace gpufilter::qgis {

/// `value` and what `changed` gets are filter text, and empty for the default. A value that the
/// option can't take has its message shown within the widget.
[[nodiscard]] QWidget* option_control(const OptionInfo& option, const QString& value,
                                      std::function<void(const QString&)> changed);

/// Why the option can't take that value, whatever the others are; empty if it can.
[[nodiscard]] QString fault_in(const OptionInfo& option, const QString& value);

}  // namespace gpufilter::qgis
