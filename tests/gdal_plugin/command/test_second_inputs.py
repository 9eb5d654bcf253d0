"""Filters of several bands through the command, and --with."""

import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_support import (
    OUTPUTS,
    create,
    masked,
    noise,
    read,
    run,
    snapshot,
)
from gdal_features import (
    HAS_COMMAND,
    needs_command,
)
from osgeo import gdal, osr

GUIDED = "guided,size=5,epsilon=90"


def values(name):
    with gdal.Open(str(name)) as dataset:
        return masked(dataset)


def guide(path="guide.tif"):
    """Of another type than in.tif, and with a void."""
    cells = noise(2, dtype=np.int16)[1:]
    cells[:, 3:6, 4:9] = -1
    with create(path, cells) as dataset:
        dataset.GetRasterBand(1).SetNoDataValue(-1)
    return path


def as_band_two(filters, first, second):
    """What the filters make of two rasters that are the bands of one."""
    with create("/vsimem/both.tif", np.float32([*values(first), *values(second)])):
        pass
    return values(f"GPUFILTER:{filters},with=2:/vsimem/both.tif")


def refusal(text, second):
    with pytest.raises(RuntimeError) as error:
        run("in.tif", "out.vrt", text, **{"with": second})
    return str(error.value)


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "text",
    [
        "max | correlation,with=2; guided,epsilon=9,with=1,bands=[3,1]",
        "quegan,bands=[3,1]",
        "quegan,size=3 | correlation,with=1",
    ],
)
def test_every_output_equals_the_dataset_name(output, text):
    create("three.tif", noise(3)).Close()
    run("three.tif", output, text, **OUTPUTS[output])
    np.testing.assert_array_equal(values(output), values(f"GPUFILTER:{text}:three.tif"))


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_second_raster_serves_every_output_and_moves_with_it(output, folder):
    Path("a b").mkdir()
    Path("results").mkdir()
    second = guide("a b/<main>&'\"%41.tif")
    expected = as_band_two(GUIDED, "GPUFILTER:median:in.tif", second)
    run("in.tif", f"results/{output}", ["median", GUIDED], **{"with": second}, **OUTPUTS[output])
    moved = shutil.move(folder, folder.parent / "moved")
    assert_near(values(moved / "results" / output), expected)


@pytest.mark.parametrize("kind", ["stream", "MEM"])
@pytest.mark.parametrize("in_memory", [False, True])
@needs_command
def test_a_second_raster_serves_results_in_memory(kind, in_memory):
    source = gdal.Translate("", "in.tif", format="MEM") if in_memory else "in.tif"
    options = {"input": source, "filter": "correlation", "with": guide(), "output_format": kind}
    with gdal.Run("raster", "gpufilter", options) as result:
        assert_near(masked(result.Output()), as_band_two("correlation", "in.tif", "guide.tif"))


@pytest.mark.parametrize("output", ["out.vrt", "function.vrt", "out.gdalg.json", "out.tif"])
@pytest.mark.parametrize("kind", ["name", "vrt"])
def test_the_inputs_own_filters_keep_their_second_inputs(output, kind):
    create("third.tif", noise(3)[2:]).Close()
    source = f'GPUFILTER:{GUIDED}|{GUIDED},with=2:WITH:"{guide()}":in.tif'
    if kind == "vrt":
        source = gdal.Translate("first.vrt", source).GetDescription()
    run(source, output, "correlation", **{"with": "third.tif"}, **OUTPUTS[output])
    assert_near(values(output), as_band_two("correlation", source, "third.tif"))


def test_another_band_is_named_with_vrt_and_moves_too(folder):
    create("two.tif", noise(2)).Close()
    run("in.tif", "out.vrt", "correlation", **{"with": "vrt://two.tif?bands=2"})
    expected = values("GPUFILTER:correlation,with=2:two.tif")
    assert_near(values(shutil.move(folder, folder.parent / "moved") / "out.vrt"), expected)


