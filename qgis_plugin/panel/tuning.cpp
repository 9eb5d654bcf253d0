// The panel without its widgets: from the picked layer and the filters to the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/tuning.h"

#include <qgslayertree.h>
#include <qgsmapcanvas.h>
#include <qgsproject.h>
#include <qgsrasterrenderer.h>

#include <QDomDocument>
#include <algorithm>
#include <memory>
#include <utility>

#include "core/system/error.h"
#include "qgis_plugin/layers/reopening.h"
#include "qgis_plugin/layers/result_words.h"
#include "qgis_plugin/panel/placing.h"
#include "qgis_plugin/panel/save_task.h"
#include "qgis_plugin/toolbox/settings.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kDraftMark = " (draft)";

QgsRasterLayer* layer_by_id(const QString& id) {
  return QgsProject::instance()->mapLayer<QgsRasterLayer*>(id);
}

QgsRasterLayer* draft_made_from(QgsRasterLayer& picked) {
  if (is_draft(picked)) return &picked;
  for (QgsRasterLayer* layer : QgsProject::instance()->layers<QgsRasterLayer*>()) {
    if (DraftNotes::of(*layer).picked == picked.id()) return layer;
  }
  return nullptr;
}

QString renderer_of(const QgsRasterLayer& layer) {
  QDomDocument document;
  QDomElement root = document.createElement("style");
  if (layer.renderer() != nullptr) layer.renderer()->writeXml(document, root);
  root.firstChildElement().removeAttribute("opacity");  // which alone is no new style
  document.appendChild(root);
  return document.toString();
}

/// What decides the quantity in each band, as opposed to its values.
QStringList subjects_of(const Steps& steps) {
  QStringList subjects;
  for (const Step& step : steps) {
    if (!step.on) continue;
    subjects << step.filter->name.c_str() << step.options.value("bands")
             << step.options.value("measure") << QString::number(static_cast<int>(step.beside));
  }
  return subjects;
}

}  // namespace

Tuning::Tuning(QgsMapCanvas& canvas, std::function<void(News)> tell,
               std::function<void(const QString&, const Saved&)> tell_saved)
    : canvas_(canvas), tell_(std::move(tell)), tell_saved_(std::move(tell_saved)) {
  connect(QgsProject::instance(), &QgsProject::layersRemoved, this, [this] {
    // By now the state's pointers to those layers are null.
    const bool lost_result = !state_.result && !state_.text.isEmpty();
    if (lost_result) show_edited_layer(true);
    if (!state_.picked) {
      load(state_.draft);
    } else if (lost_result || (state_.origin && state_.origin->input_layer() == nullptr)) {
      load(state_.picked);
    }
    files_.remove_unused(busy());
  });
  // Whatever gives a layer other cells, such as an algorithm's rerun, also has the map drawn.
  const auto check = [this] {
    if (identity() != identity_) load(state_.picked);
  };
  connect(&canvas, &QgsMapCanvas::renderStarting, this, check, Qt::QueuedConnection);
}

/// It changes if the state's layers come to show something else.
QString Tuning::identity() const {
  if (!state_.picked) return {};
  return state_.picked->source() + state_.picked->customProperty(kFilterProperty).toString() +
         (state_.draft ? state_.draft->source() : QString());
}

void Tuning::pick(QgsRasterLayer* layer) {
  if (!state_.origin || layer == nullptr || (layer != state_.picked && layer != state_.draft)) {
    load(layer);
  } else {
    tell_(News::status);
  }
}

void Tuning::load(QgsRasterLayer* layer) {
  work_.cancel();
  ++changes_;
  due_path_.clear();
  styled_for_.clear();
  QgsRasterLayer* draft = layer != nullptr ? draft_made_from(*layer) : nullptr;
  const DraftNotes notes = draft != nullptr ? DraftNotes::of(*draft) : DraftNotes();
  // A draft that has outlived its layer is edited like any virtual one.
  QgsRasterLayer* made_from = layer_by_id(notes.picked);
  state_ = {.picked = made_from != nullptr ? made_from : layer, .draft = draft};
  identity_ = identity();

  const auto found = [this, notes](const Origin& origin) {
    const bool has_notes = state_.draft && state_.draft != state_.picked;
    state_.origin = origin;
    state_.steps = has_notes ? notes.steps : steps_of(origin.filters());
    state_.second = has_notes ? layer_by_id(notes.second) : nullptr;
    if (!state_.steps.empty()) state_.result = state_.draft ? state_.draft : state_.picked;
    try {
      state_.text = text_to_copy(job().chain);
    } catch (const Error& error) {
      state_.fault = error.what();
    }
    tell_(News::inputs);
  };
  try {
    if (state_.picked) {
      work_.start(Origin::search(*state_.picked), found,
                  [this](const QString& fault) { fail(fault); });
    }
  } catch (const Error& error) {
    state_.fault = error.what();
  }
  settle();
  tell_(News::inputs);
}

AlgorithmRun Tuning::job() const {
  AlgorithmRun run{.input = state_.origin->input(),
                   .chain = chain_of(state_.steps, !state_.second.isNull())};
  if (state_.second && std::ranges::any_of(state_.steps, &Step::takes_second_layer)) {
    run.with = LayerSource::of(*state_.second);
  }
  if (!run.chain.empty()) run.chain.back() = run.chain.back().with("overviews", "preview");
  return run;
}

