"""Windows in metres on longitude and latitude, against NumPy row by row."""

import numpy as np
import pytest
from ground_support import WGS84, cell_metres, with_voids, write_dem
from oracle_support import assert_close, filtered
from osgeo import gdal

# Each spans more than a block each way, and a window's width doubles within it.
SHAPE = (270, 262)
NORTHERN = (5, 0.1, 0, 72, 0, -0.1)
GRIDS = {
    "north": NORTHERN,
    "south": (5, 0.1, 0, -45, 0, -0.1),
    "south-up": (5, 0.1, 0, 45, 0, 0.1),
}
HEIGHTS = with_voids(np.random.default_rng(1).uniform(0, 100, SHAPE).astype(np.float32))


def square(x, y):
    return (np.abs(x) <= 25e3) & (np.abs(y) <= 25e3)


def circle(x, y):
    return np.hypot(x, y) <= 35e3


def annulus(x, y):
    return circle(x, y) & (np.hypot(x, y) > 15e3)


def bell(x, y):
    """It ends at the first cell that is three sigma away."""
    dx, dy = x[0, 1] - x[0, 0], y[1, 0] - y[0, 0]
    within = (np.abs(x) < 27e3 + dx) & (np.abs(y) < 27e3 + dy)
    return within * np.exp(-(x * x + y * y) / (2 * 9e3**2))


def mean(cells, weights):
    return np.nansum(cells * weights, axis=1) / np.sum(~np.isnan(cells) * weights, axis=1)


# A filter, its weights at offsets in metres, and its statistic of rows of cells with those weights.
CASES = {
    "count,radius=25km": (square, lambda cells, _: np.sum(~np.isnan(cells), axis=1)),
    "max,radius=25000m": (square, lambda cells, _: np.fmax.reduce(cells, axis=1)),
    "mean,radius=35km,shape=circle": (circle, mean),
    "median,radius=35km,shape=circle": (circle, lambda cells, _: np.nanmedian(cells, axis=1)),
    "stddev,radius=35km,shape=annulus,inner=15km": (annulus, lambda c, _: np.nanstd(c, axis=1)),
    "gaussian,sigma=9km": (bell, mean),
}


def row_by_row(heights, transform, weigh, statistic):
    reach = 12
    padded = np.pad(heights.astype(np.float64), reach, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * reach + 1,) * 2)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    rows = []
    for row, dx, dy in zip(windows, *cell_metres(transform, len(heights)), strict=True):
        weights = weigh(across * dx, down * dy)
        rows.append(statistic(row[:, weights > 0], weights[weights > 0]))
    return np.where(np.isnan(heights), np.nan, rows)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("text", CASES)
def test_a_window_has_the_cell_size_of_its_own_row(tmp_path, text, grid):
    source = write_dem(tmp_path / "in.tif", HEIGHTS, GRIDS[grid], WGS84)
    assert_close(filtered(text, source), row_by_row(HEIGHTS, GRIDS[grid], *CASES[text]), 2e-4)


def test_each_link_of_a_chain_has_its_own_rows_windows(tmp_path):
    first, second = "max,radius=25000m", "mean,radius=35km,shape=circle"
    expected = row_by_row(row_by_row(HEIGHTS, NORTHERN, *CASES[first]), NORTHERN, *CASES[second])
    source = write_dem(tmp_path / "in.tif", HEIGHTS, NORTHERN, WGS84)
    assert_close(filtered(f"{first} | {second}", source), expected, 2e-4)


def test_sigma_in_metres_is_so_many_cells_of_a_projected_grid(tmp_path):
    source = write_dem(tmp_path / "in.tif", HEIGHTS)
    for name in ("gaussian", "highpass", "unsharp", "bilateral,sigma_value=20"):
        expected = filtered(f"{name},sigma=2.5", source)
        assert_close(filtered(f"{name},sigma=25m", source), expected, 4e-4)


@pytest.mark.parametrize(
    "text",
    [
        "dev,radius=35km,shape=circle",
        "open,radius=25km",
        "highpass,sigma=9km",
        "slope,radius=25km,z_factor=100",
        "curvature,radius=35km,shape=circle",
        "vrm,radius=25km,z_factor=100",
        "sky_view,radius=50km,z_factor=100",
        "geomorphons,radius=50km,z_factor=100",
        "smooth_terrain,radius=25km,max_change=50",
        "fill_voids,radius=60km | median,radius=25km | aspect",
    ],
)
def test_the_bits_are_the_same_whatever_is_read(tmp_path, text):
    name = f"GPUFILTER:{text}:{write_dem(tmp_path / 'in.tif', HEIGHTS, NORTHERN, WGS84)}"
    with gdal.Open(name) as dataset:
        whole = dataset.ReadAsArray()
    assert len(np.unique(whole)) > 5
    for left, top in [(256, 256), (3, 250), (250, 100)]:
        with gdal.config_option("GDAL_NUM_THREADS", "1"), gdal.Open(name) as dataset:
            part = dataset.ReadAsArray(left, top, 6, 14)
        np.testing.assert_array_equal(part, whole[top : top + 14, left : left + 6])


def test_near_a_pole_the_window_is_cut_with_one_warning(tmp_path):
    transform = (0, 0.25, 0, 90, 0, -1)
    columns = np.indices((180, 400), np.int16)[1]
    source = write_dem(tmp_path / "in.tif", columns, transform, WGS84)
    warnings = []
    gdal.PushErrorHandler(lambda _kind, _number, message: warnings.append(message))
    try:
        reach = filtered("percentile,q=100,radius=120km", source)[:, 0]
    finally:
        gdal.PopErrorHandler()
    assert_close(reach, np.minimum(120e3 // cell_metres(transform, 180)[0], 150))
    assert reach[0] == reach[-1] == 150
    (warning,) = warnings
    assert "301" in warning


def test_a_window_that_is_too_wide_far_from_the_poles_is_refused(tmp_path):
    source = write_dem(tmp_path / "in.tif", HEIGHTS, NORTHERN, WGS84)
    with pytest.raises(RuntimeError, match="301"):
        filtered("median,radius=1500km", source)


def test_a_rotated_grid_in_degrees_is_refused(tmp_path):
    source = write_dem(tmp_path / "in.tif", HEIGHTS, (5, 0.08, 0.06, 50, 0.06, -0.08), WGS84)
    for text in ("mean,radius=25km", "gaussian,sigma=9km"):
        with pytest.raises(RuntimeError, match="rotated"):
            filtered(text, source)
