"""Class shares, robust spread and the filters of two inputs, among voids, against NumPy."""

import numpy as np
import pytest
from feature_support import where_valid, window_mean, windows, with_gaps, write_bands
from oracle_support import assert_close, filtered, terrain, write
from scipy import stats

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CODES = np.array([11, 41, 42, 43, 82])
COVER = with_gaps(np.random.default_rng(1).choice(CODES, (30, 40)))
COUNTS = np.array([(windows(COVER, 5) == code).sum(axis=2) for code in CODES])
SHARES = where_valid(COVER, COUNTS) / COUNTS.sum(axis=0)

HEIGHTS = with_gaps(terrain("float32")[:30, :40])
OTHER = with_gaps(terrain("float32")[:30, 100:140], seed=3)


@pytest.fixture
def cover(tmp_path):
    return write(tmp_path / "in.tif", np.nan_to_num(COVER).astype(np.uint8), nodata=0)


@pytest.fixture
def pair(tmp_path):
    return write_bands(tmp_path / "in.tif", HEIGHTS, OTHER)


def test_diversities_and_fractions_come_from_the_classes_shares(cover):
    assert_close(filtered("shannon,size=5", cover), stats.entropy(SHARES), 1e-5)
    assert_close(filtered("simpson,size=5", cover), 1 - (SHARES**2).sum(axis=0), 2e-6)
    assert_close(filtered("fraction,size=5,classes=82", cover), SHARES[4], 2e-6)
    forest = SHARES[1:4].sum(axis=0)
    assert_close(filtered("fraction,size=5,classes=[43,41,42,90]", cover), forest, 2e-6)


def test_a_tied_centre_keeps_its_class_only_if_asked(cover):
    smallest = where_valid(COVER, CODES[COUNTS.argmax(axis=0)])
    is_among_first = (windows(COVER, 5) == COVER[..., None]).sum(axis=2) == COUNTS.max(axis=0)
    kept = np.where(is_among_first, COVER, smallest)
    assert np.nansum(kept - smallest) > 0
    assert_close(filtered("majority,size=5", cover), smallest)
    assert_close(filtered("majority,size=5,ties=centre", cover), kept)


@pytest.mark.parametrize("side", [3, 5, 15])
def test_mad_equals_scipys(pair, side):
    mad = stats.median_abs_deviation(windows(HEIGHTS, side), axis=2, nan_policy="omit")
    assert_close(filtered(f"mad,size={side}", pair), where_valid(HEIGHTS, mad), 2e-5)


@pytest.mark.parametrize(("options", "k", "threshold"), [("", 3, 0), (",k=1,threshold=6", 1, 6)])
def test_despike_is_hampels_filter(tmp_path, options, k, threshold):
    values = np.round(HEIGHTS) + 40 * (np.random.default_rng(4).random(HEIGHTS.shape) < 0.05)
    median = np.nanmedian(windows(values, 5), axis=2)
    mad = np.nanmedian(np.abs(windows(values, 5) - median[..., None]), axis=2)
    is_spike = np.abs(values - median) > np.maximum(threshold, k * 1.4826 * mad)
    assert 0.02 < is_spike.mean() < 0.5
    actual = filtered(f"despike,size=5{options}", write_bands(tmp_path / "in.tif", values))
    assert_close(actual, np.where(is_spike, median, values))


def test_correlation_equals_pearsons_over_the_cells_valid_in_both(pair):
    both = HEIGHTS + OTHER
    expected = np.full(both.shape, np.nan)
    first, second = windows(HEIGHTS, 7), windows(OTHER, 7)
    for cell in zip(*np.nonzero(~np.isnan(both)), strict=True):
        valid = ~np.isnan(first[cell] + second[cell])
        expected[cell] = np.corrcoef(first[cell][valid], second[cell][valid])[0, 1]
    assert_close(filtered("correlation,size=7,with=2", pair), expected, 2e-4)


def test_correlation_with_a_constant_is_invalid(tmp_path):
    stepped = np.where(np.indices(HEIGHTS.shape)[1] < 20, 0.1, 0.7)
    name = write_bands(tmp_path / "in.tif", terrain("float32")[:30, :40], stepped)
    is_valid = ~np.isnan(filtered("correlation,with=2", name))
    assert is_valid[:, 19:21].all() and is_valid.sum() == 60


@pytest.mark.parametrize(("option", "guide"), [("", HEIGHTS), (",with=2", OTHER)], ids=["own", "2"])
def test_guided_equals_hes_filter(pair, option, guide):
    image, guide = where_valid(guide, HEIGHTS), where_valid(HEIGHTS, guide)
    mean_image, mean_guide = window_mean(image, 5), window_mean(guide, 5)
    covariance = window_mean(guide * image, 5) - mean_guide * mean_image
    a = covariance / (window_mean(guide**2, 5) - mean_guide**2 + 10)
    expected = window_mean(a, 5) * guide + window_mean(mean_image - a * mean_guide, 5)
    tolerance = 1e-4 * (np.nanmax(expected) - np.nanmin(expected))
    assert_close(filtered(f"guided,size=5,epsilon=10{option}", pair), expected, tolerance)
