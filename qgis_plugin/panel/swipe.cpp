// Before and after: left of a handle that can be dragged, the map shows the input for the result.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/swipe.h"

#include <qgsannotationlayer.h>
#include <qgsmapcanvas.h>
#include <qgsmapcanvasitem.h>
#include <qgsmaprendererparalleljob.h>
#include <qgsproject.h>

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <utility>

namespace gpufilter::qgis {

/// As an item of the canvas, it follows pans and zooms until it is drawn again.
class Swipe::Picture final : public QObject, public QgsMapCanvasItem {
 public:
  explicit Picture(QgsMapCanvas& canvas) : QgsMapCanvasItem(&canvas) {
    setZValue(-9);  // just above the map
  }

  void set_image(const QImage& image, const QgsMapSettings& settings) {
    image_ = image;
    const QgsPointXY corner = settings.mapToPixel().toMapCoordinates(0, 0);
    const QSizeF size = QSizeF(settings.outputSize()) * settings.mapUnitsPerPixel();
    setRect(QgsRectangle(corner, corner + QgsVector(size.width(), -size.height())));
  }

  /// In the canvas's pixels.
  void set_edge(int x) {
    edge_ = x;
    update();
  }

  void paint(QPainter* painter) override {
    const QRectF left(0, 0, edge_, mMapCanvas->height());
    painter->setClipRect(painter->worldTransform().inverted().mapRect(left), Qt::IntersectClip);
    // An item's bounds have a margin of one pixel.
    const QSize size = (boundingRect().size() - QSizeF(2, 2)).toSize();
    painter->drawImage(QRect(QPoint(), size), image_);
  }

 private:
  QImage image_;
  int edge_ = 0;
};

class Swipe::Handle final : public QWidget {
 public:
  Handle(QWidget& map, Picture& picture) : QWidget(&map), picture_(&picture) {
    setObjectName("swipe handle");
    setCursor(Qt::SplitHCursor);
    map.installEventFilter(this);
    place();
    show();
  }

 protected:
  bool eventFilter(QObject* /*map*/, QEvent* event) override {
    if (event->type() == QEvent::Resize) place();
    return false;
  }

  // Accepted, so that the map's tool doesn't get them.
  void mousePressEvent(QMouseEvent* event) override { grip_ = event->pos().x() - width() / 2; }
  void mouseReleaseEvent(QMouseEvent* /*event*/) override {}
  void mouseDoubleClickEvent(QMouseEvent* event) override { mousePressEvent(event); }

  void mouseMoveEvent(QMouseEvent* event) override {
    const double x = mapToParent(event->pos()).x() - grip_;
    share_ = std::clamp(x / parentWidget()->width(), 0.0, 1.0);
    place();
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    const int middle = width() / 2;
    painter.fillRect(middle - 2, 0, 4, height(), QColor(0, 0, 0, 110));
    painter.fillRect(middle - 1, 0, 2, height(), Qt::white);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QColor(0, 0, 0, 110));
    painter.setBrush(Qt::white);
    const QRect label = label_rect().adjusted(1, 1, -1, -1);
    painter.drawRoundedRect(label, label.height() / 2.0, label.height() / 2.0);
    painter.setPen(Qt::black);
    painter.drawText(label.adjusted(0, 0, -middle, 0), Qt::AlignCenter, "Before");
    painter.drawText(label.adjusted(middle, 0, 0, 0), Qt::AlignCenter, "After");
    painter.setPen(Qt::gray);
    painter.drawLine(middle, label.top() + 5, middle, label.bottom() - 4);
  }

 private:
  [[nodiscard]] QRect label_rect() const {
    return {0, height() / 2 - fontMetrics().height(), width(), 2 * fontMetrics().height()};
  }

  void place() {
    const int edge = qRound(share_ * parentWidget()->width());
    const int half = fontMetrics().horizontalAdvance("Before") + 20;
    setGeometry(edge - half, 0, 2 * half, parentWidget()->height());
    setMask(QRegion(half - 6, 0, 12, height()) + label_rect());
    if (picture_) picture_->set_edge(edge);
  }

  QPointer<Picture> picture_;
  double share_ = 0.5;
  int grip_ = 0;
};

Swipe::Swipe(QgsMapCanvas& canvas)
    : canvas_(canvas),
      picture_(new Picture(canvas)),
      handle_(new Handle(*canvas.viewport(), *picture_)) {
  connect(&canvas, &QgsMapCanvas::renderStarting, this, [this] { draw(); });
}

Swipe::~Swipe() {
  stop_drawing();
  delete handle_;
  delete picture_;
}

void Swipe::compare(QgsMapLayer* input, const QStringList& results) {
  if (input == input_ && results == results_) return;
  input_ = input;
  results_ = results;
  draw();
}

void Swipe::draw() {
  stop_drawing();
  QgsMapSettings settings = canvas_.mapSettings();
  QList<QgsMapLayer*> layers{QgsProject::instance()->mainAnnotationLayer()};
  for (QgsMapLayer* layer : settings.layers()) {
    QgsMapLayer* shown = results_.contains(layer->id()) ? input_.data() : layer;
    if (shown != nullptr && !layers.contains(shown)) layers.append(shown);
  }
  settings.setLayers(layers);
  QgsMapRendererQImageJob* job = job_ = new QgsMapRendererParallelJob(settings);
  job->setCache(&cache_);  // so a change of the filters costs this side nothing
  connect(job, &QgsMapRendererJob::finished, job, &QObject::deleteLater);
  connect(job, &QgsMapRendererJob::finished, this, [this, job, settings] {
    job_ = nullptr;
    if (picture_) picture_->set_image(job->renderedImage(), settings);
  });
  job->start();
}

void Swipe::stop_drawing() {
  QgsMapRendererQImageJob* job = std::exchange(job_, nullptr);
  if (job == nullptr) return;
  job->disconnect(this);
  job->setCache(nullptr);
  job->cancelWithoutBlocking();
}

}  // namespace gpufilter::qgis
