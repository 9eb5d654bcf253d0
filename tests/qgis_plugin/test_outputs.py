"""Virtual and stored outputs, and the files that a run must not harm."""

import os
from pathlib import Path

import numpy as np
import pytest
from gdal_features import HAS_COMMAND
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from qgis_support import (
    assert_filtered,
    cells,
    create,
    files_in,
    layer_cells,
    noise,
    overview_count,
)


@pytest.fixture
def large():
    return create("large.tif", noise((1200, 1200)))


def test_the_default_is_a_small_vrt_with_previews(toolbox, large):
    output = toolbox.run("median", INPUT=large, OUTPUT="TEMPORARY_OUTPUT")
    assert output.endswith(".vrt")
    assert os.path.getsize(output) < 5000
    assert overview_count(output) > 0
    assert_filtered(output, large, "median")


@pytest.mark.parametrize("off", [False, "false", "none"])
def test_previews_can_be_switched_off(toolbox, large, off):
    first = toolbox.run("median", INPUT=large, OUTPUT="first.vrt")
    assert overview_count(toolbox.run("mean", INPUT=first, OVERVIEWS=off)) == 0


def test_other_formats_hold_the_cells(toolbox, large):
    steps = []
    toolbox.feedback.progressChanged.connect(steps.append)
    options = "COMPRESS=DEFLATE|TILED=YES|COPY_SRC_OVERVIEWS=YES"
    output = toolbox.run("mean", INPUT=large, OUTPUT="out.tif", CREATION_OPTIONS=options)
    assert_filtered(output, large, "mean")
    assert overview_count(output) == 0
    assert (
        gdal.Info(output, format="json")["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
    )
    assert any(0 < step < 100 for step in steps)
    assert steps[-1] == 100


@pytest.mark.parametrize("options", [["TILED=YES", "COMPRESS=LZW"], "TILED=YES,COMPRESS=LZW"])
def test_creation_options_may_be_a_list(toolbox, options):
    output = toolbox.run("mean", OUTPUT="out.tif", CREATION_OPTIONS=options)
    assert gdal.Info(output, format="json")["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "LZW"


def test_a_creation_option_without_a_value_is_refused(toolbox):
    with pytest.raises(QgsProcessingException, match="'LZW' must be written as KEY=VALUE"):
        toolbox.run("mean", OUTPUT="out.tif", CREATION_OPTIONS="TILED=YES|LZW")
    assert not Path("out.tif").exists()


def test_masks_that_qgis_cannot_show_get_a_warning(toolbox):
    source = create("two.tif", noise((2, 20, 20)), nodata=-9999)
    toolbox.run("mean", INPUT=source, TYPE="Int32")
    assert "mask for each band" not in toolbox.log()
    toolbox.run("mean", INPUT=source, TYPE="Byte")
    assert "mask for each band" in toolbox.log()


def test_an_output_that_is_on_the_map_as_a_subdataset_is_reloaded(toolbox, folder):
    output = toolbox.run("min", OUTPUT=str(folder / "out.nc"))
    layer = toolbox.project.addMapLayer(QgsRasterLayer(f'NETCDF:"{output}":Band1'))
    toolbox.run("max", OUTPUT=output)
    np.testing.assert_array_equal(layer_cells(layer), cells("GPUFILTER:max:in.tif"))


def test_gdals_warnings_reach_the_log(toolbox):
    toolbox.run("mean", OUTPUT="out.tif", CREATION_OPTIONS="COMPRES=LZW")
    assert "COMPRES" in toolbox.log()


@pytest.mark.parametrize("existing", [False, True])
def test_cancelling_changes_no_file(toolbox, large, folder, existing):
    if existing:
        create("out.tif")
    before = files_in(folder)
    steps = []

    def cancel(step):
        steps.append(step)
        if step > 0:
            toolbox.feedback.cancel()

    toolbox.feedback.progressChanged.connect(cancel)
    assert toolbox.run("mean", INPUT=large, OUTPUT="out.tif", CREATION_OPTIONS="TILED=YES") is None
    assert 0 < max(steps) < 100
    assert files_in(folder) == before


def test_a_failure_changes_no_file(toolbox, large, folder):
    create("out.tif")
    gdal.Translate("cut.tif", large, options="-of COG -co OVERVIEWS=NONE -stats").Close()
    os.truncate("cut.tif", os.path.getsize("cut.tif") * 3 // 4)
    assert toolbox.refusal("mean", INPUT="cut.tif", OUTPUT="out.tif") is None
    before = files_in(folder)
    with pytest.raises(QgsProcessingException, match="cut.tif"):
        toolbox.run("mean", INPUT="cut.tif", OUTPUT="out.tif")
    assert files_in(folder) == before


@pytest.mark.parametrize(
    ("source", "output"),
    [("in.tif", "in.tif"), ("in.tif", "link.tif"), ("a.vrt", "a.vrt"), ("a.vrt", "in.tif")],
)
def test_the_input_is_never_overwritten(toolbox, source, output):
    Path("link.tif").symlink_to("in.tif")
    toolbox.run("median", OUTPUT="a.vrt")
    assert "won't overwrite" in toolbox.refusal("mean", INPUT=source, OUTPUT=output)
    with pytest.raises(QgsProcessingException, match="won't overwrite"):
        toolbox.run_unchecked("mean", INPUT=source, OUTPUT=output)
    np.testing.assert_array_equal(cells("in.tif"), noise())
    assert_filtered("a.vrt", "in.tif", "median")


def test_an_output_that_is_on_the_map_is_replaced_for_good(toolbox, folder):
    output = toolbox.run("min", OUTPUT=str(folder / "out.vrt"))
    layer = toolbox.project.addMapLayer(QgsRasterLayer(output))
    toolbox.run("max", OUTPUT=output)
    np.testing.assert_array_equal(layer_cells(layer), cells("GPUFILTER:max:in.tif"))
    toolbox.project.clear()
    assert_filtered(output, "in.tif", "max")


@pytest.mark.skipif(HAS_COMMAND, reason="this GDAL has the gdal command")
def test_a_command_as_output_says_which_gdal_it_needs(toolbox):
    with pytest.raises(QgsProcessingException, match="needs GDAL 3.12"):
        toolbox.run_unchecked("max", OUTPUT="out.gdalg.json")
    assert not Path("out.gdalg.json").exists()
