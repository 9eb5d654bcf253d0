// The panel without its widgets: from the picked layer and the filters to the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/tuning.h"

#include <qgslayertree.h>
#include <qgsmapcanvas.h>
#include <qgsproject.h>

#include <algorithm>
#include <utility>

#include "core/system/error.h"
#include "qgis_plugin/layers/reopening.h"
#include "qgis_plugin/layers/result_words.h"
#include "qgis_plugin/panel/appearance.h"
#include "qgis_plugin/panel/placing.h"
#include "qgis_plugin/panel/save_task.h"
#include "qgis_plugin/toolbox/settings.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kDraftMark = " (draft)";

QgsRasterLayer* layer_by_id(const QString& id) {
  return QgsProject::instance()->mapLayer<QgsRasterLayer*>(id);
}

}  // namespace

Tuning::Tuning(QgsMapCanvas& canvas, std::function<void(News)> tell,
               std::function<void(const QString&, const Saved&)> tell_saved)
    : canvas_(canvas), tell_(std::move(tell)), tell_saved_(std::move(tell_saved)) {
  const QgsProject* project = QgsProject::instance();
  connect(project, &QgsProject::cleared, this, [this] { unfinished_.clear(); });
  connect(project, &QgsProject::layersRemoved, this, &Tuning::follow_removals);
  // Whatever gives a layer other cells, such as an algorithm's rerun, also has the map drawn.
  connect(&canvas, &QgsMapCanvas::renderStarting, this, &Tuning::follow_layers,
          Qt::QueuedConnection);
}

/// By now the state's pointers to the removed layers are null.
void Tuning::follow_removals() {
  const bool lost_result = !state_.result && !state_.text.isEmpty();
  if (lost_result) show_edited_layer(true);
  if (!state_.picked) {
    load(state_.draft);
  } else if (lost_result || (state_.origin && state_.origin->input_layer() == nullptr)) {
    load(state_.picked);
  } else {
    follow_layers();
  }
  files_.remove_unused(busy());
}

void Tuning::follow_layers() {
  if (busy() || !state_.origin) return;
  const bool has_draft = state_.draft && state_.draft != state_.picked;
  if (identity() != identity_) return load(state_.picked);
  if (!has_draft || !state_.fault.isEmpty()) return;
  try {
    const AlgorithmRun run = job();
    if (run.input == shown_job_.input && run.with == shown_job_.with) return;
    change(state_.steps, state_.second);
  } catch (const Error& error) {
    fail(error.what());
  }
}

/// It changes if the draft, or a layer whose filters the steps are, comes to show something else.
QString Tuning::identity() const {
  QString draft = state_.draft ? state_.draft->source() : QString();
  if (!state_.picked || (state_.draft && !edits_virtual_layer())) return draft;
  return draft + state_.picked->source() +
         state_.picked->customProperty(kFilterProperty).toString();
}

void Tuning::pick(QgsRasterLayer* layer) {
  if (state_.origin && layer != nullptr && (layer == state_.picked || layer == state_.draft)) {
    return tell_(News::status);
  }
  if (state_.origin && state_.picked && (busy() || !state_.fault.isEmpty())) {
    unfinished_[state_.picked->id()] = {.second = state_.second, .steps = state_.steps};
  }
  load(layer);
}

void Tuning::load(QgsRasterLayer* layer) {
  work_.cancel();
  ++changes_;
  QgsRasterLayer* draft = layer != nullptr ? draft_made_from(*layer) : nullptr;
  const DraftNotes notes = draft != nullptr ? DraftNotes::of(*draft) : DraftNotes();
  // A draft that has outlived its layer is edited like any virtual one.
  QgsRasterLayer* made_from = layer_by_id(notes.picked);
  state_ = {.picked = made_from != nullptr ? made_from : layer, .draft = draft};
  find_origin([this, notes] {
    const bool has_notes = state_.draft && state_.draft != state_.picked;
    state_.steps = has_notes ? notes.steps : steps_of(state_.origin->filters());
    if (has_notes) state_.second = notes.second;
    if (!state_.steps.empty()) state_.result = state_.draft ? state_.draft : state_.picked;
    shown_steps_ = state_.steps;
    try {
      if (state_.result) note_result(*state_.result, job());
    } catch (const Error& error) {
      state_.fault = error.what();
    }
    if (unfinished_.contains(state_.picked->id())) {
      const DraftNotes unfinished = unfinished_.take(state_.picked->id());
      change(unfinished.steps, unfinished.second);
    }
    tell_(News::inputs);
  });
  settle();
  tell_(News::inputs);
}

void Tuning::find_origin(const std::function<void()>& then) {
  state_.origin.reset();
  if (!state_.picked) return;
  const auto found = [this, then](const Origin& origin) {
    state_.origin = origin;
    identity_ = identity();
    then();
  };
  try {
    work_.start(Origin::search(*state_.picked), found,
                [this](const QString& fault) { fail(fault); });
  } catch (const Error& error) {
    state_.fault = error.what();
  }
}

