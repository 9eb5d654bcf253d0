// A chain in words, for a layer's name and its properties.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

#include "core/text/stack.h"

namespace gpufilter::qgis {

/// Such as "median 7, tpi 300m".
[[nodiscard]] QString short_label(const Chain& chain);

/// The filter text as a user would write it for the same input.
[[nodiscard]] QString text_to_copy(const Chain& chain);

/// The same, with very long links cut short.
[[nodiscard]] QString text_to_show(const Chain& chain);

}  // namespace gpufilter::qgis
