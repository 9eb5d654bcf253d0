"""What test_desktop_styles.py has QGIS Desktop do."""

from os.path import abspath

from desktop_driver import click, draw, open_dialog, press_run, screenshot, wait_for
from processing.gui.AlgorithmDialog import AlgorithmDialog
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingModelParameter,
    QgsProcessingParameterRasterLayer,
    QgsProject,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface
from style_support import false_colour, land_cover, tinted_dem
from toolbox import add_step, new_model, result_of


def show_alone(layer, name):
    """Saves the canvas, which the layer fills from top to bottom, as NAME-canvas.png."""
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(node.layerId() == layer.id())
        node.setExpanded(node.layerId() == layer.id())
    draw().save(f"{name}-canvas.png")


def run_dialog(name, **parameters):
    dialog = open_dialog(f"gpufilter:{name}", **parameters)
    layer = press_run(dialog)
    dialog.close()
    return layer


def finish(dialog):
    click(dialog.runButton())
    wait_for(dialog.runButton().isEnabled)
    dialog.close()


def run_a_batch(dem):
    aspect = QgsApplication.processingRegistry().createAlgorithmById("gpufilter:aspect")
    dialog = BatchAlgorithmDialog(aspect, parent=iface.mainWindow())
    dialog.show()
    panel = dialog.mainWidget()
    panel.checkLoadLayersOnCompletion.setChecked(True)
    wrapper = panel.wrappers[0][panel.parameter_to_column["INPUT"]]
    wrapper.setParameterValue(dem.id(), dialog.processingContext())
    output = panel.tblParameters.cellWidget(1, panel.parameter_to_column["OUTPUT"])
    output.setValue(abspath("batch.tif"))
    click(dialog.runButton())
    (layer,) = wait_for(lambda: QgsProject.instance().mapLayersByName("batch"))
    wait_for(dialog.runButton().isEnabled)
    dialog.close()
    return layer


def run_a_model(cover):
    model = new_model()
    parameter = QgsProcessingParameterRasterLayer("input")
    model.addModelParameter(parameter, QgsProcessingModelParameter("input"))
    add_step(model, "a", "gpufilter:median", {"INPUT": Source.fromModelParameter("input")})
    add_step(model, "b", "gpufilter:mode", {"INPUT": result_of("a")}, output="Tidy")
    dialog = AlgorithmDialog(model.create(), parent=iface.mainWindow())
    dialog.setParameters({"input": cover.id()})
    dialog.show()
    layer = press_run(dialog)
    dialog.close()
    return layer


def style_and_share(findings):
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    project = QgsProject.instance()
    layers = {"dem": tinted_dem(), "cover": land_cover(), "scene": false_colour()}
    layers["median"] = run_dialog("median", INPUT=layers["scene"].id(), SIZE=1)
    layers["batch"] = run_a_batch(layers["dem"])
    layers["model"] = run_a_model(layers["cover"])
    rerun = {"INPUT": layers["dem"].id(), "OUTPUT": abspath("rerun.vrt")}
    layers["rerun"] = run_dialog("median", SIZE=1, **rerun)
    for name, layer in layers.items():
        show_alone(layer, name)
    finish(open_dialog("gpufilter:tpi", SIZE=15, **rerun))
    show_alone(layers["rerun"], "renewed")
    screenshot("renewed")
    findings["names"] = {name: layer.name() for name, layer in layers.items()}
    findings["layer count"] = project.count()

    ids = {name: layers[name].id() for name in ("median", "model", "rerun")}
    store = open_dialog("gpufilter:store_layers")
    preset = store.createProcessingParameters()
    findings["preset places"] = [key for key in ("FOLDER", "SAVE_AS") if preset.get(key)]
    store.setParameters({"SAVE_AS": abspath("shared.qgz")})
    finish(store)
    assert project.read(abspath("shared.qgz"))
    findings["stored"] = {name: project.mapLayer(key).source() for name, key in ids.items()}
    for name, key in ids.items():
        show_alone(project.mapLayer(key), f"stored-{name}")
