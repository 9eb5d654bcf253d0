"""Styled input layers, and the colours in which QGIS draws a layer."""

import numpy as np
from qgis.core import (
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor, QImage
from qgis_support import create

FOREST, WATER = (0, 120, 0), (0, 60, 200)


def add_layer(source, name="in"):
    layer = QgsRasterLayer(str(source), name)
    assert layer.isValid(), source
    return QgsProject.instance().addMapLayer(layer)


def hill(side=60):
    """A round hill in the middle of a plain that rises a little to the east."""
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    return (500 + 300 * np.exp(-(x * x + y * y) / (side * side / 18)) + x / 10).astype(np.float32)


def ramp(layer, colours, kind="INTERPOLATED"):
    function = QgsColorRampShader()
    function.setColorRampType(kind)
    item = QgsColorRampShader.ColorRampItem
    function.setColorRampItemList([item(v, QColor(*rgb), str(v)) for v, rgb in colours.items()])
    shader = QgsRasterShader()
    shader.setRasterShaderFunction(function)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(min(colours))
    renderer.setClassificationMax(max(colours))
    layer.setRenderer(renderer)
    return layer


def tinted_dem():
    return ramp(add_layer(create("dem.tif", hill()), "dem"), {500: FOREST, 800: (250, 240, 200)})


def land_cover():
    """Forest on the left and water on the right."""
    cells = np.full((60, 60), 10, np.uint8)
    cells[:, 30:] = 20
    layer = add_layer(create("cover.tif", cells), "cover")
    one = QgsPalettedRasterRenderer.Class
    classes = [one(10, QColor(*FOREST), "Forest"), one(20, QColor(*WATER), "Lakes & <rivers>")]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    return layer


def false_colour():
    """Five bands, shown as 4-3-2. Band N is N times the hill, and stretched to 1000 N."""
    cells = np.stack([hill() * band for band in range(1, 6)]).astype(np.uint16)
    layer = add_layer(create("scene.tif", cells), "scene")
    renderer = QgsMultiBandColorRenderer(layer.dataProvider(), 4, 3, 2)
    for band, colour in [(4, "Red"), (3, "Green"), (2, "Blue")]:
        stretch = QgsContrastEnhancement(layer.dataProvider().dataType(band))
        stretch.setContrastEnhancementAlgorithm(QgsContrastEnhancement.StretchToMinimumMaximum)
        stretch.setMinimumValue(1000 * (band - 2))
        stretch.setMaximumValue(1000 * band)
        getattr(renderer, f"set{colour}ContrastEnhancement")(stretch)
    layer.setRenderer(renderer)
    return layer


def load_result(source, filters, output="TEMPORARY_OUTPUT", **parameters):
    """The layer that the chain adds to the project."""
    import processing  # only once QGIS has started

    project = QgsProject.instance()
    before = set(project.mapLayers())
    parameters |= {"INPUT": source, "FILTERS": filters, "OUTPUT": output}
    processing.runAndLoadResults("gpufilter:chain", parameters)
    (added,) = set(project.mapLayers()) - before
    return project.mapLayer(added)


def as_array(image):
    """Rows of red, green, blue and alpha."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    data = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return data.reshape(image.height(), image.width(), 4).astype(int)


def drawn(layer):
    """With one pixel to a cell."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(layer.width(), layer.height()))
    settings.setExtent(layer.extent())
    settings.setBackgroundColor(QColor(0, 0, 0, 0))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return as_array(job.renderedImage())


def limits(layer):
    """The ends of a single band's stretch or ramp."""
    renderer = layer.renderer()
    if renderer.type() == "singlebandpseudocolor":
        return renderer.classificationMin(), renderer.classificationMax()
    return ends(renderer.contrastEnhancement())


def ends(stretch):
    return stretch.minimumValue(), stretch.maximumValue()


def labels(layer):
    return [label for label, _ in layer.renderer().legendSymbologyItems()]
