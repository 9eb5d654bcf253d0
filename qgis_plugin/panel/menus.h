// Adds the Filter panel to QGIS Desktop's menus, and takes it away.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace gpufilter::qgis {

/// Does nothing in a program without a main window, or if the panel is already there.
void add_panel();

void remove_panel();

}  // namespace gpufilter::qgis
