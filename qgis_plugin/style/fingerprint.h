// Tells whether the user has changed a renderer that we made.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

class QgsRasterRenderer;

namespace gpufilter::qgis {

/// Its kind, bands, colours and limits. Layer Properties builds a renderer anew, with other XML but
/// with the same of these.
[[nodiscard]] QString fingerprint_of(const QgsRasterRenderer& renderer);

}  // namespace gpufilter::qgis
