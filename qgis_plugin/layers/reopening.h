// Gives a layer another file, or the same one afresh, without losing what the user has set.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <QVector>
#include <memory>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// A file, or a name with one in it.
[[nodiscard]] QString dataset_of(const QgsRasterLayer& layer);

/// Not so for a name such as GPUFILTER:slope:FILE, which only reads it.
[[nodiscard]] bool shows_file(const QgsRasterLayer& layer, const QString& file);

/// The layers that need reopening if the file is replaced, and that this thread may change.
[[nodiscard]] QVector<QgsRasterLayer*> those_reading(const QString& file,
                                                     QVector<QgsRasterLayer*> layers);

/// On the layer's thread. It keeps the style, the metadata and NoData settings, and an assigned CRS
/// if the file's own is as it was.
void reopen_layer(QgsRasterLayer& layer, const QString& source);

/// Reopens the layers that read a file which has been replaced, and returns those that show it.
QVector<QgsRasterLayer*> reopen_readers(const QString& file,
                                        const QVector<QgsRasterLayer*>& readers);

/// A layer that is yet to be styled. QGIS's own way of opening one computes its statistics.
[[nodiscard]] std::unique_ptr<QgsRasterLayer> open_unstyled(const QString& source);

}  // namespace gpufilter::qgis
