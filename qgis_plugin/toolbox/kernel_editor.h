// The widget for a kernel: its text, and a table in which to edit it.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

class QLineEdit;
class QPushButton;

namespace gpufilter::qgis {

/// The `widget_type` of a string parameter that holds a kernel.
inline constexpr const char* kKernelEditor = "gpufilter_kernel";

/// A button that edits the kernel in that line as a table, and then sets the line's text.
[[nodiscard]] QPushButton* kernel_table_button(QLineEdit& line);

/// Only in a program that has a GUI. Later calls do nothing.
void register_kernel_editor();

}  // namespace gpufilter::qgis