@needs_command
def test_a_gdalg_file_written_by_hand_may_have_with(folder, monkeypatch):
    line = f"gdal raster gpufilter -i in.tif --filter correlation --with {guide()}"
    line += " --of stream -o streamed"
    Path("own.gdalg.json").write_text(f'{{"type": "gdal_streamed_alg", "command_line": "{line}"}}')
    expected = as_band_two("correlation", "in.tif", "guide.tif")
    monkeypatch.chdir(folder.parent)
    assert_near(values(folder / "own.gdalg.json"), expected)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"width": 40, "height": 30}, "it has 40x30 cells, not 31x23"),
        ({"outputBounds": [500003, 5200000, 500933, 5199310]}, "its cells lie elsewhere"),
        ({"outputSRS": "EPSG:25832"}, "another CRS"),
    ],
)
@pytest.mark.parametrize("turn", [0, 0.01])
def test_another_grid_is_refused_with_a_command_that_aligns_it(change, words, turn):
    gdal.Translate("it's off.tif", guide(), **change).Close()
    with gdal.Open("in.tif", gdal.GA_Update) as dataset:
        dataset.SetGeoTransform([500000, 30, turn, 5200000, turn, -30])
    message = refusal("correlation", "it's off.tif")
    assert words in message
    assert not Path("out.vrt").exists()
    for step in message.split("align it with: ")[1].splitlines()[0].split(" && "):
        subprocess.run(shlex.split(step), check=True, capture_output=True)
    run("in.tif", "out.vrt", "correlation", **{"with": "aligned.tif"})
    assert np.isfinite(read("out.vrt")).mean() > 0.9


def test_aligning_leaves_ground_that_the_second_raster_lacks_invalid():
    gdal.Translate("part.tif", "in.tif", srcWin=[0, 0, 15, 23], noData="none").Close()
    message = refusal(GUIDED, "part.tif")
    aligning = message.split("align it with: ")[1].splitlines()[0]
    subprocess.run(shlex.split(aligning), check=True, capture_output=True)
    run("in.tif", "out.vrt", GUIDED, **{"with": "aligned.tif"})
    valid = np.isfinite(read("out.vrt"))
    assert valid[..., :15].mean() > 0.9
    assert not valid[..., 15:].any()


def test_rounding_and_a_vertical_crs_make_no_other_grid():
    with gdal.Open(guide(), gdal.GA_Update) as dataset:
        dataset.SetGeoTransform([500000.001, 30.000001, 0, 5200000, 0, -30])
        crs = osr.SpatialReference()
        crs.SetFromUserInput("EPSG:32632+5773")
        dataset.SetSpatialRef(crs)
    run("in.tif", "out.tif", "correlation", **{"with": "guide.tif"})


def test_the_second_raster_is_never_overwritten(folder):
    gdal.Translate("guide.vrt", guide()).Close()
    run("in.tif", "first.vrt", "correlation", **{"with": "guide.tif"})
    stored = ["first.gdalg.json"] if HAS_COMMAND else []
    for output in stored:
        run("in.tif", output, "correlation", **{"with": "guide.tif"})
    before = snapshot(folder)
    for source, options in [
        ("in.tif", {"with": "guide.tif"}),
        ("in.tif", {"with": "guide.vrt"}),
        ("in.tif", {"with": "vrt://guide.tif?bands=1"}),
        ("first.vrt", {}),
        *((output, {}) for output in stored),
    ]:
        with pytest.raises(RuntimeError, match="won't overwrite guide.tif"):
            run(source, "guide.tif", GUIDED, overwrite=True, **options)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("text", "second", "words"),
    [
        ("median", "in.tif", "--with needs a filter that takes a second input"),
        ("correlation,with=1", "in.tif", "--with needs a filter"),
        ("correlation", "", "give --with"),
        ("correlation", "absent.tif", "absent.tif"),
    ],
)
@needs_command
def test_faults_are_named(text, second, words):
    with pytest.raises(RuntimeError, match=words):
        run("in.tif", "out.vrt", text, **{"with": second})
