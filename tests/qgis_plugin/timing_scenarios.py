"""What the benchmark has QGIS Desktop do."""

import os
import time
from os.path import abspath

import numpy as np
from desktop_driver import draw, open_dialog, pause, press_run, wait_for
from panel_driver import Panel, canvas_pixels, look_at
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QLineEdit
from qgis.utils import iface


def time_the_first_draw(findings):
    """From the click on Run until the new layer is drawn in full."""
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


def time_a_change(findings):
    """From a change of the size until the map is drawn again, at 1:1."""
    for dock in iface.mainWindow().findChildren(QDockWidget):
        dock.hide()
    layer = iface.addRasterLayer(os.environ["SOURCE"], "source")
    panel = Panel()
    panel.select(layer)
    look_at(layer, 9000, 9000)
    panel.add(os.environ["FILTER"])
    wait_for(panel.text)
    before = canvas_pixels()
    pause(2000)

    drawn, ticks = [], []
    clock = QTimer(interval=1, timeout=lambda: ticks.append(time.perf_counter()))
    canvas = iface.mapCanvas()
    canvas.mapCanvasRefreshed.connect(lambda: drawn.append(time.perf_counter()))
    clock.start()
    start, cpu_start = time.perf_counter(), time.process_time()
    panel.find("size", QLineEdit).setText(os.environ["SIZE"])
    wait_for(lambda: drawn)
    findings["drawn"] = drawn[0] - start
    findings["cpu"] = time.process_time() - cpu_start
    findings["longest pause"] = np.diff([start, *ticks]).max()
    after = canvas_pixels()
    assert len(drawn) == 1 and (after != before).any()
    findings["greys"] = len(np.unique(after))
    panel.save("keep", "out.vrt")
