// The algorithm that stores a project's virtual layers, so that it opens without our plugin.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

class QgsProcessingAlgorithm;

namespace gpufilter::qgis {

[[nodiscard]] std::unique_ptr<QgsProcessingAlgorithm> make_store_layers();

}  // namespace gpufilter::qgis
