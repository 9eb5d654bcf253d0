// The values that a slider offers for an option.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "core/filters/catalogue.h"

namespace gpufilter::qgis {

/// Round values that the option accepts, in rising order. Empty if a slider would be of no use.
/// `on_ground` asks for a distance in metres or kilometres.
[[nodiscard]] std::vector<double> slider_stops(const OptionInfo& option, bool on_ground);

}  // namespace gpufilter::qgis
