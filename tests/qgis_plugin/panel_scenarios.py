"""What the tests have QGIS Desktop do with the Filter panel.

Pictures of the canvas are saved as NAME.npy, with a cell of the layer in each pixel.
"""

import os
from os.path import abspath
from pathlib import Path

import numpy as np
import processing
import qgis.utils
from desktop_driver import install_zip, pause, screenshot, wait_for, wait_for_map
from osgeo import gdal
from panel_driver import Panel, canvas_pixels, drag, layer_names, look_at, wait_for_tasks
from qgis.core import QgsApplication, QgsHillshadeRenderer, QgsProject, QgsRasterRange
from qgis.gui import QgsRasterLayerProperties
from qgis.PyQt.QtCore import QModelIndex, Qt, QThreadPool
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QDockWidget,
    QLineEdit,
    QSlider,
    QToolButton,
    QWidget,
)
from qgis.utils import iface
from qgis_support import layer_cells

SLOW = "formula,expr=mean(sin(v*c)),size=151"


def snap(name):
    np.save(name, canvas_pixels())


def layer_named(name):
    (layer,) = QgsProject.instance().mapLayersByName(name)
    return layer


def add_grey_layer(file, name):
    """Each value is drawn as that grey."""
    layer = iface.addRasterLayer(abspath(file), name)
    stretch = layer.renderer().contrastEnhancement()
    stretch.setMinimumValue(0)
    stretch.setMaximumValue(255)
    return layer


def start_on(file, name="terrain"):
    QgsProject.instance().clear()
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    layer = add_grey_layer(file, name)
    panel = Panel()
    panel.select(layer)
    wait_for_map()
    look_at(layer)
    return panel, layer


def open_from_the_layers_menu(findings):
    layer = add_grey_layer("terrain.tif", "terrain")
    menu = iface.layerTreeView().menuProvider().createContextMenu()
    panel = Panel(menu)
    findings["opened on"] = panel.find("layer").currentText()
    wait_for_map()
    look_at(layer)
    snap("unfiltered")
    return panel


def edit_the_list(panel, findings):
    panel.add("median")
    for _ in range(3):
        QTest.keyClick(panel.find("size", QSlider), Qt.Key.Key_Right)
    panel.wait_for_text("median,size=9")
    snap("median")
    findings["draft"] = layer_names()
    wait_for(lambda: panel.note("device") != "Working…")
    findings["device"] = panel.note("device")

    panel.type("size", "4")
    pause(200)
    snap("invalid")
    findings["invalid"] = [panel.note("size fault"), panel.text(), panel.find("keep").isEnabled()]
    screenshot("invalid")
    panel.type("size", "9")

    panel.add("formula")
    panel.type("expr", "c<100 ? 0 : c")
    panel.type("bands", "2")
    findings["no such band"] = wait_for(lambda: panel.note("fault"))
    screenshot("no-band")
    panel.type("bands", "x")
    panel.list.setCurrentRow(0)
    findings["another row's fault"] = panel.note("fault")
    panel.list.setCurrentRow(1)
    panel.press("remove")

    panel.add("max")
    panel.choose("window", "Radius")
    panel.type("radius", "60m")
    panel.wait_for_text("median,size=9 | max,radius=60m")
    snap("median-max")
    panel.press("up")
    panel.wait_for_text("max,radius=60m | median,size=9")
    snap("max-median")
    # A drop moves the row in this way.
    for text in ("median,size=9 | max,radius=60m", "max,radius=60m | median,size=9"):
        panel.list.model().moveRow(QModelIndex(), 1, QModelIndex(), 0)
        panel.wait_for_text(text)
    panel.switch(1, False)
    panel.wait_for_text("max,radius=60m")
    snap("max")
    panel.switch(0, False)
    panel.wait_for_text("")
    snap("all-off")
    panel.switch(1, True)
    panel.wait_for_text("median,size=9")
    panel.find("copy", QAction).trigger()
    findings["copied"] = QApplication.clipboard().text()
    attached = QgsProject.instance().attachedFiles()
    findings["attached"] = [file for file in attached if "gpufilter" in file]


def swipe(panel, findings):
    panel.find("compare").click()
    handle = iface.mapCanvas().findChild(QWidget, "swipe handle")
    extent = iface.mapCanvas().extent()
    drag(handle, -150)
    wait_until_idle()
    snap("swipe")
    screenshot("swipe")
    findings["swipe"] = [handle.geometry().center().x(), iface.mapCanvas().extent() == extent]
    terrain = layer_named("terrain")
    look_at(terrain, row=100)
    wait_until_idle()
    snap("swipe-panned")
    look_at(terrain)
    panel.find("compare").click()
    snap("swipe-off")


