// QGIS's widget for choices, made to take a choice in all the ways that a run does.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace gpufilter::qgis {

/// Its `widget_type`.
inline constexpr const char* kChoiceList = "gpufilter_choice";

/// Needs QGIS's GUI. Later calls do nothing.
void register_choice_list();

}  // namespace gpufilter::qgis
