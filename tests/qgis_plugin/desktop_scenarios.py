"""What the tests and the benchmark have QGIS Desktop do with the toolbox."""

import os
import time
from os.path import abspath
from pathlib import Path

import processing
import pyplugin_installer
import qgis.utils
from desktop_driver import click, draw, open_dialog, pause, press_run, screenshot, wait_for
from osgeo import gdal
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.gui.ConfigDialog import ConfigDialog
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis.core import (
    QgsApplication,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProcessingModelAlgorithm,
    QgsProject,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDockWidget,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QTableWidget,
    QTextEdit,
)
from qgis.utils import iface


def widget(dialog, name):
    return dialog.mainWidget().wrappers[name].wrappedWidget()


def algorithm_count():
    provider = QgsApplication.processingRegistry().providerById("gpufilter")
    return len(provider.algorithms()) if provider else 0


def render(layer, name):
    """Saves the layer as QGIS draws it, cell for pixel, from black at 0 to white at 255."""
    stretch = layer.renderer().contrastEnhancement()
    stretch.setMinimumValue(0)
    stretch.setMaximumValue(255)
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setOutputSize(QSize(layer.width(), layer.height()))
    settings.setExtent(layer.extent())
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(f"{name}.png")


def search_toolbox(text):
    toolbox = qgis.utils.plugins["processing"].toolbox
    toolbox.show()
    toolbox.searchBox.setText(text)
    pause(200)
    tree = toolbox.algorithmTree

    def names(parent):
        for row in range(tree.model().rowCount(parent)):
            index = tree.model().index(row, 0, parent)
            if found := tree.algorithmForIndex(index):
                yield found.id()
            yield from names(index)

    return sorted(set(names(tree.rootIndex())))


def filter_a_layer(findings):
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    iface.addRasterLayer(abspath("terrain.tif"), "terrain")
    draw().save("unfiltered-canvas.png")
    dialog = open_dialog("gpufilter:median", OUTPUT=abspath("median.vrt"))
    widget(dialog, "SIZE").setValue(4)
    click(dialog.runButton())
    widget(dialog, "SIZE").setValue(7)
    layer = press_run(dialog)
    draw().save("filtered-canvas.png")
    findings["log"] = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    screenshot("log")
    dialog.showParameters()
    search_toolbox("focal")
    qgis.utils.plugins["processing"].toolbox.algorithmTree.clearSelection()
    iface.layerTreeView().collapseAllNodes()
    dialog.setParameters({"OUTPUT": "TEMPORARY_OUTPUT"})
    dialog.setGeometry(20, 255, 640, 610)
    screenshot("dialog")
    dialog.close()
    render(layer, "median")
    assert QgsProject.instance().write(abspath("project.qgz"))


def edit_a_kernel(findings):
    dialog = open_dialog("gpufilter:convolve", INPUT=abspath("in.tif"), KERNEL="[[1,2,3]]")
    click(widget(dialog, "KERNEL").findChild(QPushButton))
    editor = wait_for(lambda: widget(dialog, "KERNEL").findChild(QDialog))
    columns, rows = editor.findChildren(QSpinBox)
    columns.setValue(5)
    rows.setValue(2)
    table = editor.findChild(QTableWidget)
    table.item(0, 0).setText("x")
    editor.accept()
    findings["bad weight is refused"] = editor.isVisible()
    screenshot("kernel")
    table.item(0, 0).setText("-0,5")
    editor.accept()
    findings["kernel"] = widget(dialog, "KERNEL").findChild(QLineEdit).text()
    layer = press_run(dialog)
    findings["temporary layer"] = [layer.name(), Path(layer.source()).suffix]
    gdal.Translate("convolve.tif", layer.source()).Close()
    dialog.close()


def type_a_radius():
    for text in ["300m", "3"]:
        output = abspath(f"radius-{text}.vrt")
        dialog = open_dialog("gpufilter:mean", INPUT=abspath("in.tif"), OUTPUT=output)
        QTest.keyClicks(widget(dialog, "RADIUS"), text)
        press_run(dialog)
        dialog.close()


def leave_optional_values_unset():
    given = {"texture": {}, "guided": {}, "formula": {}, "fraction": {"CLASSES": "41,42"}}
    for name, values in given.items():
        output = abspath(f"{name}.vrt")
        dialog = open_dialog(f"gpufilter:{name}", INPUT=abspath("in.tif"), OUTPUT=output, **values)
        press_run(dialog)
        dialog.close()


