// The Filter panel's dock.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/panel.h"

#include <qgisinterface.h>
#include <qgsapplication.h>
#include <qgsmapcanvas.h>
#include <qgsmaplayercombobox.h>
#include <qgsmessagebar.h>
#include <qgsprocessingutils.h>
#include <qgsproject.h>
#include <qgsrasterfilewriter.h>

#include <QAction>
#include <QCheckBox>
#include <QClipboard>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <algorithm>

#include "qgis_plugin/layers/names.h"
#include "qgis_plugin/layers/watched_draws.h"
#include "qgis_plugin/panel/labels.h"
#include "qgis_plugin/panel/save_task.h"
#include "qgis_plugin/panel/step_list.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

template <class Widget, class... Arguments>
Widget* named(const char* name, const char* help, Arguments... arguments) {
  auto* widget = new Widget(arguments...);
  widget->setObjectName(name);
  widget->setToolTip(tip(help));
  return widget;
}

QgsMapLayerComboBox* raster_box(const char* name, const char* help) {
  auto* box = named<QgsMapLayerComboBox>(name, help);
  box->setFilters(Qgis::LayerFilter::RasterLayer);
  box->setAllowEmptyLayer(true);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  return box;
}

QgsRasterLayer* layer_in(const QgsMapLayerComboBox& box) {
  return qobject_cast<QgsRasterLayer*>(box.currentLayer());
}

bool is_raster_extension(const QString& extension) {
  return !QgsRasterFileWriter::driverForExtension(extension).isEmpty();
}

}  // namespace

Panel::Panel(QgisInterface& desktop)
    : QgsDockWidget("Filter", desktop.mainWindow()),
      desktop_(desktop),
      layer_(raster_box("layer", "A layer to filter, or a virtual one whose filters to edit.")),
      input_(new Note("input", Note::Kind::remark)),
      second_label_(new QLabel("Second layer")),
      second_(raster_box("second layer", "A layer on the same grid. Its first band is used.")),
      steps_(new StepList([this] { change(); })),
      warnings_(new Note("warnings", Note::Kind::fault)),
      compare_(named<QCheckBox>("compare", "Drag the handle on the map.", "Before and after")),
      text_(named<QLineEdit>("text", "For gdal raster gpufilter, or the chain algorithm.")),
      device_(new Note("device", Note::Kind::remark)),
      discard_(named<QPushButton>("discard", "Removes the draft from the map.", "Discard")),
      keep_(named<QPushButton>("keep", "Writes a small VRT, which needs its input and this plugin.",
                               "Keep…")),
      store_(
          named<QPushButton>("store", "Writes every cell to a file, in the background.", "Store…")),
      tuning_(
          *desktop.mapCanvas(),
          [this](Tuning::News news) {
            if (news == Tuning::News::inputs) steps_->set_steps(tuning_.state().steps);
            if (news == Tuning::News::selection) desktop_.setActiveLayer(tuning_.state().picked);
            show_status();
          },
          [this](const QString& path, const Saved& saved) { report(path, saved); }) {
  setObjectName("GpuFilterPanel");  // QGIS remembers its place by this
  lay_out();
  listen();
  show_status();
}

void Panel::lay_out() {
  auto* layers = new QFormLayout;
  layers->addRow("Layer", layer_);
  layers->addRow(second_label_, second_);
  text_->setReadOnly(true);
  text_->setMaxLength(static_cast<int>(kMaxFilterTextBytes));
  text_->setPlaceholderText("Filter text");
  QAction* copy = text_->addAction(QgsApplication::getThemeIcon("/mActionEditCopy.svg"),
                                   QLineEdit::TrailingPosition);
  copy->setObjectName("copy");
  copy->setToolTip("Copy the filter text");
  connect(copy, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(text_->text()); });
  auto* buttons = new QHBoxLayout;
  for (QPushButton* button : {discard_, keep_, store_}) buttons->addWidget(button);

  setWidget(new QWidget);
  auto* layout = new QVBoxLayout(widget());
  layout->addLayout(layers);
  layout->addWidget(input_);
  layout->addWidget(steps_, 1);
  layout->addWidget(warnings_);
  layout->addWidget(compare_);
  layout->addWidget(text_);
  layout->addWidget(device_);
  device_->show();  // also when empty, so that the controls stay in place
  layout->addLayout(buttons);
}

void Panel::listen() {
  // A box also changes when layers come and go, which is not the user's choice.
  connect(layer_, qOverload<int>(&QComboBox::activated), this, [this] {
    QgsRasterLayer* layer = layer_in(*layer_);
    tuning_.pick(layer);
    desktop_.setActiveLayer(layer);
  });
  connect(second_, qOverload<int>(&QComboBox::activated), this, [this] {
    const QgsRasterLayer* second = layer_in(*second_);
    tuning_.change(steps_->steps(), second != nullptr ? second->id() : QString());
  });
  connect(compare_, &QCheckBox::toggled, this, [this] { update_swipe(); });
  connect(discard_, &QPushButton::clicked, this, [this] { tuning_.discard(); });
  connect(keep_, &QPushButton::clicked, this,
          [this] { ask_for_file("Keep as a virtual raster", "vrt", "Virtual raster (*.vrt)"); });
  connect(store_, &QPushButton::clicked, this, [this] {
    ask_for_file("Store the filtered cells", "tif",
                 "GeoTIFF (*.tif *.tiff);;Another format, by its extension (*)");
  });
  connect(&desktop_, &QgisInterface::currentLayerChanged, this, [this] { follow_selection(); });
  connect(this, &QgsDockWidget::openedStateChanged, this, [this] {
    if (!tuning_.state().picked) follow_selection();
    update_swipe();
  });
  // Queued, as the canvas counts as drawing only between the two.
  for (const auto signal : {&QgsMapCanvas::renderStarting, &QgsMapCanvas::mapCanvasRefreshed}) {
    connect(desktop_.mapCanvas(), signal, this, [this] { show_device(); }, Qt::QueuedConnection);
  }
  connect(QgsProject::instance(), &QgsProject::layersAdded, this, [this] { show_status(); });
}