def keep_and_edit(panel, findings):
    findings["offered"] = panel.save("keep", "kept.vrt")
    findings["kept"] = layer_names()
    snap("kept")
    panel.save("store", "median.tif")
    QgsProject.instance().removeMapLayer(QgsProject.instance().layerTreeRoot().layerOrder()[0])

    panel.select(layer_named("terrain"))
    findings["plain rows"] = panel.rows()
    panel.select(layer_named("terrain: median 9"))
    findings["kept rows"] = panel.rows()
    before = Path("kept.vrt").read_text()
    panel.type("size", "5")
    panel.wait_for_text("median,size=5")
    snap("edited")
    panel.press("discard")
    panel.wait_for_text("median,size=9")
    snap("discarded")
    findings["file is untouched"] = Path("kept.vrt").read_text() == before

    # Keep is pressed before the map has caught up.
    panel.type("size", "7")
    findings["offered again"] = panel.start_saving("keep", "kept.vrt")
    wait_for_tasks()
    findings["kept again"] = layer_names()
    snap("kept-again")

    panel.save("store", "terrain.tif")
    findings["overwriting"] = iface.messageBar().currentItem().text()
    iface.messageBar().clearWidgets()


def save_a_draft(panel):
    """Of a layer with a NoData value of its own, which takes a second attached file."""
    holes = add_grey_layer("terrain.tif", "holes")
    holes.dataProvider().setUserNoDataValue(1, [QgsRasterRange(255, 255)])
    panel.select(holes)
    panel.add("min")
    panel.switch(0, False)
    panel.add("max")
    panel.type("size", "5")
    panel.wait_for_text("max,size=5")
    look_at(holes)
    snap("saved")
    assert QgsProject.instance().write(abspath("tuned.qgz"))


def follow_other_changes(findings):
    panel, terrain = start_on("terrain.tif")
    panel.add("median")
    panel.add("tpi")
    panel.wait_for_text("median | tpi")
    draft = layer_named(layer_names()[0])
    ends = findings["ends"] = [draft.renderer().classificationMax()]
    draft.brightnessFilter().setBrightness(20)
    QgsRasterLayerProperties(draft, iface.mapCanvas()).apply()
    panel.type("size", "31")
    panel.wait_for_text("median | tpi,size=31")
    ends.append(draft.renderer().classificationMax())
    findings["brightness"] = draft.brightnessFilter().brightness()

    renderers = findings["renderers"] = [draft.renderer().type()]
    draft.setRenderer(QgsHillshadeRenderer(draft.dataProvider(), 1, 315, 45))
    panel.save("keep", "stack 0.5")
    panel.type("size", "5")
    panel.wait_for_text("median | tpi,size=5")
    draft = layer_named(layer_names()[0])
    renderers.append(draft.renderer().type())
    panel.add("stddev")
    panel.find("beside").click()
    panel.wait_for_text("median | tpi,size=5;stddev")
    renderers.append(draft.renderer().type())
    panel.save("keep", "stack.vrt")

    # Without its input's layer, a virtual one can still be edited and compared.
    QgsProject.instance().removeMapLayer(terrain)
    wait_for(panel.list.isEnabled)
    findings["stack's rows"] = panel.rows()
    findings["stack's input"] = panel.note("input")
    panel.type("size", "7")
    panel.wait_for_text("median | tpi,size=5;stddev,size=7")
    QgsProject.instance().removeMapLayer(layer_named(layer_names()[0]))
    panel.wait_for_text("median | tpi,size=5;stddev")
    wait_for_map()
    findings["shown again"] = [layer.name() for layer in iface.mapCanvas().layers()]

    rerun = {"INPUT": abspath("terrain.tif"), "SIZE": 5, "OUTPUT": abspath("stack.vrt")}
    processing.run("gpufilter:range", rerun)
    wait_for(lambda: panel.text() == "range,size=5")
    findings["rerun's rows"] = panel.rows()


def change_the_inputs(findings):
    panel, terrain = start_on("terrain.tif")
    QgsProject.instance().layerTreeRoot().setHasCustomLayerOrder(True)
    panel.add("correlation")
    panel.type("size", "5")
    # QGIS selects a new layer, and the panel follows.
    guide = add_grey_layer("holes.tif", "guide")
    panel.select(guide)
    panel.add("median")
    panel.wait_for_text("median")
    guides_draft = layer_named(layer_names()[0])
    panel.select(terrain)
    findings["unfinished rows"] = panel.rows()
    panel.choose("second layer", guides_draft.name())
    panel.wait_for_text("correlation,size=5")
    wait_for_map()
    findings["custom order"] = [layer.name() for layer in iface.mapCanvas().layers()]
    temporary = {"INPUT": terrain, "WITH": guides_draft, "OUTPUT": "TEMPORARY_OUTPUT"}
    lent = processing.run("gpufilter:correlation", temporary)["OUTPUT"]

    QgsProject.instance().removeMapLayer(guides_draft)
    findings["lost second"] = [panel.note("fault"), panel.find("store").isEnabled()]
    gdal.Translate("lent.tif", lent).Close()
    panel.press("discard")

    panel.add("max")
    panel.wait_for_text("max")
    source = layer_named("terrain: max 3 (draft)").source
    before = source()
    terrain.dataProvider().setUserNoDataValue(1, [QgsRasterRange(255, 255)])
    terrain.triggerRepaint()
    wait_for(lambda: source() != before)
    look_at(terrain)
    snap("new-nodata")

    # Its NoData is kept in copies.vrt.sources, which each Keep writes anew.
    panel.save("keep", "copies.vrt")
    kept = iface.activeLayer()
    panel.select(guide)
    panel.select(kept)
    for size in (5, 7):
        panel.type("size", str(size))
        panel.save("keep", "copies.vrt")
    findings["with copies"] = kept.name()

    panel.find("compare").click()
    panel.add("min")
    panel.switch(1, False)
    panel.save("keep", "other.vrt")
    wait_for(panel.list.isEnabled)
    findings["rows after a new name"] = panel.rows()
    wait_until_idle()
    snap("swipe-kept")
    panel.find("compare").click()