void Tuning::change(Steps steps, QgsRasterLayer* second) {
  if (!state_.origin) return;
  work_.cancel();
  ++changes_;
  state_.steps = std::move(steps);
  state_.second = second;
  state_.fault.clear();
  if (state_.steps.empty() && !edits_virtual_layer()) return discard();
  try {
    apply_settings();
    const AlgorithmRun run = job();
    work_.start(
        files_.prepare(run, state_.origin->style()),
        [this, chain = run.chain](const WrittenDraft& written) { show(written, chain); },
        [this](const QString& fault) { fail(fault); });
  } catch (const Error& error) {
    return fail(error.what());
  }
  stopped_draw_ = stopped_draw_ || canvas_.isDrawing();
  canvas_.stopRendering();
  tell_(News::status);
}

void Tuning::show(const WrittenDraft& written, const Chain& chain) {
  // A style that the user has given the draft stays, as long as it shows the same quantity.
  std::unique_ptr<QgsRasterRenderer> users;
  if (state_.draft && styled_for_ == subjects_of(state_.steps) &&
      renderer_of(*state_.draft) != our_renderer_) {
    users.reset(state_.draft->renderer()->clone());
  }
  const bool is_new = !state_.draft;
  const QString name = written.style.name() + kDraftMark;
  try {
    if (is_new) {
      state_.draft =
          &add_layer_above(state_.result ? state_.result : state_.picked, written.path, name);
    } else {
      reopen_layer(*state_.draft, written.path);
    }
  } catch (const Error& error) {
    return fail(error.what());
  }
  QgsRasterLayer& draft = *state_.draft;
  name_layer(draft, name);
  written.style.apply(draft);
  if (is_new && edits_virtual_layer()) {
    // The draft stands in for that layer, which would be drawn for nothing and might show through.
    draft.setOpacity(state_.picked->opacity());
    draft.setBlendMode(state_.picked->blendMode());
    show_edited_layer(false);
  }
  our_renderer_ = renderer_of(draft);
  styled_for_ = subjects_of(state_.steps);
  if (users) draft.setRenderer(users.release());
  DraftNotes{state_.picked->id(), state_.second ? state_.second->id() : QString(), state_.steps}
      .write_to(draft);
  draft.triggerRepaint();
  QgsProject::instance()->setDirty();

  identity_ = identity();
  state_.result = &draft;
  state_.text = text_to_copy(chain);
  state_.warnings = written.warnings;
  settle();
  tell_(News::status);
}

bool Tuning::edits_virtual_layer() const {
  return state_.picked && state_.origin && state_.origin->input_layer() != state_.picked;
}

void Tuning::show_edited_layer(bool shown) const {
  if (!edits_virtual_layer()) return;
  QgsLayerTreeLayer* node = QgsProject::instance()->layerTreeRoot()->findLayer(state_.picked->id());
  if (node != nullptr) node->setItemVisibilityChecked(shown);
}

void Tuning::fail(const QString& fault) {
  state_.fault = fault;
  settle();
  tell_(News::status);
}

/// Does what had to wait for the work.
void Tuning::settle() {
  files_.remove_unused(/*due=*/false);
  if (std::exchange(stopped_draw_, false)) canvas_.refresh();
  if (!due_path_.isEmpty()) save(std::exchange(due_path_, {}));
}

void Tuning::remove_draft() {
  tell_(News::selection);
  if (!state_.draft) return;
  show_edited_layer(true);
  QgsProject::instance()->removeMapLayer(std::exchange(state_.draft, {}));
}

void Tuning::discard() {
  state_.text.clear();
  remove_draft();
  load(state_.picked);
}

QString Tuning::result_name() const {
  const QString name = state_.result ? state_.result->name() : QString();
  return name.endsWith(kDraftMark) ? name.chopped(QString(kDraftMark).size()) : name;
}

void Tuning::save(const QString& path) {
  if (busy()) {
    due_path_ = path;
    return;
  }
  try {
    if (!state_.fault.isEmpty()) throw Error(state_.fault.toStdString());
    if (!state_.result || state_.text.isEmpty()) throw Error("no filter is switched on");
    AlgorithmRun run = job();
    run.output = path;
    if (path.endsWith(".tif", Qt::CaseInsensitive) || path.endsWith(".tiff", Qt::CaseInsensitive)) {
      run.creation_options = QStringList{"TILED=YES", "COMPRESS=DEFLATE", "BIGTIFF=IF_SAFER"};
    }
    const auto done = [self = QPointer(this), path, changes = changes_](const Saved& saved) {
      if (!self) return;
      if (saved.layer != nullptr && changes == self->changes_) {
        self->adopt(*saved.layer, path.endsWith(".vrt", Qt::CaseInsensitive));
      }
      self->tell_saved_(path, saved);
    };
    start_saving(run, *state_.result, result_name(), done);
  } catch (const Error& error) {
    tell_saved_(path, {.fault = error.what()});
  }
}

/// The file takes the draft's place. The steps stay, with those that are switched off.
void Tuning::adopt(QgsRasterLayer& saved, bool is_virtual) {
  state_.result = &saved;
  if (state_.draft) show_edited_layer(true);
  if (is_virtual || state_.picked == state_.draft) state_.picked = &saved;
  remove_draft();
  identity_ = identity();
  tell_(News::status);
}

}  // namespace gpufilter::qgis
