// Before and after: left of a handle that can be dragged, the map shows the input for the result.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsmaprenderercache.h>

#include <QObject>
#include <QPointer>
#include <QStringList>

class QgsMapCanvas;
class QgsMapLayer;
class QgsMapRendererQImageJob;

namespace gpufilter::qgis {

/// It is on the canvas while it lives, and leaves the map's tool as it is.
class Swipe final : public QObject {
 public:
  explicit Swipe(QgsMapCanvas& canvas);
  ~Swipe() override;

  /// `results` are the ids of the layers that `input` stands in for.
  void compare(QgsMapLayer* input, const QStringList& results);

 private:
  class Picture;
  class Handle;

  void draw();
  void stop_drawing();

  QgsMapCanvas& canvas_;
  QPointer<QgsMapLayer> input_;
  QStringList results_;
  QPointer<Picture> picture_;
  QPointer<Handle> handle_;
  QgsMapRendererCache cache_;
  QgsMapRendererQImageJob* job_ = nullptr;
};

}  // namespace gpufilter::qgis
