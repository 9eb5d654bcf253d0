// One control for a filter's window: its kind, its value and its shape.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/window_control.h"

#include <qgsfilewidget.h>
#include <qgsprocessingcontext.h>

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <algorithm>

#include "core/system/error.h"
#include "core/text/text.h"
#include "qgis_plugin/toolbox/kernel_editor.h"
#include "qgis_plugin/toolbox/parameter_values.h"
#include "qgis_plugin/toolbox/stepper.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kExampleMetres = "100";

/// The number of metres, if the text is a distance that ends in its unit.
std::optional<QString> metres_in(const QString& text) {
  try {
    const OptionInfo any{.type = OptionType::distance};
    const auto distance = std::get<Distance>(parse_value(any, text.toStdString()));
    if (distance.metres) return QString::fromStdString(format_number(distance.plain()));
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_bare_number(const QString& text) { return parse_number(text.toStdString()).has_value(); }

QString declared(const FilterInfo& filter, std::string_view key, std::string OptionInfo::* part) {
  const OptionInfo* option = filter.option(key);
  return option != nullptr ? QString::fromStdString(option->*part) : QString();
}

QString tip_for(const FilterInfo& filter, std::string_view key) {
  return tip(declared(filter, key, &OptionInfo::help).toStdString());
}

template <class Kind>
void select_kind(QComboBox& kinds, Kind kind) {
  kinds.setCurrentIndex(kinds.findData(static_cast<int>(kind)));
}

}  // namespace

WindowControl::WindowControl(const FilterInfo& filter,
                             std::function<void(const QVariantMap&)> edited)
    : filter_(filter),
      edited_(std::move(edited)),
      kinds_(new QComboBox(this)),
      extent_(new Stepper),
      shapes_(new QComboBox(this)),
      kernel_(new QLineEdit),
      kernel_row_(new QWidget(this)),
      file_(new QgsFileWidget(this)),
      inner_kinds_(new QComboBox(this)),
      inner_(new Stepper),
      problem_(new QLabel(this)) {
  const auto offer = [&](QComboBox* kinds, const char* key, const QString& label, Kind kind) {
    if (filter.option(key) != nullptr) kinds->addItem(label, static_cast<int>(kind));
  };
  offer(kinds_, "size", "Size in cells", Kind::size);
  offer(kinds_, "radius", "Radius in cells", Kind::cells);
  offer(kinds_, "radius", "Radius in metres", Kind::metres);
  offer(kinds_, "kernel", "Kernel", Kind::kernel);
  offer(kinds_, "kernel", "Kernel from a file", Kind::file);
  offer(inner_kinds_, "inner", "Inner radius in cells", Kind::cells);
  offer(inner_kinds_, "inner", "Inner radius in metres", Kind::metres);
  if (const OptionInfo* shape = filter.option("shape")) {
    for (const std::string& choice : shape->choices) shapes_->addItem(choice.c_str());
  }
  extents_ = {{Kind::size, declared(filter, "size", &OptionInfo::default_value)},
              {Kind::cells, declared(filter, "radius", &OptionInfo::example)},
              {Kind::metres, kExampleMetres}};
  lay_out();

  const auto index_changed = qOverload<int>(&QComboBox::currentIndexChanged);
  connect(kinds_, index_changed, this, &WindowControl::change_kind);
  connect(shapes_, index_changed, this, [this] {
    if (!displaying_ && inner_->text().isEmpty()) inner_->line().setText("0");
    report();
  });
  connect(inner_kinds_, index_changed, this, &WindowControl::report);
  watch_distance(*extent_, *kinds_);
  watch_distance(*inner_, *inner_kinds_);
  connect(kernel_, &QLineEdit::textChanged, this, &WindowControl::report);
  connect(file_, &QgsFileWidget::fileChanged, this, &WindowControl::report);
}

void WindowControl::lay_out() {
  setObjectName("window");
  const auto describe = [&](QWidget* widget, const char* name, const QString& help) {
    widget->setObjectName(name);
    widget->setAccessibleName(name);
    widget->setToolTip(help);
  };
  describe(kinds_, "kind", "How the window is given");
  describe(extent_, "extent", {});
  describe(shapes_, "shape", tip_for(filter_, "shape"));
  describe(kernel_, "kernel", tip_for(filter_, "kernel"));
  describe(file_, "kernel file", "A text file with a row of weights on each line");
  describe(inner_kinds_, "inner unit", tip_for(filter_, "inner"));
  describe(inner_, "inner radius", tip_for(filter_, "inner"));
  describe(problem_, "problem", {});
  kernel_->setMaxLength(static_cast<int>(kMaxFilterTextBytes));
  kernel_->setPlaceholderText("Not set; for example " +
                              declared(filter_, "kernel", &OptionInfo::example));
  problem_->setTextFormat(Qt::PlainText);
  problem_->setWordWrap(true);
  problem_->setStyleSheet("color: #d0342c");

  auto* kernel = new QHBoxLayout(kernel_row_);
  kernel->setContentsMargins(0, 0, 0, 0);
  kernel->addWidget(kernel_);
  kernel->addWidget(kernel_table_button(*kernel_));
  auto* value = new QHBoxLayout;
  for (QWidget* field : std::initializer_list<QWidget*>{extent_, kernel_row_, file_}) {
    value->addWidget(field, 1);
  }
  value->addWidget(shapes_);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setColumnStretch(1, 1);
  grid->addWidget(kinds_, 0, 0);
  grid->addLayout(value, 0, 1);
  grid->addWidget(inner_kinds_, 1, 0);
  grid->addWidget(inner_, 1, 1);
  grid->addWidget(problem_, 2, 0, 1, 2);
}

/// A unit that is typed after a radius moves to the list beside it.
void WindowControl::watch_distance(Stepper& field, QComboBox& kinds) {
  connect(&field.line(), &QLineEdit::textChanged, this, [this, &field, &kinds] {
    if (!displaying_ && kind_in(kinds) == Kind::cells && metres_in(typed_number(field.line()))) {
      const QScopedValueRollback<bool> keeps_text(displaying_, true);
      select_kind(kinds, Kind::metres);
    }
    report();
  });
  connect(&field, &Stepper::editingFinished, this, [&field, &kinds] {
    const std::optional<QString> metres = metres_in(typed_number(field.line()));
    if (metres && kind_in(kinds) == Kind::metres) field.line().setText(*metres);
  });
}

void WindowControl::display(const QVariantMap& given) {
  const QScopedValueRollback<bool> displaying(displaying_, true);
  const QgsProcessingContext context;
  const Values read{given, context};
  const auto distance = [&](const char* name, const char* key, Stepper& field, QComboBox& kinds) {
    QString text = read.text(name);
    if (is_bare_number(text) && read.text(kUnits) == "metres") text += 'm';
    if (text.isEmpty()) text = declared(filter_, key, &OptionInfo::default_value);
    const std::optional<QString> metres = metres_in(text);
    select_kind(kinds, metres ? Kind::metres : Kind::cells);
    field.line().setText(metres.value_or(text));
  };
  kernel_->setText(read.text(kKernel));
  file_->setFilePath(read.text(kKernelFile));
  shapes_->setCurrentIndex(std::max(0, shapes_->findText(read.text(kShape))));
  distance(kInner, "inner", *inner_, *inner_kinds_);
  if (read.has(kKernelFile)) {
    select_kind(*kinds_, Kind::file);
  } else if (read.has(kKernel) || filter_.option("radius") == nullptr) {
    select_kind(*kinds_, Kind::kernel);
  } else if (read.has(kRadius) || filter_.option("size") == nullptr) {
    distance(kRadius, "radius", *extent_, *kinds_);
  } else {
    select_kind(*kinds_, Kind::size);
    extent_->line().setText(read.text(kSize) + (read.has(kHeight) ? 'x' + read.text(kHeight) : ""));
  }
  refresh();
}

void WindowControl::tab_after(QWidget& place) {
  const auto is_stop = [](const QWidget* widget) {
    return (widget->focusPolicy() & Qt::TabFocus) != 0 && widget->focusProxy() == nullptr;
  };
  QWidget* last = place.previousInFocusChain();
  while (last != &place && !is_stop(last)) last = last->previousInFocusChain();
  for (QWidget* part : std::initializer_list<QWidget*>{kinds_, extent_, kernel_row_, file_, shapes_,
                                                       inner_kinds_, inner_}) {
    for (QWidget* stop : is_stop(part) ? QList{part} : part->findChildren<QWidget*>()) {
      if (is_stop(stop)) setTabOrder(std::exchange(last, stop), stop);
    }
  }
}

void WindowControl::change_kind() {
  if (displaying_) return;
  extents_[shown_] = extent_->text();
  {
    const QScopedValueRollback<bool> displaying(displaying_, true);
    extent_->line().setText(extents_.value(kind_in(*kinds_)));
  }
  report();
}

void WindowControl::report() {
  if (displaying_) return;
  refresh();
  edited_(values());
}

void WindowControl::refresh() {
  shown_ = kind_in(*kinds_);
  const bool has_extent = shown_ != Kind::kernel && shown_ != Kind::file;
  extent_->setVisible(has_extent);
  shapes_->setVisible(has_extent && shapes_->count() > 0);
  kernel_row_->setVisible(shown_ == Kind::kernel);
  file_->setVisible(shown_ == Kind::file);
  inner_kinds_->setVisible(has_inner());
  inner_->setVisible(has_inner());

  const auto steps = [](Kind kind) {
    if (kind == Kind::size) return Stepper::Steps::odd;
    return kind == Kind::metres ? Stepper::Steps::metres : Stepper::Steps::cells;
  };
  extent_->set_steps(steps(shown_));
  inner_->set_steps(steps(kind_in(*inner_kinds_)));
  extent_->setToolTip(tip_for(filter_, shown_ == Kind::size ? "size" : "radius"));
  const bool sized = filter_.option("size") != nullptr;
  const QString usual = declared(filter_, sized ? "size" : "radius", &OptionInfo::default_value);
  extent_->line().setPlaceholderText(
      usual.isEmpty() ? "From sigma"
                      : QString("Not set: a %1 of %2 cells").arg(sized ? "size" : "radius", usual));

  problem_->setText(problem());
  problem_->setVisible(!problem_->text().isEmpty());
}

WindowControl::Kind WindowControl::kind_in(const QComboBox& kinds) {
  return static_cast<Kind>(kinds.currentData().toInt());
}

bool WindowControl::has_inner() const {
  if (inner_kinds_->count() == 0 || shown_ == Kind::kernel || shown_ == Kind::file) return false;
  return shapes_->count() == 0 || shapes_->currentText() == "annulus";
}

QVariantMap WindowControl::values() const {
  QVariantMap all;
  for (const char* name : kWindowParameters) all[name] = QVariant();
  const auto distance = [](const Stepper& field, Kind kind) {
    const QString text = typed_number(field.line());
    return kind == Kind::metres && is_bare_number(text) ? text + 'm' : text;
  };
  if (shown_ == Kind::kernel) {
    all[kKernel] = kernel_->text();
  } else if (shown_ == Kind::file) {
    all[kKernelFile] = file_->filePath();
  } else {
    all[shown_ == Kind::size ? kSize : kRadius] = distance(*extent_, shown_);
    all[kShape] = shapes_->currentText();
  }
  if (has_inner()) all[kInner] = distance(*inner_, kind_in(*inner_kinds_));
  return all;
}

QString WindowControl::problem() const {
  // A kernel that is yet to be given is no mistake.
  if (shown_ == Kind::kernel && kernel_->text().isEmpty()) return {};
  if (shown_ == Kind::file && file_->filePath().isEmpty()) return {};
  try {
    check_window(filter_, {values(), QgsProcessingContext()});
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace gpufilter::qgis
