"""The models, project and virtual layers that releases stored, in tests/stored."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from gdal_features import gdal_from
from qgis.core import QgsProcessingModelAlgorithm
from qgis_support import FIRST_FORMAT, assert_filtered, cells, layer_cells, noise
from stored_support import STORED, assert_as_recorded, recorded_cells


@pytest.fixture
def stored(folder):
    """A copy, since QGIS writes statistics into the layers that it loads."""
    return shutil.copytree(FIRST_FORMAT, folder / "stored")


@pytest.mark.parametrize("release", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_a_model_gives_the_cells_of_its_release(toolbox, folder, release):
    stored = shutil.copytree(release, folder / "stored")
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(stored / "clean-terrain.model3"))
    model.initAlgorithm()
    parameters = {
        "terrain": str(stored / "terrain.tif"),
        "clean_terrain": "clean.vrt",
        "slope": "slope.tif",
    }
    assert model.run(parameters, toolbox.context, toolbox.feedback)[1], toolbox.log()
    assert_as_recorded("clean.vrt", stored / "expected/model.json")
    slope = recorded_cells(stored / "expected/model-slope.json")
    np.testing.assert_allclose(cells("slope.tif"), slope, atol=1e-3)


def test_the_projects_layer_gives_the_cells_of_its_release(toolbox, stored):
    assert toolbox.project.read(str(stored / "project/project.qgs"))
    (layer,) = toolbox.project.mapLayersByName("smooth")
    expected = recorded_cells(stored / "project/expected/smooth.json")
    np.testing.assert_allclose(layer_cells(layer), expected, rtol=1e-11)


def test_a_stored_layer_is_inlined_into_a_new_step(toolbox, stored):
    toolbox.run("max", INPUT=str(stored / "model.vrt"))
    assert "terrain.tif<" in Path("out.vrt").read_text()
    assert_filtered("out.vrt", stored / "model.vrt", "max")


def reclassified(mapping):
    """A layer's NoData values, in the form that the provider writes."""
    Path("kept.vrt").write_text(
        f"""<VRTDataset rasterXSize="50" rasterYSize="40">
          <VRTRasterBand dataType="Int16" band="1" subClass="VRTDerivedRasterBand">
            <NoDataValue>7</NoDataValue>
            <PixelFunctionType>reclassify</PixelFunctionType>
            <PixelFunctionArguments mapping="{mapping}"/>
            <SimpleSource><SourceFilename>in.tif</SourceFilename></SimpleSource>
          </VRTRasterBand>
        </VRTDataset>"""
    )
    return cells("kept.vrt")


def test_stored_nodata_ranges_are_read_on_every_gdal(toolbox):
    found = reclassified("[-inf,3]=NO_DATA;[50,60]=NO_DATA;default=PASS_THROUGH")
    gone = np.isin(noise(), [1, 2, 3, 7, *range(50, 61)])
    np.testing.assert_array_equal(found, np.where(gone, np.nan, noise()))


def test_other_mappings_are_gdals_to_serve(toolbox):
    mapping = "[1,100]=1;default=PASS_THROUGH"
    if gdal_from(3, 11):
        np.testing.assert_array_equal(reclassified(mapping), np.where(noise() > 100, noise(), 1))
    else:
        with pytest.raises(RuntimeError, match="needs GDAL 3.11"):
            reclassified(mapping)
