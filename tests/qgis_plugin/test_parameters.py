"""The algorithms' parameters: what they offer, what they become, and what they refuse."""

from pathlib import Path

import numpy as np
import pytest
from every_algorithm import filtering_algorithms
from osgeo import gdal
from qgis.core import QgsProperty, QgsSettings
from qgis_support import assert_filtered, cells, create, noise
from released_parameters import describe, recorded
from scipy import ndimage
from toolbox import algorithm, algorithms

CROSS = "[[0,1,0],[1,1,1],[0,1,0]]"
RANGE = {"LOW": 0, "HIGH": 150}
TEXTURE = "texture,low=0,high=150"


def test_median_gives_scipys_cells(toolbox):
    output = toolbox.run("median", SIZE=7, EDGE="nearest")
    np.testing.assert_array_equal(cells(output), ndimage.median_filter(noise(), 7, mode="nearest"))


def test_every_algorithm_is_described(toolbox):
    for one in filtering_algorithms():
        assert not one.icon().pixmap(16).isNull()
        assert {"focal", "neighborhood"} <= set(one.tags())
        assert one.group()
        assert "approximate" in one.shortHelpString()
        assert all(parameter.help() for parameter in one.parameterDefinitions()[1:-1])


def test_released_parameters_and_the_numbers_of_their_choices_stay(toolbox):
    now = {
        (one.name(), parameter.name()): describe(parameter)
        for one in algorithms()
        for parameter in one.parameterDefinitions()
    }
    for name, released in recorded():
        found = now.pop((name, released["name"]))
        if "options" in released:  # more may follow them
            del found["options"][len(released["options"]) :]
        assert found == released, name
    assert not now, "record new parameters: ./dev run python released_parameters.py"


def test_help_reads_the_same_as_html_in_dialogs_and_as_text_in_qgis_process(toolbox):
    for one in algorithms():
        helps = [parameter.help() for parameter in one.parameterDefinitions()]
        assert not set("<&") & set("".join([one.shortHelpString(), one.shortDescription(), *helps]))
    assert "at(x,y)" in algorithm("formula").shortHelpString()


def test_numbers_are_bounded_and_rare_options_are_advanced(toolbox):
    median = algorithm("median")
    size = median.parameterDefinition("SIZE")
    assert (size.type(), size.minimum(), size.maximum(), size.defaultValue()) == (
        "number", 1, 301, 3)  # fmt: skip
    assert median.parameterDefinition("BANDS").type() == "band"
    plain = [
        parameter.name()
        for parameter in median.parameterDefinitions()
        if not parameter.flags() & parameter.Flag.FlagAdvanced
    ]
    assert plain == [
        "INPUT",
        "SIZE",
        "RADIUS",
        "RADIUS_UNITS",
        "SHAPE",
        "NODATA",
        "OVERVIEWS",
        "OUTPUT",
    ]


