// The widget for a kernel. QGIS's own table has a fixed number of columns, so it can't serve.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/kernel_editor.h"

#include <qgsprocessingoutputs.h>
#include <qgsprocessingparameters.h>

#include <QDialog>
#include <QDialogButtonBox>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTableWidget>
#include <QVBoxLayout>
#include <algorithm>

#include "core/system/error.h"
#include "core/text/option_value.h"
#include "core/text/text.h"
#include "qgis_plugin/toolbox/window_wrapper.h"

namespace gpufilter::qgis {
namespace {

/// Throws Error.
Kernel parse_kernel(const QString& text) {
  const OptionInfo& option = *find_filter("convolve").option("kernel");
  return std::get<Kernel>(parse_value(option, text.toStdString()));
}

class KernelDialog final : public QDialog {
 public:
  KernelDialog(const QString& text, QWidget* parent) : QDialog(parent) {
    setWindowTitle("Kernel");
    resize(480, 360);
    Kernel kernel{3, 3, {0, 0, 0, 0, 1, 0, 0, 0, 0}};
    try {
      if (!text.trimmed().isEmpty()) kernel = parse_kernel(text);
    } catch (const Error& error) {
      problem_->setText(error.what());
    }
    table_->setRowCount(kernel.height);
    table_->setColumnCount(kernel.width);
    for (int i = 0; i < std::ssize(kernel.weights); ++i) {
      table_->setItem(i / kernel.width, i % kernel.width,
                      new QTableWidgetItem(format_number(kernel.weights[i]).c_str()));
    }
    table_->horizontalHeader()->setDefaultSectionSize(56);
    finish_cells();

    auto* sides = new QHBoxLayout;
    add_side(*sides, "Columns", kernel.width, Qt::Horizontal);
    add_side(*sides, "Rows", kernel.height, Qt::Vertical);
    sides->addStretch();
    problem_->setTextFormat(Qt::PlainText);
    problem_->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(sides);
    layout->addWidget(table_);
    layout->addWidget(problem_);
    layout->addWidget(buttons);
  }

  [[nodiscard]] QString text() const {
    QStringList rows;
    for (int row = 0; row < table_->rowCount(); ++row) {
      QStringList cells;
      for (int column = 0; column < table_->columnCount(); ++column) {
        // A comma within one cell can only be a decimal mark.
        const QString cell = table_->item(row, column)->text().trimmed().replace(',', '.');
        cells.append(cell.isEmpty() ? "0" : cell);
      }
      rows.append('[' + cells.join(',') + ']');
    }
    return '[' + rows.join(',') + ']';
  }

  void accept() override {
    try {
      static_cast<void>(parse_kernel(text()));
      QDialog::accept();
    } catch (const Error& error) {
      problem_->setText(error.what());
    }
  }

 private:
  void add_side(QBoxLayout& layout, const QString& label, int side, Qt::Orientation along) {
    auto* box = new QSpinBox;
    box->setRange(1, kMaxKernelSide);
    box->setSingleStep(2);
    box->setValue(side);
    box->setKeyboardTracking(false);  // on the way to 15, a side of 1 would lose the weights
    connect(box, qOverload<int>(&QSpinBox::valueChanged), this, [this, box, along](int value) {
      box->setValue(value | 1);
      set_side(value | 1, along);
    });
    layout.addWidget(new QLabel(label));
    layout.addWidget(box);
  }

  /// At both ends, so that the centre stays the centre.
  void set_side(int side, Qt::Orientation along) {
    QAbstractItemModel& model = *table_->model();
    const bool rows = along == Qt::Vertical;
    const int old = rows ? model.rowCount() : model.columnCount();
    const int each = std::abs(side - old) / 2;
    if (each == 0) return;
    for (const int at : {side > old ? old : old - each, 0}) {
      if (side > old) {
        rows ? model.insertRows(at, each) : model.insertColumns(at, each);
      } else {
        rows ? model.removeRows(at, each) : model.removeColumns(at, each);
      }
    }
    finish_cells();
  }

  /// Fills new cells with 0, and labels rows and columns with their offsets from the centre.
  void finish_cells() {
    const auto offsets = [](int side) {
      QStringList labels;
      for (int i = 0; i < side; ++i) labels.append(QString::number(i - side / 2));
      return labels;
    };
    table_->setHorizontalHeaderLabels(offsets(table_->columnCount()));
    table_->setVerticalHeaderLabels(offsets(table_->rowCount()));
    for (int row = 0; row < table_->rowCount(); ++row) {
      for (int column = 0; column < table_->columnCount(); ++column) {
        if (!table_->item(row, column)) table_->setItem(row, column, new QTableWidgetItem("0"));
        table_->item(row, column)->setTextAlignment(Qt::AlignCenter);
      }
    }
  }

  QTableWidget* table_ = new QTableWidget(this);
  QLabel* problem_ = new QLabel(this);
};

class KernelWrapper final : public WindowWrapper {
 public:
  using WindowWrapper::WindowWrapper;

 protected:
  QWidget* createWidget() override {
    auto* panel = new QWidget;
    auto* line = new QLineEdit;
    use_line(*line, "Not set; for example [[0,1,0],[1,1,1],[0,1,0]]");
    auto* layout = new QHBoxLayout(panel);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(line);
    layout->addWidget(kernel_table_button(*line));
    return panel;
  }
};

}  // namespace

QPushButton* kernel_table_button(QLineEdit& line) {
  auto* button = new QPushButton("Table…");
  button->setAutoDefault(false);
  QObject::connect(button, &QPushButton::clicked, &line, [&line, button] {
    auto* dialog = new KernelDialog(line.text(), button->parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, &line,
                     [&line, dialog] { line.setText(dialog->text()); });
    dialog->open();
  });
  return button;
}

void register_kernel_editor() {
  [[maybe_unused]] static const bool registered =
      WrapperFactory<KernelWrapper>::add(kKernelEditor, {QgsProcessingParameterString::typeName()},
                                         {QgsProcessingOutputString::typeName()});
}

}  // namespace gpufilter::qgis
