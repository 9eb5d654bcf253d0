"""Works QGIS Desktop from inside, as a user would. Scripts for `qgis --code` build on this."""

import json
import os
import time
import traceback
from pathlib import Path

import processing
import pyplugin_installer
from qgis.core import Qgis, QgsProject
from qgis.PyQt.QtCore import QEventLoop, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QMessageBox
from qgis.utils import iface, isPluginLoaded, startPlugin


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        pause(10)
    return found


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def install_zip():
    pyplugin_installer.instance().installFromZipFile(os.environ["ZIP"])
    # That installer starts no plugin that it has upgraded.
    if Qgis.versionInt() < 34000 and not isPluginLoaded("gpufilter"):
        startPlugin("gpufilter")


def open_dialog(name, **parameters):
    dialog = processing.createAlgorithmDialog(name, parameters)
    dialog.show()
    return dialog


def wait_for_map():
    """A change takes several turns of the event loop to start a draw, however long each is."""
    quiet_turns = 0
    while quiet_turns < 8:
        pause(8)
        quiet_turns = 0 if iface.mapCanvas().isDrawing() else quiet_turns + 1
        wait_for(lambda: not iface.mapCanvas().isDrawing())


def draw():
    """Draws the whole of the map, and returns when that is done."""
    canvas = iface.mapCanvas()
    wait_for_map()
    canvas.zoomToFullExtent()
    wait_for_map()
    return canvas.grab().toImage()


def press_run(dialog):
    """Returns the layer that appears on the map."""
    project = QgsProject.instance()
    before = set(project.mapLayers())
    click(dialog.runButton())
    wait_for(dialog.runButton().isEnabled)
    (added,) = set(project.mapLayers()) - before
    return project.mapLayer(added)


def screenshot(name):
    pause(300)
    QApplication.primaryScreen().grabWindow(0).save(f"{name}.png")


def play(scenario):
    """Saves what the scenario notes, or its failure, as findings.json, and then quits QGIS."""
    findings = {}

    def dismiss_message():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            findings.setdefault("message boxes", []).append(box.text())
            box.reject()

    def start():
        watch = QTimer(interval=200, timeout=dismiss_message)
        watch.start()
        try:
            iface.mainWindow().setFixedSize(1600, 900)
            scenario(findings)
        except Exception:
            findings["failure"] = traceback.format_exc()
            screenshot("failure")
        Path("findings.json").write_text(json.dumps(findings, indent=1))
        QgsProject.instance().clear()  # or QGIS would ask whether to save it
        QTimer.singleShot(0, iface.actionExit().trigger)

    QTimer.singleShot(0, start)
