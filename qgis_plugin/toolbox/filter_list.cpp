// The widget for the filters of a feature stack: their names, and a list in which to tick them.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/filter_list.h"

#include <qgsprocessingoutputs.h>

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QRegularExpression>
#include <QTreeWidget>
#include <QWidgetAction>
#include <algorithm>

#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/line_wrapper.h"
#include "qgis_plugin/toolbox/tooltip.h"

namespace gpufilter::qgis {
namespace {

/// Holds a filter's name, and then its aliases.
constexpr int kNamesRole = Qt::UserRole;

void add_filters(QTreeWidget& tree) {
  for (const Family* family : families()) {
    auto group = std::make_unique<QTreeWidgetItem>(QStringList{std::string(family->title).c_str()});
    for (const FilterInfo& filter : catalogue()) {
      if (filter.family != family || required_option(filter) != nullptr) continue;
      auto* item = new QTreeWidgetItem(group.get(), QStringList{filter.title.c_str()});
      QStringList names{filter.name.c_str()};
      for (const std::string& alias : filter.aliases) names.append(alias.c_str());
      item->setData(0, kNamesRole, names);
      item->setToolTip(0, tip(filter.summary));
      item->setCheckState(0, Qt::Unchecked);
    }
    if (group->childCount() > 0) tree.addTopLevelItem(group.release());
  }
  tree.expandAll();
}

/// The line holds the value, so that the bands come in the order of ticking.
QTreeWidget* tick_list(QLineEdit& line) {
  auto* tree = new QTreeWidget;
  tree->setHeaderHidden(true);
  tree->setSelectionMode(QAbstractItemView::NoSelection);
  tree->setMinimumHeight(10 * tree->fontMetrics().height());
  add_filters(*tree);
  QObject::connect(&line, &QLineEdit::textChanged, tree, [tree](const QString& text) {
    const QSignalBlocker quiet(tree);
    const QStringList words = listed_words(text.toLower());
    for (QTreeWidgetItemIterator item(tree, QTreeWidgetItemIterator::NoChildren); *item; ++item) {
      const bool listed =
          std::ranges::any_of((*item)->data(0, kNamesRole).toStringList(),
                              [&](const QString& name) { return words.contains(name); });
      (*item)->setCheckState(0, listed ? Qt::Checked : Qt::Unchecked);
    }
  });
  QObject::connect(tree, &QTreeWidget::itemChanged, &line, [&line](const QTreeWidgetItem* item) {
    const QStringList names = item->data(0, kNamesRole).toStringList();
    QStringList words = listed_words(line.text().toLower());
    for (const QString& name : names) words.removeAll(name);
    if (item->checkState(0) == Qt::Checked) words.append(names.front());
    line.setText(words.join(", "));
  });
  return tree;
}

class FilterListWrapper final : public LineWrapper {
 public:
  using LineWrapper::LineWrapper;

  [[nodiscard]] int stretch() const override { return 1; }

 protected:
  QWidget* createWidget() override {
    const bool roomy = type() == DialogKind::Standard;
    auto* panel = new QWidget;
    auto* layout = new QBoxLayout(roomy ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight, panel);
    layout->setContentsMargins(0, 0, 0, 0);
    auto* names = new QLineEdit;
    use_line(*names, "Tick filters, or type their names");
    layout->addWidget(names);
    QWidget* ticks = tick_list(*names);
    if (!roomy) {
      auto* button = new QPushButton("Tick");
      button->setAutoDefault(false);
      button->setMenu(new QMenu(button));
      auto* action = new QWidgetAction(button);
      ticks->setMinimumSize(ticks->sizeHint() * 1.5);
      action->setDefaultWidget(ticks);
      button->menu()->addAction(action);
      ticks = button;
    }
    layout->addWidget(ticks);
    return panel;
  }
};

}  // namespace

const OptionInfo* required_option(const FilterInfo& filter) {
  const auto found = std::ranges::find_if(filter.options, &OptionInfo::required);
  return found == filter.options.end() ? nullptr : &*found;
}

QStringList listed_words(const QString& text) {
  QStringList words = text.split(QRegularExpression(R"([\s,;\[\]'"]+)"), Qt::SkipEmptyParts);
  words.removeAll("and");
  return words;
}

void register_filter_list() {
  [[maybe_unused]] static const bool registered = WrapperFactory<FilterListWrapper>::add(
      kFilterList, {QgsProcessingParameterString::typeName()},
      {QgsProcessingOutputString::typeName()});
}

}  // namespace gpufilter::qgis