@pytest.mark.parametrize(
    ("name", "parameters", "chain"),
    [
        ("median", {}, ["median,size=3"]),
        ("median", {"SIZE": 5.0}, ["median,size=5"]),
        ("median", {"SIZE": QgsProperty.fromExpression("2 + 3")}, ["median,size=5"]),
        ("median", {"SIZE": QgsProperty.fromValue(5), "RADIUS": QgsProperty()}, ["median,size=5"]),
        ("mean", {"SIZE": 7, "SIZE_Y": 3}, ["mean,size=7x3"]),
        ("mean", {"SIZE": "7x3"}, ["mean,size=7x3"]),
        ("mean", {"SIZE": 3, "RADIUS": 4}, ["mean,size=9"]),
        ("mean", {"RADIUS": 90, "RADIUS_UNITS": "metres"}, ["mean,size=7"]),
        ("mean", {"RADIUS": 90, "RADIUS_UNITS": 1, "SHAPE": "1"}, ["mean,size=7,shape=circle"]),
        ("mean", {"RADIUS": "90m"}, ["mean,size=7"]),
        (
            "tpi",
            {"SHAPE": "annulus", "RADIUS": 120, "INNER": 60, "RADIUS_UNITS": "metres"},
            ["tpi,shape=annulus,radius=4,inner=2"],
        ),
        ("max", {"SIZE": 3, "KERNEL": CROSS}, [f"max,kernel={CROSS}"]),
        ("convolve", {"KERNEL": [[1, 0.5, -2]]}, ["convolve,kernel=[[1,0.5,-2]]"]),
        ("gaussian", {"SIZE": 3}, ["gaussian,size=3"]),
        ("gaussian", {"SIGMA": 1.7, "TYPE": "source"}, ["gaussian,sigma=1.7,type=source"]),
        ("gaussian", {"SIGMA": "90m"}, ["gaussian,sigma=3"]),
        ("gaussian", {"SIGMA": 2, "RADIUS_UNITS": "metres"}, ["gaussian,sigma=2"]),
        ("slope", {"MEASURE": "percent", "Z_FACTOR": 2}, ["slope,measure=percent,z_factor=2"]),
        ("curvature", {"MEASURE": "plan", "RADIUS": "90m"}, ["curvature,measure=plan,size=7"]),
        ("sky_view", {"RADIUS": 5, "DIRECTIONS": 8}, ["sky_view,radius=5,directions=8"]),
        ("sky_view", {"RADIUS": 300, "RADIUS_UNITS": "metres"}, ["sky_view,radius=10"]),
        ("sky_view", {"RADIUS_UNITS": "metres"}, ["sky_view"]),
        (
            "geomorphons",
            {"RADIUS": 240, "INNER": 60, "RADIUS_UNITS": "metres"},
            ["geomorphons,radius=8,inner=2"],
        ),
        ("smooth_terrain", {"SIZE": 3, "MAX_CHANGE": 50}, ["smooth_terrain,size=3,max_change=50"]),
        (
            "smooth_terrain",
            {"RADIUS": 2, "MAX_CHANGE": 50},
            ["smooth_terrain,size=5,max_change=50"],
        ),
        ("percentile", {"Q": 0}, ["min"]),
        ("fraction", {"CLASSES": "41, 42,43"}, ["fraction,classes=[41,42,43]"]),
        ("fraction", {"CLASSES": [41, 42.0]}, ["fraction,classes=[41,42]"]),
        ("fraction", {"CLASSES": 41}, ["fraction,classes=41"]),
        ("lee_sigma", {"BRIGHT": 100}, ["lee_sigma,bright=100"]),
        ("texture", RANGE | {"MEASURE": ["asm"]}, [f"{TEXTURE},measure=asm"]),
        ("texture", RANGE | {"MEASURE": ["mean", 0]}, [f"{TEXTURE},measure=[mean,contrast]"]),
        ("texture", RANGE | {"MEASURE": "asm,mean"}, [f"{TEXTURE},measure=[asm,mean]"]),
        ("texture", RANGE | {"MEASURE": ["contrast", "all"]}, [f"{TEXTURE},measure=all"]),
        ("chain", {"FILTERS": "median,size=5\nmean | max"}, ["median,size=5", "mean", "max"]),
        ("chain", {"FILTERS": "max\nmean,size=[3,5];\nmedian"}, ["max", "mean,size=[3,5];median"]),
    ],
)
def test_parameters_become_the_filter(toolbox, name, parameters, chain):
    assert_filtered(toolbox.run(name, **parameters), "in.tif", *chain)


@pytest.mark.parametrize("bands", [[3, 1], ["3", "1"], "3;1", "3,1", "[3,1]"])
def test_bands_are_picked_in_order(toolbox, bands):
    source = create("rgb.tif", noise((3, 20, 20)))
    assert_filtered(toolbox.run("mean", INPUT=source, BANDS=bands), source, "mean,bands=[3,1]")


def test_a_kernel_file_is_copied_into_the_output(toolbox):
    Path("k.txt").write_bytes(b"\xef\xbb\xbf3 1\r\n1;0,5;-2\r\n")
    output = toolbox.run("convolve", KERNEL_FILE="k.txt")
    Path("k.txt").unlink()
    assert_filtered(output, "in.tif", "convolve,kernel=[[1,0.5,-2]]")


