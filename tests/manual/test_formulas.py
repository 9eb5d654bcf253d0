"""Runs the formulas and commands of docs/formulas.md as they stand there, against NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from manual_support import CELL_METRES, ROOT, code, disc, hills, read, shell, windows, write
from numpy.testing import assert_allclose
from scipy import stats

# NumPy's, about windows without a valid cell.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

PAGE = (ROOT / "docs/formulas.md").read_text()
TEXTS = dict(re.findall(r"^\| (.+?) \| `(.*formula,.+)` \|$", PAGE, re.MULTILINE))
SHAPE = 40, 60


def with_voids(cells):
    voids = np.random.default_rng(2).random(SHAPE) < 0.1
    voids[8:19, 30:41] = True
    return np.where(voids, np.nan, cells).astype(np.float32).astype(np.float64)


RANDOM = np.random.default_rng(5)
DEM = with_voids(hills(*SHAPE))
CANOPY = with_voids(RANDOM.random(SHAPE) * np.linspace(1, 12, SHAPE[1]))
BEARINGS = with_voids((RANDOM.uniform(-60, 60, SHAPE) + np.linspace(0, 360, SHAPE[1])) % 360)
DECIBELS = with_voids(RANDOM.normal(-12, 4, SHAPE))
CLASSES = with_voids(RANDOM.choice([11, 42, 82], SHAPE, p=[0.004, 0.596, 0.4]))
SCENE = with_voids(RANDOM.integers(1, 6000, (4, *SHAPE)))


def around(cells, side):
    """As `windows`, along the first axis, so that they broadcast against their centres."""
    return np.moveaxis(windows(cells, side), 2, 0)


def in_circle(cells, radius):
    return np.where(disc(radius).reshape(-1, 1, 1), around(cells, 2 * radius + 1), np.nan)


def distances(side):
    return np.hypot(*np.indices((side, side)) - side // 2).reshape(-1, 1, 1)


def mean(cells, side):
    return np.nanmean(around(cells, side), axis=0)


def count(cells, side):
    return np.isfinite(around(cells, side)).sum(axis=0)


def percentile(cells, side=15):
    return 100 * (around(cells, side) < cells).sum(axis=0) / count(cells, side)


def height_in_range(dem):
    circles = in_circle(dem, 300 // CELL_METRES)
    floor = np.nanmin(circles, axis=0)
    return (dem - floor) / (np.nanmax(circles, axis=0) - floor)


def to_neighbours(dem):
    """The drop to each of the eight, and the metres to it."""
    return np.delete(dem - around(dem, 3), 4, 0), CELL_METRES * np.delete(distances(3), 4, 0)


def skewness(dem):
    deviations = around(dem, 9) - mean(dem, 9)
    return np.nanmean(deviations**3, axis=0) / np.nanmean(deviations**2, axis=0) ** 1.5


def clipped_mean(cells):
    near = around(cells, 5)
    outliers = np.abs(near - mean(cells, 5)) > 2 * np.nanstd(near, axis=0)
    assert outliers.any()
    return np.nanmean(np.where(outliers, np.nan, near), axis=0)


def to_water(classes):
    metres = np.where(in_circle(classes, 10) == 11, CELL_METRES * distances(21), np.nan)
    return np.nanmin(metres, axis=0)


def weighted_mean(cells, side, weights):
    near = around(cells, side)
    return np.nansum(weights * near, axis=0) / np.where(np.isnan(near), 0, weights).sum(axis=0)


# Each row's source, and its result where the centre is valid.
ORACLES = {
    "Elevation percentile": (DEM, percentile),
    "Height between the valley floor, 0, and the ridge, 1": (DEM, height_in_range),
    "Wilson's ruggedness index": (DEM, lambda a: np.nanmean(np.abs(to_neighbours(a)[0]), axis=0)),
    "Steepest drop to a neighbour, as a gradient": (
        DEM,
        lambda a: np.nanmax(np.divide(*to_neighbours(a)), axis=0),
    ),
    "Skewness": (DEM, skewness),
    "Mean without outliers": (DECIBELS, clipped_mean),
    "Tree tops over 5 m in a canopy model": (
        CANOPY,
        lambda a: ~(in_circle(a, 3) > a).any(axis=0) & (a > 5),
    ),
    "Mean of bearings, such as aspects": (
        BEARINGS,
        lambda a: stats.circmean(around(a, 5), 360, axis=0, nan_policy="omit"),
    ),
    "Mean of decibels, taken as intensities": (
        DECIBELS,
        lambda a: 10 * np.log10(mean(10 ** (a / 10), 7)),
    ),
    "Texture of NDVI": (SCENE, lambda a: np.nanstd(around((a[3] - a[2]) / (a[3] + a[2]), 7), 0)),
    "Share of the window that has the centre's class": (
        CLASSES,
        lambda a: (around(a, 7) == a).sum(axis=0) / count(a, 7),
    ),
    "Distance to class 11, where that is within 10 cells": (CLASSES, to_water),
    "Mean, if at least 20 cells are valid": (
        DEM,
        lambda a: np.where(count(a, 5) < 20, np.nan, mean(a, 5)),
    ),
    "Weighted mean among voids": (
        DEM,
        lambda a: weighted_mean(a, 3, np.outer([1, 2, 1], [1, 2, 1]).reshape(-1, 1, 1)),
    ),
    "Mean of band 4 over the cells where band 1 is under 3000": (
        SCENE,
        lambda a: mean(np.where(a[0] < 3000, a[3], np.nan), 5),
    ),
    "Difference of two scales": (CANOPY, lambda a: mean(a, 3) - mean(a, 15)),
}
# These give invalid centres a result too.
FILLING = {
    "0 in place of nodata": (DEM, np.nan_to_num),
    "Share of the window that is void": (DEM, lambda a: mean(np.isnan(a), 5)),
    "Voids filled by inverse distance": (
        DEM,
        lambda a: np.where(np.isnan(a), weighted_mean(a, 9, distances(9) ** -2), a),
    ),
}


def write_source(path, cells):
    write(path, np.nan_to_num(cells, nan=-9999).astype(np.float32), nodata=-9999)


def assert_holds(name, expected, band=1):
    assert np.nanstd(expected) > 0
    assert_allclose(read(name, band), expected, rtol=0, atol=1e-5 * np.nanmax(np.abs(expected)))


def where_valid(results):
    return np.where(np.isnan(DEM), np.nan, results)


def test_the_page_has_no_formula_or_command_without_a_test():
    assert set(TEXTS) == set(ORACLES | FILLING)
    assert re.findall(r"^```(\w+)", PAGE, re.MULTILINE) == ["sh", "sh", "xml"]


@pytest.mark.parametrize("row", ORACLES | FILLING)
def test_a_formula_gives_what_its_row_says(row):
    cells, oracle = (ORACLES | FILLING)[row]
    write_source("in.tif", cells)
    text = TEXTS[row].replace(r"\|", "|")
    expected = oracle(cells) if row in FILLING else where_valid(oracle(cells))
    assert_holds(f"GPUFILTER:{text}:{Path('in.tif').resolve()}", expected)


def test_the_first_commands_give_a_spread_and_percentiles_at_two_scales():
    write_source("dem.tif", DEM)
    shell(re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1])
    near = around(DEM, 15)
    spread = np.nanmean(np.abs(near - np.nanmedian(near, axis=0)), axis=0)
    assert_holds("spread.tif", where_valid(spread))
    for band, side in enumerate([5, 15], start=1):
        assert_holds("percentiles.tif", where_valid(percentile(DEM, side)), band)


def test_a_condition_survives_a_shell_a_name_and_xml():
    write_source("dem.tif", DEM)
    shell(code("formulas.md", "Quoting", "sh"))
    Path("raised.vrt").write_text(code("formulas.md", "Quoting", "xml"))
    for name in ("raised.tif", "raised.vrt"):
        assert_holds(name, np.where(DEM < 800, np.maximum(DEM, mean(DEM, 5)), DEM))
