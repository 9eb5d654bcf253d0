// The widget for one option, chosen by its declaration.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/option_control.h"

#include <QComboBox>
#include <QFontDatabase>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSlider>
#include <QVBoxLayout>
#include <algorithm>
#include <utility>

#include "core/system/error.h"
#include "core/text/stack.h"
#include "core/text/text.h"
#include "qgis_plugin/panel/labels.h"
#include "qgis_plugin/panel/slider_stops.h"
#include "qgis_plugin/toolbox/kernel_editor.h"
#include "qgis_plugin/toolbox/parameter_values.h"
#include "qgis_plugin/toolbox/stepper.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

using Changed = std::function<void(const QString&)>;

QString as_filter_text(const OptionInfo& option, const QLineEdit& line) {
  QString text = line.text().trimmed();
  if (text.startsWith('[')) return text;
  if (option.type == OptionType::bands || option.type == OptionType::numbers) return as_list(text);
  const bool is_number = option.type == OptionType::number || option.type == OptionType::distance;
  return is_number ? typed_number(line) : text;
}

QComboBox* choice_box(const OptionInfo& option, const QString& value, const Changed& changed) {
  auto* box = new QComboBox;
  if (option.default_value.empty()) box->addItem("automatic", "");
  QStringList choices = choices_of(option, option.takes_list);
  if (!value.isEmpty() && !choices.contains(value)) choices.append(value);  // a list
  for (const QString& choice : choices) box->addItem(choice, choice);
  box->setCurrentIndex(box->findData(value));
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  QObject::connect(box, qOverload<int>(&QComboBox::currentIndexChanged), box,
                   [box, changed] { changed(box->currentData().toString()); });
  return box;
}

/// The line holds the value. The slider follows it, and when moved keeps its unit.
class LineSlider final : public QSlider {
 public:
  LineSlider(const OptionInfo& option, QLineEdit& line)
      : QSlider(Qt::Horizontal), option_(option), line_(line) {
    setObjectName(line.objectName());
    setPageStep(3);
    setMinimumWidth(90);
    follow();
    connect(&line, &QLineEdit::textChanged, this, [this] { follow(); });
    connect(this, &QSlider::valueChanged, this,
            [this](int stop) { line_.setText(QString::number(stops_[stop], 'g', 12) + unit_); });
  }

 private:
  void follow() {
    static const QRegularExpression pattern(R"(^\[?\s*([-+.\deE]+)\s*([a-zA-Z]*))");
    QString text = as_filter_text(option_, line_);
    if (text.isEmpty()) text = option_.default_value.c_str();
    const QRegularExpressionMatch match = pattern.match(text);
    unit_ = option_.type == OptionType::distance ? match.captured(2) : QString();
    stops_ = slider_stops(option_, !unit_.isEmpty());
    const QSignalBlocker quiet(this);
    setRange(0, static_cast<int>(stops_.size()) - 1);
    setValue(static_cast<int>(std::ranges::lower_bound(stops_, match.captured(1).toDouble()) -
                              stops_.begin()));
  }

  const OptionInfo& option_;
  QLineEdit& line_;
  std::vector<double> stops_;
  QString unit_;
};

void add_line(const OptionInfo& option, const QString& value, const Changed& changed,
              QHBoxLayout& row) {
  auto* line = new QLineEdit;
  line->setObjectName(option.key.c_str());
  line->setMaxLength(static_cast<int>(kMaxFilterTextBytes));
  line->setText(value);
  line->setCursorPosition(0);
  if (!option.required) {
    line->setPlaceholderText(option.default_value.empty() ? "not set"
                                                          : option.default_value.c_str());
  }
  if (!slider_stops(option, false).empty()) {
    row.addWidget(new LineSlider(option, *line), 1);
    line->setFixedWidth(line->fontMetrics().horizontalAdvance("000000000"));
  }
  row.addWidget(line);
  if (option.type == OptionType::kernel) row.addWidget(kernel_table_button(*line));
  if (option.type == OptionType::expression) {
    line->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  }
  QObject::connect(line, &QLineEdit::textChanged, line,
                   [&option, line, changed] { changed(as_filter_text(option, *line)); });
}

}  // namespace

QString fault_in(const OptionInfo& option, const QString& value) {
  const std::string text = value.toStdString();
  try {
    if (!text.empty() && !is_list(option, text)) static_cast<void>(parse_value(option, text));
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

QWidget* option_control(const OptionInfo& option, const QString& value, Changed changed) {
  const QString key = option.key.c_str();
  const QString usual = option.default_value.c_str();
  auto* fault = new Note(key + " fault", Note::Kind::fault);
  const Changed report = [&option, usual, fault,
                          changed = std::move(changed)](const QString& text) {
    fault->say(fault_in(option, text));
    changed(text == usual ? QString() : text);
  };

  auto* control = new QWidget;
  control->setToolTip(tip(option.help));
  auto* rows = new QVBoxLayout(control);
  rows->setContentsMargins(0, 0, 0, 0);
  auto* row = new QHBoxLayout;
  rows->addLayout(row);
  rows->addWidget(fault);
  const QString shown = value.isEmpty() ? usual : value;
  if (option.type == OptionType::choice) {
    QComboBox* box = choice_box(option, shown, report);
    box->setObjectName(key);
    row->addWidget(box);
  } else {
    add_line(option, shown, report, *row);
  }
  fault->say(fault_in(option, value));
  return control;
}

}  // namespace gpufilter::qgis
