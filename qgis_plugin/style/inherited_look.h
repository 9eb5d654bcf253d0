// The input's own renderer, fitted to a result that stays among its values.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "qgis_plugin/style/input_style.h"
#include "qgis_plugin/style/looks.h"

namespace gpufilter::qgis {

/// `numbers` gives the result's band for each of the input's, and has all that the input shows.
[[nodiscard]] Look inherited_look(const InputStyle& input, const std::map<int, int>& numbers,
                                  bool between_values);

}  // namespace gpufilter::qgis
