"""Terrain filters on planes, domes and pits, whose answers geometry gives."""

import numpy as np
import pytest
from ground_support import aspect_of, hills, offsets, slope_of, with_voids, write_dem
from oracle_support import assert_close, filtered, read, real_raster
from scipy import ndimage

SHAPE = (31, 301)  # wider than a block
MIDDLE = (15, 150)
X, Y = offsets(SHAPE)
EAST, NORTH = 0.25, -0.5
PLANE = (1000 + EAST * X + NORTH * Y).astype(np.float32)
DEGREE_ERROR = 0.01


@pytest.fixture
def run(tmp_path):
    return lambda text, heights, **more: filtered(
        text, write_dem(tmp_path / "in.tif", heights, **more)
    )


def where_valid(heights, value):
    return np.where(np.isnan(heights), np.nan, value)


@pytest.mark.parametrize(
    "window", ["size=3", "size=5", "size=15x3", "radius=40m,shape=circle", "size=1001"]
)
def test_a_plane_has_its_own_gradient_at_edges_and_voids(run, window):
    plane = with_voids(PLANE)
    sun = np.array([np.sin(np.radians(100)), np.cos(np.radians(100)), np.tan(np.radians(30))])
    normal = np.array([-EAST, -NORTH, 1])
    light = sun @ normal / np.linalg.norm(sun) / np.linalg.norm(normal)
    for text, value, tolerance in [
        ("slope", slope_of(EAST, NORTH), DEGREE_ERROR),
        ("slope,measure=percent", 100 * np.hypot(EAST, NORTH), 1e-3),
        ("slope,z_factor=3", slope_of(3 * EAST, 3 * NORTH), DEGREE_ERROR),
        ("aspect", aspect_of(EAST, NORTH), DEGREE_ERROR),
        ("aspect,z_factor=-1", aspect_of(-EAST, -NORTH), DEGREE_ERROR),
        ("hillshade,azimuth=100,altitude=30", round(1 + 254 * light), 0),
        ("vrm", 0, 2e-6),
    ]:
        assert_close(run(f"{text},{window}", plane), where_valid(plane, value), tolerance)


def test_the_nodata_policies_hold_for_a_slope(run):
    plane = with_voids(PLANE)
    slope = np.full(SHAPE, slope_of(EAST, NORTH))
    assert_close(run("slope,size=9,nodata=fill", plane), slope, DEGREE_ERROR)
    slope[ndimage.maximum_filter(np.isnan(plane), 5)] = np.nan
    assert_close(run("slope,size=5,nodata=propagate", plane), slope, DEGREE_ERROR)