def add_every_filter(findings):
    panel, _ = start_on("in.tif")
    second = iface.addRasterLayer(abspath("second.tif"), "second")
    panel.select(layer_named("terrain"))
    texts = findings["every filter"] = {}
    menu = panel.find("add", QToolButton).menu()
    for name in filter(None, (action.objectName() for action in menu.findChildren(QAction))):
        panel.add(name)
        if name == "correlation":
            findings["needs a second"] = panel.note("fault")
            panel.choose("second layer", second.name())
        wait_for(lambda: panel.text() or panel.note("fault"))
        texts[name] = panel.text() or panel.note("fault")
        if name == "correlation":
            panel.save("store", "correlation.tif")
            panel.choose("second layer", "")
        # Every end of every slider is a value that its option accepts.
        for slider in panel.dock.findChildren(QSlider):
            line = panel.find(slider.objectName(), QLineEdit)
            before = line.text()
            for end in (slider.maximum(), slider.minimum()):
                slider.setValue(end)
                assert not panel.find(slider.objectName() + " fault").text(), line.text()
            line.setText(before)
        panel.press("remove")
        wait_for(panel.list.isEnabled)
    findings["left over"] = layer_names()


def wait_until_idle():
    """Also for the swipe's draw, and for a cancelled one, which goes on until its read ends."""
    wait_for_map()
    wait_for(lambda: QThreadPool.globalInstance().activeThreadCount() == 0, seconds=60)


def cancel_slow_work(findings):
    """The filter would take many minutes, so whatever ends here has been cancelled."""
    panel, plain = start_on("terrain.tif")
    slow = add_grey_layer("terrain.tif", "slow")
    slow.setDataSource(f"GPUFILTER:{SLOW}:{plain.source()}", "slow", "gdal")
    panel.select(plain)
    panel.select(slow)
    wait_for(iface.mapCanvas().isDrawing)
    files = set(Path().iterdir())
    panel.start_saving("store", "never.tif")
    (task,) = wait_for(QgsApplication.taskManager().activeTasks)
    wait_for(lambda: set(Path().iterdir()) != files)
    panel.start_saving("store", "never.tif")
    findings["second task"] = iface.messageBar().currentItem().text()
    task.cancel()
    wait_for_tasks()
    findings["files of a cancelled task"] = list(map(str, set(Path().iterdir()) - files))

    wait_for(iface.mapCanvas().isDrawing)
    panel.type("expr", "max(v)")
    panel.type("size", "3")
    panel.wait_for_text("formula,expr=max(v)")
    snap("after-slow")
    wait_until_idle()

    # QGIS must also be able to quit while a draft is being made.
    panel.type("size", "151")
    panel.type("expr", "mean(sin(v*c))")


def tune(findings):
    panel = open_from_the_layers_menu(findings)
    edit_the_list(panel, findings)
    swipe(panel, findings)
    keep_and_edit(panel, findings)
    save_a_draft(panel)
    follow_other_changes(findings)
    change_the_inputs(findings)
    add_every_filter(findings)
    cancel_slow_work(findings)


def open_the_stored_project(panel, findings):
    """It is no longer in the folder where it was saved."""
    assert iface.addProject(os.environ["SAMPLE"])
    stored = findings["stored"] = {}
    for name in layer_names():
        layer = layer_named(name)
        panel.select(layer)
        cells = layer_cells(layer).tolist()
        stored[name] = [panel.text(), len(panel.rows()), layer.renderer().type(), cells]


def reopen_with_the_zip(findings):
    def is_offered():
        return [action.text() for action in iface.rasterMenu().actions()].count("Filter…")

    offered = findings["in the menu"] = [is_offered()]
    install_zip()
    offered.append(is_offered())
    assert iface.addProject(abspath("tuned.qgz"))
    findings["layers"] = layer_names()
    draft = layer_named("holes: max 5 (draft)")
    panel = Panel()
    panel.select(draft)
    findings["panel"] = [panel.find("layer").currentText(), panel.rows(), panel.text()]
    findings["dirty"] = QgsProject.instance().isDirty()
    wait_for_map()
    look_at(draft)
    snap("reopened")

    panel.find("compare").click()
    qgis.utils.unloadPlugin("gpufilter")
    offered.append(is_offered())
    wait_for_map()
    look_at(draft)
    snap("unloaded")
    install_zip()
    offered.append(is_offered())
    panel = Panel()
    panel.select(draft)
    panel.type("size", "7")
    panel.save("keep", "holes.vrt")
    open_the_stored_project(panel, findings)
