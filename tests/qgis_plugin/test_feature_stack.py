"""The Feature stack algorithm."""

import pytest
from osgeo import gdal
from qgis_support import assert_filtered, create, noise
from toolbox import algorithm


def band_names(path):
    with gdal.Open(path) as dataset:
        return [dataset.GetRasterBand(i + 1).GetDescription() for i in range(dataset.RasterCount)]


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_bands_are_named_by_band_filter_and_window(toolbox, output):
    source = create("rgb.tif", noise((3, 20, 20)))
    given = {"FILTERS": "stddev, mean", "WINDOWS": "7, 3", "BANDS": [3, 1]}
    toolbox.run("feature_stack", INPUT=source, OUTPUT=output, **given)
    assert band_names(output) == [
        f"{band}_{name}_{size}"
        for name in ("stddev", "mean")
        for size in (7, 3)
        for band in ("B3", "B1")
    ]
    assert_filtered(output, source, "stddev,size=[7,3],bands=[3,1];mean,size=[7,3],bands=[3,1]")


@pytest.mark.parametrize(
    ("windows", "names"),
    [
        (5, "5"),
        ([3, 7.0], "3 7"),
        ("3 7;9, and 11", "3 7 9 11"),
        ("[3, 7 x 3, 3] cells", "3 7x3"),
        ("90 m, 120 metres 0.3KM", "90m 120m 0.3km"),
        (["90m", "1 kilometer"], "90m 1km"),
    ],
)
def test_windows_are_read_as_people_type_them(toolbox, windows, names):
    output = toolbox.run("feature_stack", FILTERS="mean", WINDOWS=windows)
    assert band_names(output) == [f"mean_{name}" for name in names.split()]


@pytest.mark.parametrize(
    ("parameters", "text"),
    [
        ({"FILTERS": ["Dilate", "max", "min"]}, "max,size=[5,9];min,size=[5,9]"),
        ({"FILTERS": "sobel sky_view"}, "sobel;sky_view,radius=[2,4]"),
        ({"FILTERS": "openness", "WINDOWS": "90m"}, "openness,radius=3"),
        (
            {"FILTERS": "slope,texture", "SHAPE": "circle", "MEASURE": ["asm", "mean"]},
            "slope,size=[5,9],shape=circle;texture,size=[5,9],measure=[asm,mean],low=1,high=199",
        ),
        (
            {"FILTERS": "mean", "NODATA": "propagate", "EDGE": 2},
            "mean,size=[5,9],nodata=propagate,edge=reflect",
        ),
        (
            {"FILTERS": "max", "OTHER_FILTERS": "percentile,q=[10,90]; formula,expr=c<9,size=3"},
            "max,size=[5,9];percentile,size=[5,9],q=[10,90];formula,expr=c<9",
        ),
    ],
)
def test_each_filter_takes_what_applies_to_it(toolbox, parameters, text):
    output = toolbox.run("feature_stack", **{"WINDOWS": "5,9"} | parameters)
    assert_filtered(output, "in.tif", text)


def test_all_the_filters_that_it_offers_go_in_one_stack(toolbox):
    stack = algorithm("feature_stack")
    offered = stack.parameterDefinition("FILTERS").help()
    names = offered.split("They are ")[1].rstrip(".").split(", ")
    assert len(names) > 40
    source = create("dates.tif", noise((2, 20, 20)))
    preset = stack.parameterDefinition("WINDOWS").defaultValueForGui()
    assert toolbox.run("feature_stack", INPUT=source, FILTERS=names, WINDOWS=preset)
    bands = band_names(toolbox.run("feature_stack", INPUT=source, FILTERS=names, WINDOWS=7))
    assert len(set(bands)) == 2 * len(names)
    for name, band in zip(names, bands[::2], strict=True):
        assert band.startswith(f"B1_{name}")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"FILTERS": ""}, "FILTERS is empty"),
        ({"FILTERS": "mean, medain"}, "did you mean 'median'"),
        ({"FILTERS": 0}, "unknown filter '0'"),  # no numbers, so none can shift
        ({"FILTERS": "percentile"}, "percentile needs q, so write it in OTHER_FILTERS"),
        ({"FILTERS": "percentile,q=5"}, "with options in OTHER_FILTERS"),
        ({"WINDOWS": None}, "WINDOWS is empty"),
        ({"WINDOWS": "3, 4"}, "try 3 or 5"),
        ({"WINDOWS": "90, 300m"}, "'90' has no unit"),
        ({"WINDOWS": "1,5km"}, "'1' has no unit"),
        ({"WINDOWS": "300ft"}, "not '300ft'"),
        ({"FILTERS": "mean texture", "WINDOWS": 201}, "texture: size must be"),
        ({"FILTERS": "sky_view", "WINDOWS": "7x3"}, "sky_view: it takes only a radius"),
        ({"FILTERS": "geomorphons"}, "geomorphons: it can't work at the size 3 in WINDOWS"),
        ({"FILTERS": "fill_voids", "WINDOWS": "7, 3"}, "the size 3 in WINDOWS"),
        ({"FILTERS": "mean tpi", "NODATA": "fill"}, "tpi"),
        ({"SHAPE": "annulus"}, "square or circle"),
    ],
)
def test_faults_are_named(toolbox, parameters, words):
    given = {"FILTERS": "mean", "WINDOWS": 3} | parameters
    assert words in toolbox.refusal("feature_stack", **given)
