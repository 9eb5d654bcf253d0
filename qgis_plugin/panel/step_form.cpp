// The controls for one of the panel's filters.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/step_form.h"

#include <qgscollapsiblegroupbox.h>

#include <QCheckBox>
#include <QComboBox>
#include <QRegularExpression>
#include <QVBoxLayout>
#include <algorithm>
#include <utility>

#include "qgis_plugin/panel/labels.h"
#include "qgis_plugin/panel/option_control.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

/// The options that each set the window, if the filter has several. Only one may be given.
std::vector<const OptionInfo*> ways_to_give_window(const FilterInfo& filter) {
  std::vector<const OptionInfo*> ways;
  for (const char* key : {"size", "radius", "kernel"}) {
    if (const OptionInfo* option = filter.option(key)) ways.push_back(option);
  }
  if (ways.size() == 1) ways.clear();
  return ways;
}

}  // namespace

StepForm::StepForm(Step step, std::function<void(const Step&)> changed)
    : step_(std::move(step)),
      changed_(std::move(changed)),
      advanced_(new QgsCollapsibleGroupBoxBasic("Advanced")) {
  const FilterInfo& filter = *step_.filter;
  auto* usual = new QVBoxLayout(this);
  usual->setContentsMargins(0, 0, 0, 0);
  auto* rare = new QVBoxLayout(advanced_);
  auto* summary = new Note("summary", Note::Kind::remark);
  usual->addWidget(summary);
  summary->say(QString::fromStdString(filter.summary + "."));
  summary->setToolTip(tip(filter.help));

  const std::vector<const OptionInfo*> ways = ways_to_give_window(filter);
  bool folded = !step_.beside;
  for (const OptionInfo& option : filter.options) {
    if (!ways.empty() && &option == ways.front()) add_window(ways, *usual);
    if (std::ranges::count(ways, &option) > 0 || option.key == "overviews") continue;
    QVBoxLayout* layout = option.advanced ? rare : usual;
    layout->addWidget(new QLabel(QString::fromStdString(option.label)));
    layout->addWidget(control_for(option));
    folded = folded && !(option.advanced && step_.options.contains(option.key.c_str()));
  }

  auto* beside = new QCheckBox("Stack with the filter above");
  beside->setObjectName("beside");
  beside->setToolTip(tip("It takes the same input as that filter, and adds its result as bands."));
  beside->setChecked(step_.beside);
  connect(beside, &QCheckBox::toggled, this, [this](bool checked) {
    step_.beside = checked;
    changed_(step_);
  });
  rare->addWidget(beside);
  advanced_->setCollapsed(folded);
  usual->addWidget(advanced_);
  usual->addStretch();
}

void StepForm::set(const OptionInfo& option, const QString& value) {
  if (value.isEmpty()) {
    step_.options.remove(option.key.c_str());
  } else {
    step_.options[option.key.c_str()] = value;
  }
  changed_(step_);
}

QWidget* StepForm::control_for(const OptionInfo& option) {
  return option_control(option, step_.options.value(option.key.c_str()),
                        [this, &option](const QString& value) { set(option, value); });
}

/// A box in place of the label chooses the way, and only that one's control is there.
void StepForm::add_window(const std::vector<const OptionInfo*>& ways, QBoxLayout& layout) {
  auto* box = new QComboBox;
  box->setObjectName("window");
  for (const OptionInfo* way : ways) {
    box->addItem(QString::fromStdString(way->label));
    if (step_.options.contains(way->key.c_str())) box->setCurrentIndex(box->count() - 1);
  }
  auto* place = new QVBoxLayout;
  layout.addWidget(box);
  layout.addLayout(place);
  place->addWidget(control_for(*ways[box->currentIndex()]));
  connect(box, qOverload<int>(&QComboBox::currentIndexChanged), this,
          [this, ways, place](int index) {
            const OptionInfo& way = *ways[index];
            for (const OptionInfo* other : ways) step_.options.remove(other->key.c_str());
            set(way, way.default_value.empty() ? way.example.c_str() : "");
            delete place->itemAt(0)->widget();
            place->addWidget(control_for(way));
          });
}

bool StepForm::shows_fault() const {
  return std::ranges::any_of(step_.filter->options, [this](const OptionInfo& option) {
    return !fault_in(option, step_.options.value(option.key.c_str())).isEmpty();
  });
}

void StepForm::reveal(const QString& message) {
  for (const OptionInfo& option : step_.filter->options) {
    const QRegularExpression word(QString(R"(\b%1\b)").arg(option.key.c_str()));
    const bool is_folded_away = advanced_->findChild<QWidget*>(option.key.c_str()) != nullptr;
    if (is_folded_away && message.contains(word)) advanced_->setCollapsed(false);
  }
}

}  // namespace gpufilter::qgis
