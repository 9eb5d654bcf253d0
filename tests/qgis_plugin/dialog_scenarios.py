"""QGIS Desktop's three kinds of dialog: their windows, their help, and each algorithm in them."""

import ast
from os.path import abspath
from pathlib import Path

import numpy as np
import processing
from desktop_driver import open_dialog, press_run, screenshot, wait_for
from every_algorithm import example, filtering_algorithms
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelParameter,
    QgsProcessingParameterNumber,
    QgsProperty,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.gui import QgsGui, QgsProcessingParameterWidgetContext
from qgis.PyQt.QtCore import QObject, Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QComboBox,
    QDialogButtonBox,
    QGroupBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QToolButton,
    QTreeWidget,
    QWidget,
)
from qgis.utils import iface
from toolbox import add_step, algorithm, new_model

WINDOW = ("SIZE", "SIZE_Y", "RADIUS", "RADIUS_UNITS", "SHAPE", "INNER", "KERNEL", "KERNEL_FILE")


def part(dialog, name):
    """Of the Window control."""
    return dialog.findChild(QWidget, "window").findChild(QWidget, name)


def retype(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def shown(dialog):
    """What the user sees of the Window control."""
    texts = []
    for name in ("kind", "extent", "kernel", "kernel file", "shape", "inner unit", "inner radius"):
        if (one := part(dialog, name)).isVisible():
            text = one.filePath if name == "kernel file" else getattr(one, "text", None)
            texts.append((text or one.currentText)())
    return texts


def window_of(parameters):
    """Without the values that are not set, or that only say what the defaults do."""
    usual = (None, "", "cells", "square")
    return {name: parameters[name] for name in WINDOW if parameters.get(name) not in usual}


def tab_order(dialog):
    """From the input layer's button."""
    source = dialog.mainWidget().wrappers["INPUT"].wrappedWidget()
    source.findChildren(QToolButton)[-1].setFocus()
    names = []
    for _ in range(5):
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
        names.append(dialog.focusWidget().objectName())
    return names


def make_other_widgets(findings):
    """For a number, a choice and a string that are not ours, in a dialog and as a model's input."""
    dialog = open_dialog("native:reclassifybytable")
    other = open_dialog("native:renamelayer")
    wrappers = dialog.mainWidget().wrappers | other.mainWidget().wrappers
    found = findings["other widgets"] = []
    context = QgsProcessingContext()
    for name in ("NO_DATA", "RANGE_BOUNDARIES", "NAME"):
        parameter = wrappers[name].parameterDefinition()
        editor = QgsGui.processingGuiRegistry().createParameterDefinitionWidget(
            parameter.type(), context, QgsProcessingParameterWidgetContext(), parameter
        )
        made = editor.createParameter(name, name, parameter.flags())
        found.append([wrappers[name].wrappedWidget().metaObject().className(), made.type()])
    dialog.close()
    other.close()


def give_windows(findings):
    dialog = open_dialog("gpufilter:mean", INPUT=abspath("in.tif"))
    dialog.resize(760, 640)
    advanced = dialog.mainWidget().findChild(QGroupBox)
    advanced.setProperty("collapsed", False)
    labels = [label.text() for label in dialog.findChildren(QLabel) if label.isVisible()]
    findings["labels"] = [label for label in labels if label]
    advanced.setProperty("collapsed", True)
    kinds, extent = part(dialog, "kind"), part(dialog, "extent")
    steps = findings["steps"] = {}

    def note(step):
        steps[step] = [shown(dialog), window_of(dialog.createProcessingParameters())]

    QTest.keyClick(extent, Qt.Key.Key_Up)
    note("step up")
    retype(extent, "8")
    findings["even size"] = part(dialog, "problem").text()
    screenshot("window-problem")
    QTest.keyClick(extent, Qt.Key.Key_Down)
    findings["problem stays"] = part(dialog, "problem").isVisible()
    retype(extent, "7x3")
    QTest.keyClick(extent, Qt.Key.Key_Up)
    note("oblong")
    kinds.setCurrentText("Radius in cells")
    retype(extent, "0.12km")
    extent.editingFinished.emit()
    note("typed unit")
    part(dialog, "shape").setCurrentText("annulus")
    retype(part(dialog, "inner radius"), "2")
    note("annulus")
    screenshot("window-annulus")
    findings["tab order"] = tab_order(dialog)
    dialog.setParameters({"OUTPUT": abspath("annulus.vrt")})
    press_run(dialog)
    dialog.showParameters()
    kinds.setCurrentText("Kernel")
    retype(part(dialog, "kernel"), "[[1,2,1]]")
    note("kernel")
    screenshot("window-kernel")
    kinds.setCurrentText("Size in cells")
    part(dialog, "shape").setCurrentText("square")
    note("back to size")
    dialog.close()


def reopen_windows(findings, cases):
    """Each goes on through "Copy as JSON" and "Paste Settings", and then Python's command."""
    findings["reopened"] = []
    for number, (name, given) in enumerate(cases):
        first = open_dialog(f"gpufilter:{name}", INPUT=abspath("in.tif"), **given)
        second = open_dialog(f"gpufilter:{name}")
        second.setParameters({"RADIUS": 9, "SHAPE": "circle"})  # which the paste must replace
        for dialog, label in [(first, "Copy as JSON"), (second, "Paste Settings")]:
            (action,) = [one for one in dialog.findChildren(QAction) if one.text() == label]
            action.setEnabled(True)
            action.trigger()
        parameters = second.createProcessingParameters() | {"OUTPUT": f"reopened-{number}.vrt"}
        command = second.algorithm().asPythonCommand(parameters, QgsProcessingContext())
        processing.run(*ast.literal_eval(command.removeprefix("processing.run")))
        findings["reopened"].append([shown(first), shown(second)])
        first.close()
        second.close()


def give_unreadable_values(findings):
    for value in (np.int64(5), QgsProperty.fromExpression("2+")):
        dialog = open_dialog("gpufilter:mean", INPUT=abspath("in.tif"), SIZE=value)
        sizes = [part(dialog, "extent").text(), dialog.createProcessingParameters()["SIZE"]]
        findings.setdefault("unreadable", []).append(sizes)
        dialog.close()


class Browser(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @pyqtSlot(QUrl)
    def visit(self, url):
        self.opened.append(url.toLocalFile())


def read_help(dialog):
    """Presses Help, and returns the page that a browser would have shown."""
    browser = Browser()
    QDesktopServices.setUrlHandler("file", browser.visit)
    dialog.buttonBox().button(QDialogButtonBox.StandardButton.Help).click()
    QDesktopServices.unsetUrlHandler("file")
    (page,) = browser.opened
    return Path(page).read_text()


def open_every_dialog(findings):
    for one in filtering_algorithms():
        name = one.name()
        dialog = processing.createAlgorithmDialog(one.id(), {"INPUT": abspath("holes.tif")})
        dialog.setParameters(example(one)[0])
        output = {"OUTPUT": f"dialog-{name}.vrt"}
        processing.run(one.id(), dialog.createProcessingParameters() | output)
        findings.setdefault("has help", {})[name] = f"<code>{one.id()}<" in read_help(dialog)
        if kinds := dialog.findChild(QComboBox, "kind"):
            offered = [kinds.itemText(row) for row in range(kinds.count())]
            findings.setdefault("kinds", {})[name] = offered
        dialog.close()


def tick(holder, untick, title):
    tree = holder.findChild(QTreeWidget)
    for text, state in [(untick, Qt.CheckState.Unchecked), (title, Qt.CheckState.Checked)]:
        (item,) = tree.findItems(text, Qt.MatchFlag.MatchRecursive)
        assert item.checkState(0) != state
        item.setCheckState(0, state)


def tick_features():
    dialog = open_dialog(
        "gpufilter:feature_stack", INPUT=abspath("in.tif"), OUTPUT=abspath("ticked.vrt")
    )
    dialog.setGeometry(20, 60, 820, 800)
    tick(dialog.mainWidget().wrappers["FILTERS"].wrappedWidget(), "Mean", "Median")
    screenshot("feature-stack")
    press_run(dialog)
    dialog.close()


class Batch:
    def __init__(self, name):
        self.dialog = BatchAlgorithmDialog(algorithm(name), parent=iface.mainWindow())
        self.dialog.show()
        self.panel = self.dialog.mainWidget()
        self.panel.checkLoadLayersOnCompletion.setChecked(False)

    def wrapper(self, row, name):
        return self.panel.wrappers[row][self.panel.parameter_to_column[name]]

    def fill(self, row, output, **values):
        for name, value in values.items():
            self.wrapper(row, name).setParameterValue(value, self.dialog.processingContext())
        column = self.panel.parameter_to_column["OUTPUT"]
        self.panel.tblParameters.cellWidget(row + 1, column).setValue(abspath(output))

    def run(self, last_output):
        self.dialog.runButton().click()
        wait_for(lambda: Path(last_output).exists() and self.dialog.runButton().isEnabled())
        self.dialog.close()


def run_a_batch(findings):
    batch = Batch("mean")
    batch.dialog.resize(1500, 400)
    batch.panel.addRow(3)
    source = abspath("in.tif")
    batch.fill(0, "batch-1.vrt", INPUT=source, RADIUS=4)
    retype(batch.wrapper(0, "SIZE").wrappedWidget(), "5")
    batch.fill(1, "batch-2.tif", INPUT=source, SIZE=9, RADIUS_UNITS="metres", SHAPE="circle")
    retype(batch.wrapper(1, "RADIUS").wrappedWidget(), "90")
    batch.fill(2, "batch-3.vrt", INPUT=source, SIZE=9, SHAPE="circle", KERNEL="[[1,2,1]]")
    batch.fill(3, "batch-4.vrt", INPUT=source, SIZE=9, INNER=2)
    findings["kernel's shape"] = batch.wrapper(2, "SHAPE").parameterValue()
    screenshot("batch")
    batch.run("batch-4.vrt")


def tick_in_a_batch():
    batch = Batch("feature_stack")
    batch.fill(0, "batch-ticked.vrt", INPUT=abspath("in.tif"), FILTERS="Dilate", WINDOWS="5")
    button = batch.wrapper(0, "FILTERS").wrappedWidget().findChild(QPushButton)
    button.menu().popup(button.mapToGlobal(button.rect().bottomLeft()))
    tick(button.menu(), "Maximum (dilate)", "Range")
    screenshot("batch-ticks")
    button.menu().close()
    batch.run("batch-ticked.vrt")


def run_every_batch():
    for one in filtering_algorithms():
        batch, output = Batch(one.name()), f"batch-{one.name()}.vrt"
        batch.fill(0, output, INPUT=abspath("holes.tif"), **example(one)[0])
        batch.run(output)


def accept_steps(model, edit=lambda step, dialog: None):
    """Opens each step in the designer, and takes back what its dialog holds."""
    for step, child in model.childAlgorithms().items():
        dialog = ModelerParametersDialog(child.algorithm(), model, step)
        edit(step, dialog)
        model.setChildAlgorithm(dialog.createAlgorithm())
        dialog.deleteLater()
    assert model.validate()[1] == []


def design_every_step():
    model = new_model()
    for one in filtering_algorithms():
        parameters = {"INPUT": abspath("holes.tif")} | example(one)[0]
        add_step(model, one.name(), one.id(), parameters, output=one.name())
    accept_steps(model)
    processing.run(model, {step: f"model-{step}.vrt" for step in model.childAlgorithms()})


def design_windows():
    model = new_model()
    number = QgsProcessingParameterNumber("reach")
    model.addModelParameter(number, QgsProcessingModelParameter("reach"))
    fed = Source.fromModelParameter("reach")
    steps = {
        "retyped": {"SIZE": 9},
        "kernel": {"SIZE": 9, "SHAPE": "circle"},
        "numbered": {"RADIUS": 90, "RADIUS_UNITS": 1, "SHAPE": 1, "EDGE": "Reflect"},
        "fed_size": {"SIZE": fed, "SIZE_Y": 3},
        "fed_radius": {"RADIUS": fed, "INNER": 2, "SHAPE": "annulus"},
    }
    for step, values in steps.items():
        add_step(model, step, "gpufilter:mean", {"INPUT": abspath("in.tif")} | values, output=step)

    typed = {"retyped": ("RADIUS", "60m"), "kernel": ("KERNEL", "[[1,2,1]]")}

    def edit(step, dialog):
        if step in typed:
            dialog.show()
            dialog.setGeometry(20, 60, 560, 760)
            dialog.widget.widget.showAdvancedParametersClicked()
            name, text = typed[step]
            lines = dialog.widget.widget.wrappers[name].findChildren(QLineEdit)
            retype(next(line for line in lines if line.isVisible()), text)
            screenshot(f"designer-{step}")
            dialog.hide()

    accept_steps(model, edit)
    processing.run(model, {"reach": 5} | {step: f"step-{step}.vrt" for step in steps})


def reopen_stored_models(paths):
    for number, path in enumerate(paths):
        model = QgsProcessingModelAlgorithm()
        assert model.fromFile(path)
        accept_steps(model)
        outputs = {"clean_terrain": f"designed-{number}.vrt", "slope": "slope.vrt"}
        processing.run(model, {"terrain": str(Path(path).with_name("terrain.tif"))} | outputs)
