// The list in which filters are added, ordered and switched off, with the form of the current one.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/step_list.h"

#include <qgsapplication.h>
#include <qgsscrollarea.h>

#include <QHBoxLayout>
#include <QListWidget>
#include <QMenu>
#include <QToolButton>
#include <QVBoxLayout>
#include <utility>

#include "qgis_plugin/panel/labels.h"
#include "qgis_plugin/panel/step_form.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

Step step_in(const QListWidgetItem& item) {
  Step step = Step::from_variant(item.data(Qt::UserRole));
  step.on = item.checkState() == Qt::Checked;
  return step;
}

QString caption_of(const Step& step) {
  constexpr int kLongest = 60;  // a kernel may take megabytes
  QStringList options;
  for (const OptionInfo& option : step.filter->options) {
    const QString value = step.options.value(option.key.c_str());
    if (!value.isEmpty()) options.append(option.key.c_str() + ('=' + value.left(kLongest)));
  }
  return (step.beside ? "+ " : "") + QString::fromStdString(step.filter->title) + "   " +
         options.join(", ");
}

QToolButton* tool_button(const QString& name, const QString& icon, const QString& text) {
  auto* button = new QToolButton;
  button->setObjectName(name);
  button->setIcon(QgsApplication::getThemeIcon(icon));
  button->setText(text);
  button->setToolTip(text);
  button->setAutoRaise(true);
  return button;
}

}  // namespace

StepList::StepList(std::function<void()> changed)
    : changed_(std::move(changed)),
      list_(new QListWidget),
      fault_(new Note("fault", Note::Kind::fault)),
      scroll_(new QgsScrollArea) {
  QToolButton* add = tool_button("add", "/symbologyAdd.svg", "Add a filter");
  add->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  add->setPopupMode(QToolButton::InstantPopup);
  add->setMenu(menu_of_filters());
  QToolButton* up = tool_button("up", "/mActionArrowUp.svg", "Run earlier");
  connect(up, &QToolButton::clicked, this, [this] { move_current(-1); });
  QToolButton* down = tool_button("down", "/mActionArrowDown.svg", "Run later");
  connect(down, &QToolButton::clicked, this, [this] { move_current(1); });
  QToolButton* remove = tool_button("remove", "/symbologyRemove.svg", "Remove the filter");
  connect(remove, &QToolButton::clicked, this, [this] {
    if (list_->currentItem() == nullptr) return;
    delete list_->currentItem();
    changed_();
  });

  list_->setObjectName("filters");
  list_->setDragDropMode(QAbstractItemView::InternalMove);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setFixedHeight(6 * fontMetrics().height());
  connect(list_, &QListWidget::itemChanged, this, [this] { changed_(); });
  connect(list_->model(), &QAbstractItemModel::rowsMoved, this, [this] { changed_(); });
  connect(list_, &QListWidget::currentItemChanged, this, [this] { show_form(); });
  scroll_->setWidgetResizable(true);
  scroll_->setFrameShape(QFrame::NoFrame);

  auto* buttons = new QHBoxLayout;
  buttons->addWidget(add);
  buttons->addStretch();
  for (QToolButton* button : {up, down, remove}) buttons->addWidget(button);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->addLayout(buttons);
  layout->addWidget(list_);
  layout->addWidget(scroll_, 1);
  layout->addWidget(fault_);
}

QMenu* StepList::menu_of_filters() {
  auto* menu = new QMenu(this);
  for (const Family* family : families()) {
    QMenu* group = menu->addMenu(std::string(family->title).c_str());
    group->setToolTipsVisible(true);
    for (const FilterInfo& filter : catalogue()) {
      if (filter.family != family) continue;
      QAction* action = group->addAction(QString::fromStdString(filter.title));
      action->setObjectName(filter.name.c_str());
      action->setToolTip(tip(filter.summary));
      connect(action, &QAction::triggered, this, [this, &filter] {
        insert(list_->count(), Step::of(filter));
        changed_();
      });
    }
  }
  return menu;
}

Steps StepList::steps() const {
  Steps steps;
  for (int row = 0; row < list_->count(); ++row) steps.push_back(step_in(*list_->item(row)));
  return steps;
}

void StepList::set_steps(const Steps& steps) {
  list_->clear();
  for (const Step& step : steps) insert(list_->count(), step);
  show_form();
}

void StepList::show_fault(const QString& message) {
  message_ = message;
  if (form_ != nullptr) form_->reveal(message);
  fault_->say(form_ != nullptr && form_->shows_fault() ? QString() : message);
}

void StepList::fill(QListWidgetItem& item, const Step& step) {
  const QSignalBlocker quiet(list_);
  item.setData(Qt::UserRole, step.variant());
  item.setText(caption_of(step));
}

void StepList::insert(int row, const Step& step) {
  auto* item = new QListWidgetItem;
  item->setCheckState(step.on ? Qt::Checked : Qt::Unchecked);
  fill(*item, step);
  list_->insertItem(row, item);
  list_->setCurrentItem(item);
}

void StepList::move_current(int by) {
  const int row = list_->currentRow();
  if (row < 0 || row + by < 0 || row + by >= list_->count()) return;
  QListWidgetItem* item = list_->takeItem(row);
  list_->insertItem(row + by, item);
  list_->setCurrentItem(item);
  changed_();
}

void StepList::show_form() {
  QListWidgetItem* item = list_->currentItem();
  if (item == nullptr) {
    form_ = nullptr;
    scroll_->setWidget(new QWidget);
    return;
  }
  form_ = new StepForm(step_in(*item), [this, item](const Step& step) {
    fill(*item, step);
    changed_();
  });
  scroll_->setWidget(form_);
  show_fault(message_);
}

}  // namespace gpufilter::qgis