def test_cells_on_a_line_fix_no_plane_and_two_rows_no_curvature(run):
    rows, columns = np.indices(SHAPE)
    for line in (rows == 4, rows == columns):
        assert np.isnan(run("slope,size=5", np.where(line, PLANE, np.nan))).all()
    strip = np.where(rows // 2 == 2, PLANE, np.nan)
    assert_close(run("slope", strip), where_valid(strip, slope_of(EAST, NORTH)), DEGREE_ERROR)
    assert np.isnan(run("curvature,size=5", strip)).all()


def test_level_ground_has_no_aspect_and_an_open_sky(run):
    level = with_voids(np.full(SHAPE, 8000.3, np.float32))
    for window in ("size=3", "size=9"):
        assert np.isnan(run(f"aspect,{window}", level)).all()
    for text, value in [("slope", 0), ("sky_view", 1), ("openness", 90), ("geomorphons", 1)]:
        assert_close(run(text, level), where_valid(level, value), 2e-6 * value)


@pytest.mark.parametrize("window", ["size=7", "size=15x7", "radius=5,shape=circle"])
@pytest.mark.parametrize("sign", [1, -1], ids=["dome", "pit"])
def test_a_paraboloid_has_its_own_curvatures_at_edges_and_voids(run, sign, window):
    radius = 800  # of the surface at its apex
    heights = with_voids(-sign * (X**2 + Y**2) / (2 * radius))
    distance = np.hypot(X, Y)
    secant = np.hypot(1, distance / radius)
    profile, tangential = 1 / (radius * secant**3), 1 / (radius * secant)
    sloping = distance > 0
    for measure, expected in {
        "mean": (profile + tangential) / 2,
        "profile": profile,
        "tangential": tangential,
        "plan": 1 / np.where(sloping, distance, np.inf),
    }.items():
        found = run(f"curvature,measure={measure},{window}", heights)
        expected = where_valid(heights, sign * expected)
        assert_close(found[sloping], expected[sloping], 1e-4 * np.nanmax(np.abs(expected)))


def test_at_a_domes_apex_only_the_mean_curvature_has_a_value(run):
    dome = -(X**2 + Y**2) / 1600
    assert run("curvature", dome)[MIDDLE] == pytest.approx(1 / 800, rel=1e-4)
    for measure in ("profile", "plan", "tangential"):
        assert run(f"curvature,measure={measure}", dome)[MIDDLE] == 0


@pytest.mark.parametrize("options", ["radius=10", "radius=95m,directions=7,inner=3", "radius=500"])
def test_the_horizon_of_a_conical_pit_is_its_wall(run, options):
    wall = np.radians(20)
    pit = np.tan(wall) * np.hypot(X, Y)
    assert run(f"sky_view,{options}", pit)[MIDDLE] == pytest.approx(1 - np.sin(wall), abs=2e-6)
    assert run(f"sky_view,{options}", -pit)[MIDDLE] == pytest.approx(1, abs=2e-6)
    for measure, degrees in [("positive", 70), ("negative", 110)]:
        found = run(f"openness,measure={measure},{options}", pit)[MIDDLE]
        assert found == pytest.approx(degrees, abs=DEGREE_ERROR)


def test_the_known_horizons(run):
    y, x = np.mgrid[:21, :21]
    heights = ((3 * x * x + 7 * y + x * y) % 11).astype(np.uint8)
    assert run("sky_view", heights)[10, 10] == pytest.approx(0.96882, abs=1e-5)
    for text, value in [("openness", 88.21303), ("openness,measure=negative", 64.37803)]:
        assert run(text, heights)[10, 10] == pytest.approx(value, abs=DEGREE_ERROR)


LANDFORMS = {
    "flat": 0.01 * X,
    "peak": -np.hypot(X, Y),
    "ridge": -np.abs(X),
    "shoulder": np.minimum(X, 0),
    "spur": 1.5 * Y - np.abs(X),
    "slope": X,
    "hollow": 1.5 * Y + np.abs(X),
    "footslope": np.maximum(X, 0),
    "valley": np.abs(X),
    "pit": np.hypot(X, Y),
}


@pytest.mark.parametrize(("code", "name"), list(enumerate(LANDFORMS, start=1)))
def test_geomorphons_know_each_landform(run, code, name):
    assert run("geomorphons", LANDFORMS[name].astype(np.float32))[MIDDLE] == code


def test_smoothing_keeps_a_plane_and_a_cliff_and_calms_noise(run):
    plane = with_voids(PLANE)
    assert_close(run("smooth_terrain", plane), plane, 1e-3)
    cliff = np.where(X > 0, 40, 0)
    noisy = cliff + np.random.default_rng(1).normal(0, 0.1, SHAPE)
    error = run("smooth_terrain", noisy) - cliff
    assert error.std() < 0.04
    assert np.abs(error).max() < 0.5
    change = np.abs(run("smooth_terrain,max_change=0.05", noisy) - noisy)
    assert 0.04 < change.max() < 0.0501


def test_filling_restores_a_plane_and_leaves_its_coast(run):
    sea = X + 2 * Y > 1200
    holed = np.where(sea, np.nan, PLANE)
    holed[10:20, 100:118] = holed[20, 256] = holed[8:12, 215:223] = np.nan
    assert_close(run("fill_voids", holed), np.where(sea, np.nan, PLANE), 1e-3)


@pytest.mark.parametrize(("radius", "filled"), [("4", 0), ("5", 1), ("42m", 0), ("43m", 1)])
def test_the_radius_of_filling_is_a_distance(run, radius, filled):
    """From the middle of a void of 5 by 5, the diagonals find land 4.24 cells away."""
    holed = PLANE.copy()
    holed[13:18, 148:153] = np.nan
    assert np.isfinite(run(f"fill_voids,radius={radius}", holed)[MIDDLE]) == filled


@pytest.mark.parametrize(
    "text", ["slope,size=9", "curvature,size=9", "curvature", "openness", "vrm", "tri"]
)
def test_centimetres_of_relief_survive_at_8000_metres(run, text):
    high = with_voids(8000 + hills() / 500)
    fine = {"transform": (500000, 0.1, 0, 5200000, 0, -0.1)}
    low = run(text, high.astype(np.float64) - 8000, **fine)
    assert_close(run(text, high, **fine), low, max(1e-4 * (np.nanmax(low) - np.nanmin(low)), 2e-6))


def test_a_real_dem_keeps_its_heights_and_its_collar():
    name = real_raster("small_dem_3m_merged.tif")
    heights = read(name)
    enclosed = ndimage.binary_fill_holes(~np.isnan(heights))
    filled = filtered("fill_voids", name)
    assert_close(np.where(np.isnan(heights), np.nan, filled), heights)
    assert not (np.isfinite(filled) & ~enclosed).any()
    for text in ("sky_view", "geomorphons", "smooth_terrain", "slope,size=9", "vrm"):
        assert np.array_equal(np.isnan(filtered(text, name)), np.isnan(heights)), text