@pytest.mark.parametrize(
    ("name", "parameters", "text"),
    [
        ("median", {"SIZE": 4}, "median,size=4"),
        ("median", {"SIZE": 303}, "median,size=303"),
        ("median", {"SIZE": 4.6}, "median,size=4.6"),
        ("median", {"SIZE": "big"}, "median,size=big"),
        ("median", {"SIZE": 5, "RADIUS": 2}, "median,size=5,radius=2"),
        ("median", {"SHAPE": "cirle"}, "median,shape=cirle"),
        ("median", {"BANDS": [2]}, "median,bands=[2]"),
        ("median", {"RADIUS": "9km"}, "median,radius=9km"),
        ("median", {"RADIUS": "9000m"}, "median,radius=9000m"),
        ("median", {"OVERVIEWS": "maybe"}, "median,overviews=maybe"),
        ("percentile", {}, "percentile"),
        ("percentile", {"Q": float("nan")}, "percentile,q=nan"),
        ("sky_view", {"RADIUS": 501}, "sky_view,radius=501"),
        ("slope", {"Z_FACTOR": 0}, "slope,z_factor=0"),
        ("tpi", {"NODATA": "fill"}, "tpi,nodata=fill"),
        ("convolve", {"KERNEL": "[[1,2,3],[4]]"}, "convolve,kernel=[[1,2,3],[4]]"),
        ("chain", {"FILTERS": "mean | medain"}, "medain"),
    ],
)
def test_bad_values_get_gdals_message(toolbox, name, parameters, text):
    with pytest.raises(RuntimeError) as from_gdal:
        gdal.Open(f"GPUFILTER:{text}:{Path('in.tif').resolve()}")
    assert f"gpufilter: {toolbox.refusal(name, **parameters)}" == str(from_gdal.value)


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("median", {"INPUT": "absent.tif"}, "absent.tif"),
        ("median", {"size": 7}, "in capitals: SIZE"),
        ("median", {"SHAPE": 3}, "shape must be"),
        ("fraction", {"CLASSES": "1],size=[5"}, "classes must be"),
        ("median", {"OUTPUT": ""}, "OUTPUT must name a file"),
        ("median", {"RADIUS": 2, "RADIUS_UNITS": "feet"}, "cells or metres, not 'feet'"),
        ("median", {"SIZE": "3,shape=circle"}, "size must be"),
        ("gaussian", {"SIGMA": np.float64(5)}, "SIGMA must be a plain number"),
        ("median", {"SIZE": np.int64(9)}, "SIZE must be a plain number"),
        ("mean", {"KERNEL": [np.ones(3)]}, "KERNEL must be a plain number, text or list"),
        ("mean", {"KERNEL_FILE": Path("k.txt")}, "KERNEL_FILE must be"),
        ("median", {"SIZE": QgsProperty.fromExpression("2 +")}, "the expression for SIZE"),
        ("gaussian", {"SIZE_Y": 5}, "SIZE_Y needs SIZE"),
        ("convolve", {"KERNEL_FILE": "absent.txt"}, "kernel file absent.txt: it can't be read"),
        ("convolve", {"KERNEL_FILE": "in.tif", "KERNEL": CROSS}, "give only one"),
    ],
)
def test_other_faults_are_named(toolbox, name, parameters, words):
    assert words in toolbox.refusal(name, **parameters)


@pytest.fixture
def setting(toolbox):
    def change(name, value):
        QgsSettings().setValue(f"Processing/Configuration/{name}", value)

    yield change
    QgsSettings().remove("Processing/Configuration")
    toolbox.refusal("median")


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_the_device_is_a_setting_and_is_logged(toolbox, setting, output):
    setting("GPUFILTER_DEVICE", "cpu")
    toolbox.run("median", OUTPUT=output)
    assert "ran on cpu: GPUFILTER_DEVICE says so" in toolbox.log()


def test_a_device_that_cannot_serve_fails_the_run(toolbox, setting):
    setting("GPUFILTER_DEVICE", "cuda:999")
    with pytest.raises(Exception, match="set GPUFILTER_DEVICE"):
        toolbox.run("median")
    assert not Path("out.vrt").exists()


def test_gpu_memory_is_a_setting(toolbox, setting):
    before = gdal.GetConfigOption("GPUFILTER_GPU_MEMORY") or ""
    setting("GPUFILTER_GPU_MEMORY", "60MB")
    toolbox.run("median")
    assert gdal.GetConfigOption("GPUFILTER_GPU_MEMORY") == "60MB"
    setting("GPUFILTER_GPU_MEMORY", "lots")
    assert "not 'lots' (Settings > Options > Processing" in toolbox.refusal("median")
    setting("GPUFILTER_GPU_MEMORY", "")
    toolbox.run("median")
    assert gdal.GetConfigOption("GPUFILTER_GPU_MEMORY") == before
