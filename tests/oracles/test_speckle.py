"""The speckle filters against known values and NumPy, and on amplitudes and decibels."""

import numpy as np
import pytest
from feature_support import window_mean, windows, with_gaps, write_bands
from oracle_support import assert_close, filtered

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def scene(seed=1):
    """Two fields of four-look speckle, with voids."""
    fields = np.where(np.indices((30, 40))[1] < 22, 0.05, 0.4)
    speckled = fields * np.random.default_rng(seed).gamma(4, 1 / 4, fields.shape)
    return with_gaps(speckled.astype(np.float32), seed)


def mmse(cells, centre, noise):
    mean, variance = np.nanmean(cells, axis=2), np.nanvar(cells, axis=2, ddof=1)
    weight = np.nan_to_num((variance - mean**2 * noise) / ((1 + noise) * variance)).clip(0)
    return np.where(np.isnan(mean), centre, mean + weight * (centre - mean))


@pytest.mark.parametrize(
    ("text", "value"), [("refined_lee", 5.82884), ("lee_sigma,looks=4", 6.92105)]
)
def test_known_values(tmp_path, text, value):
    y, x = np.mgrid[:21, :21]
    name = write_bands(tmp_path / "in.tif", (3 * x * x + 7 * y + x * y) % 11 + 1)
    assert filtered(text, name)[10, 10] == pytest.approx(value, abs=2e-5)


def test_refined_lee_keeps_a_straight_edge_that_lee_blurs(tmp_path):
    fields = np.where(np.indices((15, 16))[1] < 8, 1.0, 2.0)
    name = write_bands(tmp_path / "in.tif", fields)
    refined, plain = (filtered(text, name)[3:-3] for text in ("refined_lee", "lee"))
    assert_close(refined, fields[3:-3], 1e-5)
    assert np.abs(plain - fields[3:-3]).max() > 0.3


def test_lee_sigma_averages_the_cells_in_its_range(tmp_path):
    values = scene()
    estimate = mmse(windows(values, 3), values, 1 / 4.4)[..., None]
    cells = windows(values, 7)
    in_range = np.where((cells >= 0.378 * estimate) & (cells <= 2.094 * estimate), cells, np.nan)
    actual = filtered("lee_sigma,looks=4.4", write_bands(tmp_path / "in.tif", values))
    assert_close(actual, mmse(in_range, values, 0.3991**2), 1e-5)


def test_lee_sigma_keeps_a_cluster_of_six_bright_cells_but_not_of_five(tmp_path):
    values = np.full((12, 24), 0.1, np.float32)
    values[4:6, 4:7] = values[4:6, 16:19] = [[5, 6, 7], [8, 9, 10]]
    values[5, 18] = 0.1
    name = write_bands(tmp_path / "in.tif", values)
    expected = filtered("lee_sigma", name)
    assert np.abs(expected - values)[4:6, 4:7].min() > 0.01
    expected[4:6, 4:7] = values[4:6, 4:7]
    assert_close(filtered("lee_sigma,bright=2", name), expected, 1e-5)


def test_quegan_scales_each_dates_mean_by_the_mean_ratio(tmp_path):
    dates = [gain * scene(seed) for seed, gain in enumerate([1, 2, 0.5], start=1)]
    name = write_bands(tmp_path / "in.tif", *dates)
    ratio = np.nanmean([date / window_mean(date, 7) for date in dates], axis=0)
    for band, date in enumerate(dates, start=1):
        assert_close(filtered("quegan", name, band), window_mean(date, 7) * ratio, 1e-5)


@pytest.mark.parametrize(
    "text", ["lee", "kuan", "gamma_map,looks=4", "frost", "refined_lee", "lee_sigma", "quegan"]
)
@pytest.mark.parametrize(
    ("values", "convert"), [("amplitude", np.sqrt), ("db", lambda power: 10 * np.log10(power))]
)
def test_amplitudes_and_decibels_are_filtered_as_intensity(tmp_path, text, values, convert):
    dates = scene(1), scene(2)
    expected = convert(filtered(text, write_bands(tmp_path / "power.tif", *dates)))
    name = write_bands(tmp_path / "in.tif", *map(convert, dates))
    assert_close(filtered(f"{text},values={values}", name), expected, 1e-4)


def test_lee_of_decibels_keeps_a_point_target(tmp_path):
    decibels = 10 * np.log10(0.1 * np.random.default_rng(1).gamma(4, 1 / 4, (15, 15)))
    decibels[7, 7] = 12
    name = write_bands(tmp_path / "in.tif", decibels)
    assert filtered("lee,size=7,looks=4,values=db", name)[7, 7] == pytest.approx(12, abs=0.1)
