// The Processing algorithms: one for each filter, and one for a chain written as text.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <vector>

class QgsProcessingAlgorithm;

namespace gpufilter::qgis {

[[nodiscard]] std::vector<std::unique_ptr<QgsProcessingAlgorithm>> make_algorithms();

}  // namespace gpufilter::qgis
