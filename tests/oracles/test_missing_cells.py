"""Each family on rasters with invalid cells, against NumPy's and SciPy's statistics."""

import numpy as np
import pytest
from oracle_support import assert_close, disc, filtered, read, real_raster, terrain, write
from scipy import ndimage, stats

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REAL_RASTERS = [
    "RGB.byte.tif",
    "RGBA.byte.tif",
    "RGB2.byte.tif",
    "rotated.tif",
    "float_raster_with_nodata.tif",
    "cog_nodata_nan.tif",
    "cog_gcps.tif",
    "small_dem_3m_merged.tif",
    "reduced.nc",
    "nlcd.tif",
]
SIDE = 5
CELLS = SIDE * SIDE
OFFSETS = np.mgrid[-2:3, -2:3].reshape(2, -1)
BELL = np.exp(-(OFFSETS**2).sum(axis=0) / (2 * (SIDE / 6) ** 2))


def centre(windows):
    return windows[:, CELLS // 2]


def weighted_mean(windows, weights):
    return np.nansum(windows * weights, axis=1) / np.sum(~np.isnan(windows) * weights, axis=1)


def bilateral(windows):
    apart = windows - centre(windows)[:, None]
    return weighted_mean(windows, BELL * np.nan_to_num(np.exp(-(apart**2) / (2 * 10**2))))


def lee(windows):
    mean = np.nanmean(windows, axis=1)
    variation = np.nanvar(windows, axis=1, ddof=1) / mean**2
    weight = np.where((variation > 1 / 4) & (mean != 0), 1 - 1 / (4 * variation), 0)
    return mean + weight * (centre(windows) - mean)


def laplacian(windows):
    return np.nansum(windows[:, [7, 11, 13, 17]] - centre(windows)[:, None], axis=1)


# Each filter's statistic of windows given as rows, and the sum of its weights' sizes.
STATISTICS = {
    "median,size=5,type=Float64": (lambda w: np.nanmedian(w, axis=1), 0),
    "percentile,size=5,q=30,type=Float64": (lambda w: np.nanpercentile(w, 30, axis=1), 0),
    "min,size=5": (lambda w: np.nanmin(w, axis=1), 0),
    "max,radius=2,shape=circle": (lambda w: np.nanmax(w[:, disc(2).ravel()], axis=1), 0),
    "mode,size=5": (lambda w: stats.mode(w, axis=1, nan_policy="omit").mode, 0),
    "variety,size=5": (lambda w: [len(np.unique(row[~np.isnan(row)])) for row in w], 0),
    "count,size=5": (lambda w: np.sum(~np.isnan(w), axis=1), 0),
    "sum,size=5": (lambda w: np.nansum(w, axis=1), CELLS),
    "tpi,size=5": (lambda w: centre(w) - np.nanmean(w, axis=1), 1),
    "stddev,size=5": (lambda w: np.nanstd(w, axis=1), 1),
    "gaussian,size=5": (lambda w: weighted_mean(w, BELL), 1),
    "laplacian": (laplacian, 8),
    "bilateral,size=5,sigma_value=10": (bilateral, 1),
    "lee,size=5,looks=4": (lee, 1),
}


def sample_of(values):
    """Valid cells: some beside an invalid one or the raster's edge, and some from anywhere."""
    valid = ~np.isnan(values)
    rim = valid & ~ndimage.binary_erosion(valid, np.ones((SIDE, SIDE)))
    random = np.random.default_rng(1)
    chosen = [random.choice(np.flatnonzero(cells), 300) for cells in (rim, valid)]
    return np.unravel_index(np.concatenate(chosen), values.shape)


def check_every_statistic(name):
    values = read(name)
    rows, columns = sample_of(values)
    padded = np.pad(values, SIDE // 2, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (SIDE, SIDE))[rows, columns]
    windows = windows.reshape(-1, CELLS)
    largest = np.nanmax(np.abs(windows), axis=1)
    for text, (statistic, weight) in STATISTICS.items():
        actual = filtered(text, name)
        assert np.array_equal(np.isnan(actual), np.isnan(values)), text
        error = np.abs(actual[rows, columns] - statistic(windows))
        assert np.all(error <= (2e-6 * weight + 1e-12) * largest), text


@pytest.mark.parametrize("file", REAL_RASTERS)
def test_real_rasters_match_numpy(file):
    check_every_statistic(real_raster(file))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_scattered_voids_match_numpy(tmp_path, dtype):
    values = terrain(dtype)
    values[np.random.default_rng(2).random(values.shape) < 0.2] = 0
    check_every_statistic(write(tmp_path / "in.tif", values, nodata=0))


@pytest.mark.parametrize("file", ["RGB.byte.tif", "small_dem_3m_merged.tif"])
def test_nodata_policies_match_scipys_morphology(file):
    name = real_raster(file)
    values = read(name)
    invalid = np.isnan(values)
    highest = ndimage.maximum_filter(np.where(invalid, -np.inf, values), 9)
    highest[np.isinf(highest)] = np.nan
    spoilt = ndimage.binary_dilation(invalid, np.ones((9, 9)))
    assert_close(filtered("max,size=9,nodata=fill", name), highest)
    assert_close(filtered("max,size=9,nodata=holes", name), np.where(invalid, highest, values))
    assert_close(filtered("max,size=9,nodata=propagate", name), np.where(spoilt, np.nan, highest))


@pytest.mark.parametrize("file", ["RGB.byte.tif", "small_dem_3m_merged.tif"])
def test_openings_and_closings_match_scipy(file):
    name = real_raster(file)
    values = read(name)

    def highest(cells):
        found = ndimage.maximum_filter(np.where(np.isnan(cells), -np.inf, cells), SIDE)
        return np.where(np.isnan(cells), np.nan, found)

    opened = highest(-highest(-values))
    closed = -highest(-highest(values))
    assert_close(filtered("open,size=5", name), opened)
    assert_close(filtered("close,size=5", name), closed)
    assert_close(filtered("tophat,size=5,type=Float64", name), values - opened)
    assert_close(filtered("blackhat,size=5,type=Float64", name), closed - values)
