// The widget for a kernel: its text, and a table in which to edit it.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace gpufilter::qgis {

/// The `widget_type` of a string parameter that holds a kernel.
inline constexpr const char* kKernelEditor = "gpufilter_kernel";

/// Only in a program that has a GUI. Later calls do nothing.
void register_kernel_editor();

}  // namespace gpufilter::qgis