def run_a_batch():
    mean = QgsApplication.processingRegistry().createAlgorithmById("gpufilter:mean")
    dialog = BatchAlgorithmDialog(mean, parent=iface.mainWindow())
    dialog.show()
    panel = dialog.mainWidget()
    panel.addRow(2)
    rows = [
        {"SIZE": 5, "OUTPUT": "batch-1.vrt"},
        {"RADIUS": 90, "RADIUS_UNITS": "metres", "SHAPE": "circle", "OUTPUT": "batch-2.tif"},
        {"KERNEL": "[[1,2,1]]", "OUTPUT": "batch-3.vrt"},
    ]
    for number, row in enumerate(rows):
        for name, value in ({"INPUT": abspath("in.tif")} | row).items():
            if name != "OUTPUT":
                wrapper = panel.wrappers[number][panel.parameter_to_column[name]]
                wrapper.setParameterValue(value, dialog.processingContext())
        cell = panel.tblParameters.cellWidget(number + 1, panel.parameter_to_column["OUTPUT"])
        cell.setValue(abspath(row["OUTPUT"]))
    screenshot("batch")
    click(dialog.runButton())
    wait_for(lambda: Path("batch-3.vrt").exists() and dialog.runButton().isEnabled())
    dialog.close()


def open_in_the_designer(findings):
    """Opens each step of the example, and takes back what its dialog holds."""
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(os.environ["MODEL"])
    for step, child in model.childAlgorithms().items():
        dialog = ModelerParametersDialog(child.algorithm(), model, step)
        dialog.show()
        if step == "median":
            screenshot("designer")
        model.setChildAlgorithm(dialog.createAlgorithm())
        dialog.close()
    findings["model's faults"] = model.validate()[1]
    processing.run(
        model, {"terrain": "in.tif", "clean_terrain": "designed.vrt", "slope": "slope.tif"}
    )


def change_settings(findings):
    page = ConfigDialog()
    page.resize(800, 400)
    page.show()
    page.searchBox.setText("GPU")
    values = {"GPUFILTER_DEVICE": "cpu", "GPUFILTER_GPU_MEMORY": "200MB"}
    for setting, item in page.items.items():
        if setting.name in values:
            item.setData(values[setting.name], Qt.ItemDataRole.EditRole)
    screenshot("settings")
    page.accept()
    page.close()
    findings["settings"] = {name: gdal.GetConfigOption(name) for name in values}


def use_the_toolbox(findings):
    findings["found"] = {text: search_toolbox(text) for text in ("despeckle", "erode")}
    filter_a_layer(findings)
    edit_a_kernel(findings)
    type_a_radius()
    leave_optional_values_unset()
    run_a_batch()
    open_in_the_designer(findings)
    change_settings(findings)


def install_the_zip(findings):
    counts = findings["algorithms"] = [algorithm_count()]
    installer = pyplugin_installer.instance()
    installer.installFromZipFile(os.environ["ZIP"])
    counts.append(algorithm_count())
    source = abspath("in.tif")
    press_run(open_dialog("gpufilter:max", INPUT=source, OUTPUT=abspath("max.vrt")))
    qgis.utils.unloadPlugin("gpufilter")
    counts.append(algorithm_count())
    # An upgrade, over libraries that are in use.
    installer.installFromZipFile(os.environ["ZIP"])
    counts.append(algorithm_count())
    press_run(open_dialog("gpufilter:min", INPUT=source, OUTPUT=abspath("min.tif")))
    draw()
    change_settings(findings)


def reopen_projects(findings):
    """The first is on the command line, so it loads as QGIS starts."""
    project = QgsProject.instance()
    wait_for(lambda: project.mapLayersByName("median"))
    draw().save("reopened-canvas.png")
    render(project.mapLayersByName("median")[0], "reopened")
    assert iface.addProject(os.environ["SAMPLE"])
    draw()
    render(project.mapLayersByName("smooth")[0], "sample")


def time_the_first_draw(findings):
    """For the benchmark: from the click on Run until the new layer is drawn in full."""
    iface.addRasterLayer(os.environ["SOURCE"], "source")
    draw()
    dialog = open_dialog(
        f"gpufilter:{os.environ['FILTER']}", OUTPUT=abspath("out.vrt"), SIZE=int(os.environ["SIZE"])
    )
    pause(1000)
    canvas = iface.mapCanvas()
    drawn = []
    canvas.mapCanvasRefreshed.connect(lambda: drawn.append((time.perf_counter(), canvas.layers())))
    start, cpu_start = time.perf_counter(), time.process_time()
    layer = press_run(dialog)
    findings["on_map"] = time.perf_counter() - start
    times = wait_for(lambda: [when for when, layers in drawn if layer in layers])
    findings["drawn"] = times[0] - start
    findings["cpu"] = time.process_time() - cpu_start
    # The source must not show through, and the result must not be blank.
    canvas.setLayers([layer])
    picture = draw()
    middle = picture.height() // 2
    findings["greys"] = len({picture.pixel(x, middle) for x in range(picture.width())})
