// The Processing settings, which stand in for GDAL's configuration options.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace gpufilter::qgis {

/// Hands the settings to GDAL, for this process and those that it starts. A setting at its default
/// leaves the option as it was. Throws Error for a bad one, which is not handed on.
void apply_settings();

/// Adds them to Processing's page of options. That page is written in Python, and must be loaded.
void show_settings();

}  // namespace gpufilter::qgis
