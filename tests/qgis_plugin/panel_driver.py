"""Works the Filter panel in QGIS Desktop, as a user would."""

from os.path import abspath

import numpy as np
from desktop_driver import click, pause, wait_for, wait_for_map
from qgis.core import QgsApplication, QgsPointXY, QgsProject, QgsRectangle
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QComboBox,
    QDockWidget,
    QFileDialog,
    QLabel,
    QLineEdit,
    QListView,
    QListWidget,
    QToolButton,
    QWidget,
)
from qgis.utils import iface
from style_support import as_array


def find_action(menu, text="Filter…"):
    return next((action for action in menu.actions() if action.text() == text), None)


def look_at(layer, column=0, row=0):
    """Shows a cell in each pixel, with that cell at the top left."""
    canvas = iface.mapCanvas()
    cell, size = layer.rasterUnitsPerPixelX(), canvas.mapSettings().outputSize()
    corner = QgsPointXY(
        layer.extent().xMinimum() + column * cell, layer.extent().yMaximum() - row * cell
    )
    opposite = QgsPointXY(corner.x() + size.width() * cell, corner.y() - size.height() * cell)
    canvas.setExtent(QgsRectangle(corner, opposite))
    canvas.refresh()


def canvas_pixels():
    """Red, green and blue, as they are on the screen once the map is drawn."""
    wait_for_map()
    return as_array(iface.mapCanvas().viewport().grab().toImage())[..., :3].astype(np.uint8)


def drag(widget, by):
    start = QPoint(widget.width() // 2, 40)
    QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
    left = Qt.MouseButton.LeftButton
    end = QPointF(start + QPoint(by, 0))
    move = QMouseEvent(QEvent.Type.MouseMove, end, left, left, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(widget, move)
    QTest.mouseRelease(widget, left, pos=start)


def layer_names():
    return [node.name() for node in QgsProject.instance().layerTreeRoot().findLayers()]


class Panel:
    def __init__(self, menu=None):
        find_action(menu or iface.rasterMenu()).trigger()
        self.dock = iface.mainWindow().findChild(QDockWidget, "GpuFilterPanel")
        self.list = self.find("filters", QListWidget)
        pause(100)

    def find(self, name, kind=QWidget):
        return self.dock.findChild(kind, name)

    def text(self):
        return self.find("text", QLineEdit).text()

    def wait_for_text(self, text):
        wait_for(lambda: self.text() == text, seconds=60)

    def note(self, name):
        label = self.find(name, QLabel)
        return label.text() if label.isVisible() else ""

    def rows(self):
        items = (self.list.item(row) for row in range(self.list.count()))
        return [
            [" ".join(item.text().split()), item.checkState() == Qt.CheckState.Checked]
            for item in items
        ]

    def choose(self, name, text):
        box = self.find(name, QComboBox)
        index = box.findText(text, Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchCaseSensitive)
        assert index >= 0, text
        box.setCurrentIndex(index)
        box.activated.emit(index)

    def select(self, layer):
        iface.setActiveLayer(layer)
        wait_for(self.list.isEnabled)

    def add(self, name):
        wait_for(self.list.isEnabled)
        self.find("add", QToolButton).menu().findChild(QAction, name).trigger()

    def type(self, name, text):
        wait_for(self.list.isEnabled)
        line = self.find(name, QLineEdit)
        line.selectAll()
        QTest.keyClicks(line, text)

    def switch(self, row, on):
        self.list.item(row).setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def press(self, name):
        click(self.find(name))

    def start_saving(self, button, file):
        """Returns the name that the dialog offered."""
        self.press(button)
        dialog = wait_for(QApplication.activeModalWidget)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        line = dialog.findChild(QLineEdit, "fileNameEdit")
        offered = line.text()
        dialog.findChild(QListView, "listView").clearSelection()  # as typing does
        line.setText(abspath(file))
        QTest.keyClick(line, Qt.Key.Key_Return)
        return offered

    def save(self, button, file):
        offered = self.start_saving(button, file)
        wait_for_tasks()
        return offered


def wait_for_tasks():
    pause(50)
    wait_for(lambda: QgsApplication.taskManager().countActiveTasks() == 0)
    pause(100)