AlgorithmRun Tuning::job() const {
  AlgorithmRun run{.input = state_.origin->input(),
                   .chain = chain_of(state_.steps, !state_.second.isEmpty())};
  if (!state_.second.isEmpty() && std::ranges::any_of(state_.steps, &Step::takes_second_layer)) {
    const QgsRasterLayer* second = layer_by_id(state_.second);
    if (second == nullptr)
      throw Error("the second layer has been removed; choose another, or none");
    run.with = LayerSource::of(*second);
  }
  if (!run.chain.empty()) run.chain.back() = run.chain.back().with("overviews", "preview");
  return run;
}

void Tuning::change(Steps steps, const QString& second) {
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
        [this, run](const WrittenDraft& written) { show(written, run); },
        [this](const QString& fault) { fail(fault); });
  } catch (const Error& error) {
    return fail(error.what());
  }
  stopped_draw_ = stopped_draw_ || canvas_.isDrawing();
  canvas_.stopRendering();
  tell_(News::status);
}

void Tuning::show(const WrittenDraft& written, const AlgorithmRun& run) {
  const QString name = written.style.name() + kDraftMark;
  if (state_.draft) {
    reopen_layer(*state_.draft, written.path);
  } else {
    try {
      state_.draft =
          &add_layer_above(state_.result ? state_.result : state_.picked, written.path, name);
    } catch (const Error& error) {
      return fail(error.what());
    }
    if (state_.result) Appearance(*state_.result).give_to(*state_.draft);
    show_edited_layer(false);  // it would be drawn for nothing, and might show through
  }
  QgsRasterLayer& draft = *state_.draft;
  name_layer(draft, name);
  if (state_.result && same_quantity(shown_steps_, state_.steps)) {
    written.style.follow(draft);
  } else {
    written.style.apply(draft);
  }
  DraftNotes{state_.picked->id(), state_.second, state_.steps}.write_to(draft);
  draft.triggerRepaint();
  QgsProject::instance()->setDirty();

  note_result(draft, run);
  state_.warnings = written.warnings;
  settle();
  tell_(News::status);
}

void Tuning::note_result(QgsRasterLayer& result, const AlgorithmRun& run) {
  state_.result = &result;
  state_.text = text_to_copy(run.chain);
  shown_job_ = run;
  shown_steps_ = state_.steps;
  identity_ = identity();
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
}

void Tuning::remove_draft(QgsRasterLayer* draft) {
  tell_(News::selection);
  if (draft != nullptr) QgsProject::instance()->removeMapLayer(draft);
}

void Tuning::discard() {
  work_.cancel();
  if (state_.draft) show_edited_layer(true);
  remove_draft(state_.draft);
  load(state_.picked);
}

QString Tuning::result_name() const {
  const QString name = state_.result ? state_.result->name() : QString();
  return name.endsWith(kDraftMark) ? name.chopped(QString(kDraftMark).size()) : name;
}

void Tuning::save(const QString& path) {
  try {
    if (!state_.fault.isEmpty()) throw Error(state_.fault.toStdString());
    AlgorithmRun run = state_.origin && state_.result ? job() : AlgorithmRun();
    if (run.chain.empty()) throw Error("no filter is switched on");
    run.output = path;
    std::optional<Restyling> restyling;
    if (busy()) restyling = {state_.origin->style(), same_quantity(shown_steps_, state_.steps)};
    const auto done = [self = QPointer(this), run, changes = changes_](const Saved& saved) {
      if (!self) return;
      if (saved.layer != nullptr && changes == self->changes_) self->adopt(*saved.layer, run);
      self->tell_saved_(run.output, saved);
    };
    start_saving(run, *state_.result, result_name(), restyling, done);
  } catch (const Error& error) {
    tell_saved_(path, {.fault = error.what()});
  }
}

/// The file takes the draft's place. The steps stay, with those that are switched off.
void Tuning::adopt(QgsRasterLayer& saved, const AlgorithmRun& run) {
  work_.cancel();
  const bool was_virtual = edits_virtual_layer();
  const bool is_virtual = run.output.endsWith(".vrt", Qt::CaseInsensitive);
  const bool loses_picked = state_.picked == state_.draft;
  if (state_.draft) show_edited_layer(true);
  if (is_virtual || loses_picked) state_.picked = &saved;
  const QPointer<QgsRasterLayer> draft = std::exchange(state_.draft, {});
  note_result(saved, run);
  remove_draft(draft);
  // Keeping it may have moved the copies that a virtual layer reads.
  if (is_virtual && was_virtual && !loses_picked) find_origin([this] { tell_(News::status); });
  settle();
  tell_(News::status);
}

}  // namespace gpufilter::qgis
