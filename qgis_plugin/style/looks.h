// The renderers of results that don't look like their input.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgspalettedrasterrenderer.h>

#include <QString>
#include <array>
#include <functional>
#include <memory>
#include <span>

#include "core/filters/declaration.h"
#include "qgis_plugin/style/stretch.h"

class QgsRasterLayer;

namespace gpufilter::qgis {

/// Made on any thread, and called on the layer's.
using Look = std::function<void(QgsRasterLayer&)>;

struct Channel {
  int band = -1;  ///< from 1; -1 for none
  Stretch stretch;
};

/// `unit` is the band's, and may be empty.
[[nodiscard]] Look grey_look(Channel channel, const QString& unit);
[[nodiscard]] Look diverging_look(Channel channel, const QString& unit);

/// Red, green and blue.
[[nodiscard]] Look colour_look(const std::array<Channel, 3>& channels);

/// For bearings from 0 to 360.
[[nodiscard]] Look compass_look(int band);

/// With `blended`, values between the classes get colours between theirs.
[[nodiscard]] Look classes_look(int band, std::span<const Category> categories, bool blended);

/// A renderer that gives the classes their colours, and values between them colours between those.
[[nodiscard]] std::unique_ptr<QgsRasterRenderer> blending_renderer(
    QgsRasterLayer& layer, int band, const QgsPalettedRasterRenderer::ClassData& classes);

}  // namespace gpufilter::qgis
