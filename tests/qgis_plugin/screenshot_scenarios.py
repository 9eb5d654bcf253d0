"""Poses QGIS Desktop for the manual's pictures."""

from os.path import abspath

import qgis.utils
from desktop_driver import open_dialog, pause, press_run, screenshot
from desktop_scenarios import search_toolbox
from panel_driver import Panel, canvas_pixels, drag, look_at
from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QWidget
from qgis.utils import iface
from style_support import ramp

TINTS = {200: (70, 130, 100), 500: (170, 195, 130), 750: (235, 215, 160), 1200: (150, 100, 70)}


def pose_the_panel():
    layer = ramp(iface.addRasterLayer(abspath("lidar.tif"), "lidar"), TINTS)
    panel = Panel()
    panel.add("despike")
    panel.type("size", "5")
    panel.add("tpi")
    panel.choose("window", "Radius")
    panel.type("radius", "1000m")
    panel.choose("shape", "circle")
    panel.wait_for_text("despike,size=5 | tpi,radius=1000m,shape=circle")
    docks = [iface.mainWindow().findChild(QDockWidget, "Layers"), panel.dock]
    iface.mainWindow().resizeDocks(docks, [340, 420], Qt.Orientation.Horizontal)
    pause(200)
    look_at(layer, 100, 200)
    panel.find("compare").click()
    drag(iface.mapCanvas().findChild(QWidget, "swipe handle"), -120)
    canvas_pixels()
    pause(500)
    screenshot("panel")
    panel.dock.hide()
    QgsProject.instance().clear()


def pose_the_toolbox():
    layer = ramp(iface.addRasterLayer(abspath("dem.tif"), "dem"), TINTS)
    search_toolbox("terrain")
    qgis.utils.plugins["processing"].toolbox.algorithmTree.clearSelection()
    dialog = open_dialog("gpufilter:tpi", RADIUS="2000m", SHAPE="circle")
    press_run(dialog)
    dialog.showParameters()
    dialog.setGeometry(20, 345, 760, 520)
    iface.layerTreeView().layerTreeModel().rootGroup().findLayer(layer).setExpanded(False)
    look_at(layer, 100, 200)
    canvas_pixels()
    screenshot("qgis")
    dialog.close()


def pose(findings):
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    pose_the_panel()
    pose_the_toolbox()
