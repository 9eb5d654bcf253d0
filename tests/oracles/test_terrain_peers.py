"""Terrain filters against gdaldem and `gdal raster fill-nodata`, and against stored values.

Those are of GRASS 8.4.2 and WhiteboxTools 2.4.0, for `hills()` on its 10 m cells.
"""

import numpy as np
import pytest
from ground_support import hills, turn_between, with_voids, write_dem
from oracle_support import assert_close, filtered, read, real_raster
from osgeo import gdal

INNER = np.s_[1:-1, 1:-1]
PLACES = ([20, 33, 45, 58, 69], [25, 91, 60, 38, 97])  # rows and columns


@pytest.fixture
def dem(tmp_path):
    return write_dem(tmp_path / "in.tif", hills())


@pytest.fixture(params=["hills", "small_dem_3m_merged.tif"])
def holed(request, tmp_path):
    if request.param != "hills":
        return real_raster(request.param)
    heights = np.nan_to_num(with_voids(hills()), nan=-9999)
    return write_dem(tmp_path / "in.tif", heights, nodata=-9999)


def gdaldem(source, folder, mode, **options):
    gdal.DEMProcessing(str(folder / "out.tif"), str(source), mode, **options).Close()
    return read(folder / "out.tif")[INNER]


@pytest.mark.parametrize(
    ("text", "mode", "options", "tolerance"),
    [
        ("slope", "slope", {}, 0.01),
        ("slope,measure=percent", "slope", {"slopeFormat": "percent"}, 0.01),
        ("slope,z_factor=0.01", "slope", {"scale": 100}, 0.01),
        ("tri", "TRI", {}, 1e-3),
        # A shade that lies half-way between two bytes may round either way.
        ("hillshade", "hillshade", {}, 1),
        (
            "hillshade,azimuth=70,altitude=20,z_factor=2",
            "hillshade",
            {"azimuth": 70, "altitude": 20, "zFactor": 2},
            1,
        ),
    ],
)
def test_equals_gdaldem_where_the_window_is_whole(tmp_path, holed, text, mode, options, tolerance):
    expected = gdaldem(holed, tmp_path, mode, **options)
    found = filtered(f"{text},nodata=propagate", holed)[INNER]
    assert_close(found, expected, tolerance)
    assert np.nanmean(np.abs(found - expected)) < tolerance / 50


def test_aspect_equals_gdaldems(tmp_path, holed):
    expected = gdaldem(holed, tmp_path, "aspect")
    found = filtered("aspect,nodata=propagate", holed)[INNER]
    assert np.array_equal(np.isnan(found), np.isnan(expected))
    # gdaldem adds heights in Float32, which turns the aspect of nearly level cells.
    sloping = filtered("slope", holed)[INNER] > 2
    assert np.nanmax(turn_between(found, expected)[sloping]) < 0.01


def test_filling_errs_less_than_gdals(tmp_path):
    y, x = np.indices(hills().shape)
    across, down = x % 24 - 8, y % 22 - 8
    voids = (across >= 0) & (across <= x // 24 * 2) & (down >= 0) & (down <= y // 22 * 2 + 1)
    source = write_dem(tmp_path / "in.tif", np.where(voids, -9999, hills()), nodata=-9999)
    with gdal.Translate(str(tmp_path / "out.tif"), str(source)) as copy:
        gdal.FillNodata(copy.GetRasterBand(1), None, maxSearchDist=100, smoothingIterations=0)
    ours, theirs = (
        np.linalg.norm(filled - hills())
        for filled in (filtered("fill_voids", source), read(tmp_path / "out.tif"))
    )
    assert 0 < ours < theirs


# r.param.scale size=SIZE method=METHOD
PARAM_SCALE = {
    ("slope", 5): [30.2144, 14.09, 18.3832, 35.6612, 31.3858],
    ("slope", 15): [13.8296, 5.93812, 13.2432, 20.2094, 14.1963],
    ("aspect", 15): [15.9329, -85.27, -0.292545, 81.0176, -80.658],
    ("profc", 3): [0.00485702, 0.00380217, 0.00216229, -0.00688374, 0.00831336],
    ("profc", 15): [-0.000684852, -0.000575648, 0.000821837, -0.00231549, 0.00447834],
    ("planc", 15): [-0.00337102, -0.00465212, 0.0192336, -0.00511649, -0.011308],
}


@pytest.mark.parametrize(("method", "size"), PARAM_SCALE)
def test_equals_r_param_scale(dem, method, size):
    values = np.array(PARAM_SCALE[method, size])
    text, expected, tolerance = {
        "slope": ("slope", values, 0.01),
        "aspect": ("aspect", (270 + values) % 360, 0.01),
        "profc": ("curvature,measure=profile", values, 2e-6),
        "planc": ("curvature,measure=plan", -values, 2e-5),
    }[method]
    assert_close(filtered(f"{text},size={size}", dem)[PLACES], expected, tolerance)


# The count of each form, 20 cells and more from the edges.
GEOMORPHON = {
    # r.geomorphon search=10
    "geomorphons": [0, 118, 726, 0, 642, 1044, 665, 0, 681, 124],
    # r.geomorphon search=20 skip=3 flat=5
    "geomorphons,radius=20,inner=3,flat=5": [0, 317, 844, 0, 447, 878, 410, 0, 791, 313],
    # r.geomorphon search=5 flat=12
    "geomorphons,radius=5,flat=12": [224, 0, 232, 465, 126, 2164, 118, 477, 194, 0],
    # r.geomorphon -m search=150 skip=20
    "geomorphons,radius=150m,inner=20m": [0, 234, 869, 0, 543, 748, 555, 0, 805, 246],
}


@pytest.mark.parametrize("text", GEOMORPHON)
def test_equals_r_geomorphon(dem, text):
    forms = filtered(text, dem)[20:-20, 20:-20]
    assert [np.sum(forms == code) for code in range(1, 11)] == GEOMORPHON[text]


def test_smoothing_is_close_to_whiteboxs(dem):
    # What FeaturePreservingSmoothing --filter=11 --norm_diff=15 --num_iter=3 --max_diff=0.5 adds.
    centimetres = [0, -21, -50, -18, 0, -47, 23, 0, -7, -3, 0, 18, -36, 0, -8, 0, -23, 0, 0, 35]
    change = 100 * (filtered("smooth_terrain", dem) - hills())[45, 50:70]
    assert np.linalg.norm(change - centimetres) < 0.25 * np.linalg.norm(centimetres)
