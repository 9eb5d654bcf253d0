"""What the tests have QGIS Desktop do with the toolbox."""

import json
import os
from os.path import abspath
from pathlib import Path

import dialog_scenarios
import qgis.utils
from desktop_driver import (
    click,
    draw,
    install_zip,
    open_dialog,
    pause,
    press_run,
    screenshot,
    wait_for,
)
from dialog_scenarios import part, retype
from every_algorithm import example, filtering_algorithms
from osgeo import gdal
from processing.gui.AlgorithmLocatorFilter import AlgorithmLocatorFilter
from processing.gui.ConfigDialog import ConfigDialog
from qgis.core import (
    QgsApplication,
    QgsFeedback,
    QgsLocatorContext,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDockWidget,
    QPushButton,
    QSpinBox,
    QTableWidget,
    QTextEdit,
)
from qgis.utils import iface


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
    pause(20)
    tree = toolbox.algorithmTree

    def names(parent):
        for row in range(tree.model().rowCount(parent)):
            index = tree.model().index(row, 0, parent)
            if found := tree.algorithmForIndex(index):
                yield found.id()
            yield from names(index)

    return sorted(set(names(tree.rootIndex())))


def search_locator(text):
    locator, found = AlgorithmLocatorFilter(), []
    locator.resultFetched.connect(lambda result: found.append(result.userData))
    locator.fetchResults(text, QgsLocatorContext(), QgsFeedback())
    return found


def filter_a_layer(findings):
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    iface.addRasterLayer(abspath("terrain.tif"), "terrain")
    draw().save("unfiltered-canvas.png")
    dialog = open_dialog("gpufilter:median", OUTPUT=abspath("median.vrt"))
    retype(part(dialog, "extent"), "4")
    click(dialog.runButton())
    retype(part(dialog, "extent"), "7")
    layer = press_run(dialog)
    draw().save("filtered-canvas.png")
    findings["log"] = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    screenshot("log")
    dialog.close()
    render(layer, "median")
    assert QgsProject.instance().write(abspath("project.qgz"))


def edit_a_kernel(findings):
    dialog = open_dialog("gpufilter:convolve", INPUT=abspath("in.tif"), KERNEL="[[1,2,3]]")
    row = part(dialog, "kernel").parent()
    click(row.findChild(QPushButton))
    editor = wait_for(lambda: row.findChild(QDialog))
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
    findings["kernel"] = part(dialog, "kernel").text()
    layer = press_run(dialog)
    findings["temporary layer"] = [layer.name(), Path(layer.source()).suffix]
    gdal.Translate("convolve.tif", layer.source()).Close()
    dialog.close()


def leave_optional_values_unset():
    given = {"texture": {}, "guided": {}, "formula": {}, "fraction": {"CLASSES": "41,42"}}
    for name, values in given.items():
        output = abspath(f"{name}.vrt")
        dialog = open_dialog(f"gpufilter:{name}", INPUT=abspath("in.tif"), OUTPUT=output, **values)
        press_run(dialog)
        dialog.close()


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
    given = json.loads(os.environ["GIVEN"])
    findings["found"] = {text: search_toolbox(text) for text in given["searches"]}
    findings["located"] = {text: search_locator(text) for text in given["searches"]}
    filter_a_layer(findings)
    edit_a_kernel(findings)
    leave_optional_values_unset()
    dialog_scenarios.make_other_widgets(findings)
    dialog_scenarios.give_windows(findings)
    dialog_scenarios.reopen_windows(findings, given["windows"])
    dialog_scenarios.give_unreadable_values(findings)
    dialog_scenarios.tick_features()
    dialog_scenarios.open_every_dialog(findings)
    dialog_scenarios.run_a_batch(findings)
    dialog_scenarios.tick_in_a_batch()
    dialog_scenarios.run_every_batch()
    dialog_scenarios.design_windows()
    dialog_scenarios.design_every_step()
    dialog_scenarios.reopen_stored_models(given["models"])
    findings["chains"] = {one.name(): example(one)[1] for one in filtering_algorithms()}
    change_settings(findings)


def install_the_zip(findings):
    counts = findings["algorithms"] = [algorithm_count()]
    install_zip()
    counts.append(algorithm_count())
    findings["drivers"] = [gdal.GetDriver(i).ShortName for i in range(gdal.GetDriverCount())]
    source = abspath("in.tif")
    press_run(open_dialog("gpufilter:max", INPUT=source, OUTPUT=abspath("max.vrt")))
    qgis.utils.unloadPlugin("gpufilter")
    counts.append(algorithm_count())
    # An upgrade, over libraries that are in use.
    install_zip()
    counts.append(algorithm_count())
    press_run(open_dialog("gpufilter:min", INPUT=source, OUTPUT=abspath("min.tif")))
    findings["help"] = dialog_scenarios.read_help(open_dialog("gpufilter:slope"))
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
