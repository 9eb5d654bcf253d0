"""WITH, texture's range and the warning of decibels, which all take more than the parameters."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from gdal_features import needs_command
from qgis.core import QgsRasterLayer, QgsRasterRange
from qgis_support import assert_filtered, create, noise
from toolbox import end_session, temporary


def with_guide(guide, source="in.tif"):
    return f'WITH:"{guide}":{source}'


@pytest.mark.parametrize(
    "output", ["out.vrt", "out.tif", pytest.param("out.gdalg.json", marks=needs_command)]
)
def test_a_second_layer_is_read_with_its_overrides(toolbox, output):
    layer = QgsRasterLayer(create("guide.tif", noise(seed=2) % 10))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(7, 7)])
    declared = create("declared.tif", noise(seed=2) % 10, nodata=7)
    toolbox.run("correlation", WITH=layer, OUTPUT=output)
    end_session(toolbox)
    assert_filtered(output, with_guide(declared), "correlation,with=2")


def test_a_chain_gives_the_layer_to_the_filters_that_lack_one(toolbox):
    guide = create("guide.tif", noise(seed=2))
    toolbox.run("chain", FILTERS="max;min\nguided,epsilon=9\ncorrelation,with=1", WITH=guide)
    chain = ["max;min", "guided,epsilon=9,with=3", "correlation,with=1"]
    assert_filtered("out.vrt", with_guide(guide), *chain)


def test_a_band_of_the_input_can_be_the_second(toolbox):
    source = create("two.tif", noise((2, 20, 20)))
    toolbox.run("guided", INPUT=source, EPSILON=9, WITH_BAND=1, WITH="")
    assert_filtered("out.vrt", source, "guided,epsilon=9,with=1")


def test_a_band_number_never_means_the_second_layer_of_an_earlier_run(toolbox):
    toolbox.run("correlation", WITH=create("guide.tif", noise(seed=2)), OUTPUT="first.vrt")
    refusal = toolbox.refusal("guided", INPUT="first.vrt", EPSILON=1, WITH_BAND=2)
    assert "no band 2" in refusal


@pytest.mark.parametrize("as_second", [False, True])
def test_temporary_layers_are_kept_through_later_steps(toolbox, folder, as_second):
    guide = create("guide.tif", noise(seed=2))
    first = toolbox.run(
        "guided",
        INPUT=shutil.copy("in.tif", temporary("OUTPUT.tif")),
        WITH=shutil.copy(guide, temporary("OUTPUT.tif")),
        EPSILON=9,
        OUTPUT="TEMPORARY_OUTPUT",
    )
    toolbox.run("guided", WITH=guide, EPSILON=9, OUTPUT="first.tif")
    inputs = ("in.tif", first) if as_second else (first, "in.tif")
    toolbox.run("correlation", INPUT=inputs[0], WITH=inputs[1])
    end_session(toolbox)
    moved = shutil.move(folder, folder.parent / "moved")
    source, second = ("in.tif", "first.tif") if as_second else ("first.tif", "in.tif")
    assert_filtered(moved / "out.vrt", with_guide(second, moved / source), "correlation,with=2")


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("correlation", {}, "give WITH"),
        ("correlation", {"WITH": "in.tif", "WITH_BAND": 1}, "give only one"),
        ("correlation", {"WITH": "absent.tif"}, "absent.tif"),
        ("correlation", {"WITH": "small.tif"}, "gdalwarp"),
        ("correlation", {"WITH": "small.tif", "OUTPUT": "small.tif"}, "won't overwrite"),
        ("chain", {"FILTERS": "correlation"}, "give WITH"),
        ("chain", {"FILTERS": "median", "WITH": "in.tif"}, "WITH needs a filter"),
        ("texture", {"LOW": 5, "HIGH": 5}, "low"),
    ],
)
def test_faults_are_named(toolbox, name, parameters, words):
    create("small.tif", noise((9, 9)))
    assert words in toolbox.refusal(name, **parameters)


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_texture_takes_and_logs_the_bands_range(toolbox, output):
    text = f"texture,low={noise().min()},high={noise().max()}"
    assert_filtered(toolbox.run("texture", OUTPUT=output), "in.tif", text)
    assert text in toolbox.log()


def test_checking_the_parameters_reads_no_cell(toolbox):
    toolbox.run("max", OUTPUT="whole.tif")
    layer = QgsRasterLayer("whole.tif")
    Path("whole.tif").write_bytes(Path("whole.tif").read_bytes()[:-1000])
    assert toolbox.refusal("texture", INPUT=layer) is None
    with pytest.raises(Exception, match="cannot read"):
        toolbox.run_unchecked("texture", INPUT=layer)


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_decibels_are_warned_of_in_the_log(toolbox, output):
    scene = -noise((600, 600)).astype(np.float32)
    scene[:290, :] = 0
    toolbox.run("lee", INPUT=create("scene.tif", scene), OUTPUT=output)
    assert toolbox.log().count("values=db") == 1