void Panel::follow_selection() {
  auto* layer = qobject_cast<QgsRasterLayer*>(desktop_.activeLayer());
  if (layer != nullptr && isVisible()) tuning_.pick(layer);
}

void Panel::change() { tuning_.change(steps_->steps(), tuning_.state().second); }

void Panel::show_status() {
  const Tuning::State& state = tuning_.state();
  layer_->setLayer(state.picked);
  const QgsRasterLayer* input = state.origin ? state.origin->input_layer() : nullptr;
  input_->say(input != nullptr && input != state.picked ? "Its input is " + input->name() : "");
  const bool takes_second = std::ranges::any_of(state.steps, &Step::takes_second_layer);
  if (takes_second) {
    second_->setExceptedLayerList({state.draft});
    second_->setLayer(QgsProject::instance()->mapLayer(state.second));
  }
  second_label_->setVisible(takes_second);
  second_->setVisible(takes_second);
  steps_->setEnabled(state.origin.has_value());
  steps_->show_fault(state.fault);
  warnings_->say(state.warnings.join('\n'));
  if (text_->text() != state.text) {
    text_->setText(state.text);
    text_->setCursorPosition(0);
  }
  compare_->setEnabled(!state.result.isNull());
  discard_->setEnabled(state.draft || !state.fault.isEmpty());
  const bool can_save = state.result && !state.text.isEmpty() && state.fault.isEmpty();
  keep_->setEnabled(can_save);
  store_->setEnabled(can_save);
  show_device();
  update_swipe();
}

void Panel::show_device() {
  QgsRasterLayer* result = tuning_.state().result;
  const QString device = result != nullptr ? device_that_drew(*result) : QString();
  const auto colon = device.indexOf(": ");
  if (tuning_.busy() || (result != nullptr && desktop_.mapCanvas()->isDrawing())) {
    device_->setText("Working…");
  } else {
    device_->setText(device.isEmpty() ? "" : "Drawn on " + device.left(colon));
  }
  device_->setToolTip(device.isEmpty() ? "" : tip(device.mid(colon + 2).toStdString()));
}

void Panel::update_swipe() {
  const Tuning::State& state = tuning_.state();
  if (!compare_->isChecked() || !isVisible() || !state.result) return swipe_.reset();
  if (!state.origin) return;  // it is being found again
  if (!swipe_) swipe_ = std::make_unique<Swipe>(*desktop_.mapCanvas());
  swipe_->compare(state.origin->input_layer(), {state.result->id(), state.picked->id()});
}

void Panel::ask_for_file(const QString& title, const QString& suffix, const QString& kinds) {
  const QgsRasterLayer& picked = *tuning_.state().picked;
  const QFileInfo file(path_in(picked.source()));
  const bool lasts = file.exists() && !is_draft(picked) &&
                     !file.absoluteFilePath().startsWith(QgsProcessingUtils::tempFolder());
  const QString home = QgsProject::instance()->homePath();
  auto* dialog = new QFileDialog(this, title, lasts ? file.path() : home, kinds);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(suffix);
  static const QRegularExpression gaps(R"(\W+)", QRegularExpression::UseUnicodePropertiesOption);
  const QString fresh = tuning_.result_name().split(gaps, Qt::SkipEmptyParts).join('_');
  const bool replaces = tuning_.edits_virtual_layer() && lasts && file.suffix() == suffix &&
                        file == QFileInfo(picked.source());
  dialog->selectFile(replaces ? file.fileName() : fresh + '.' + suffix);
  connect(dialog, &QFileDialog::fileSelected, this, [this, suffix](const QString& typed) {
    // The dialog takes the end of a name such as "sigma 0.5" for an extension.
    const QString given = QFileInfo(typed).suffix().toLower();
    const bool names_format = given == suffix || (suffix != "vrt" && is_raster_extension(given));
    const QString path = names_format ? typed : typed + '.' + suffix;
    if (names_format || !QFileInfo::exists(path)) return tuning_.save(path);
    report(path, {.fault = "it exists; choose it by that name to replace it"});
  });
  dialog->open();
}

void Panel::report(const QString& path, const Saved& saved) {
  QgsMessageBar& bar = *desktop_.messageBar();
  const QString name = QFileInfo(path).fileName().toHtmlEscaped();
  for (const QString& warning : saved.warnings) bar.pushWarning("Filter", warning.toHtmlEscaped());
  if (!saved.fault.isEmpty()) {
    bar.pushCritical("Filter", name + " was not written: " + saved.fault.toHtmlEscaped());
  } else if (saved.layer != nullptr && saved.warnings.isEmpty()) {
    bar.pushSuccess("Filter", name + " has been written");
  }
}

}  // namespace gpufilter::qgis
