// The Processing algorithms: one for each filter, a chain written as text, and a feature stack.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <vector>

class QgsProcessingAlgorithm;

namespace gpufilter::qgis {

[[nodiscard]] std::vector<std::unique_ptr<QgsProcessingAlgorithm>> make_algorithms();

}  // namespace gpufilter::qgis
