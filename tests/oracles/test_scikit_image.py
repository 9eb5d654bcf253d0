"""Texture against scikit-image's graycoprops of each window, and entropy against its own."""

import numpy as np
import pytest
from feature_support import where_valid, with_gaps
from oracle_support import assert_close, disc, filtered, read, real_raster, terrain, write

feature = pytest.importorskip("skimage.feature")
rank = pytest.importorskip("skimage.filters.rank")

MEASURES = "contrast dissimilarity homogeneity ASM entropy mean variance correlation"


def graycoprops(window, levels, distance):
    """The eight measures of a window of levels, in which NaN is a void."""
    cells = np.nan_to_num(window, nan=levels).astype(np.uint16)

    def pairs(length, *degrees):
        found = feature.graycomatrix(cells, [length], np.radians(degrees), levels + 1, True)
        return found[:levels, :levels]

    # scikit-image measures a diagonal step by its length.
    counts = np.concatenate([pairs(distance, 0, 90), pairs(distance * 2**0.5, 45, 135)], axis=3)
    counts = counts[..., counts.any(axis=(0, 1, 2))]
    if counts.size == 0:
        return [np.nan] * 8
    return [feature.graycoprops(counts, measure).mean() for measure in MEASURES.split()]


def check_texture(name, options, cells, width=7, height=7, levels=32, distance=1, span=(0, 256)):
    values = read(name)
    grey = np.clip(np.floor(levels * (values - span[0]) / (span[1] - span[0])), 0, levels - 1)
    padded = np.pad(grey, [[height // 2], [width // 2]], constant_values=np.nan)
    expected = [
        graycoprops(padded[y : y + height, x : x + width], levels, distance)
        for y, x in zip(*cells, strict=True)
    ]
    for band, measure in enumerate(np.transpose(expected), start=1):
        actual = filtered(f"texture,measure=all{options}", name, band)[cells]
        np.testing.assert_allclose(actual, where_valid(values[cells], measure), 4e-6, 1e-5)


def some_cells(shape):
    """The corners, and others from anywhere."""
    random = np.random.default_rng(1)
    corners = ([0, 0, 1, 1], [0, 1, 0, 1])
    return tuple(
        np.append(random.integers(0, side, 120), np.multiply(ends, side - 1))
        for side, ends in zip(shape, corners, strict=True)
    )


def test_texture_of_bytes_with_the_defaults(tmp_path):
    values = terrain("uint8")
    values[:, :130] = 77  # where the variance is 0
    check_texture(write(tmp_path / "in.tif", values), "", some_cells(values.shape))


@pytest.mark.parametrize(("width", "height", "distance"), [(7, 7, 1), (9, 5, 2), (31, 31, 2)])
def test_texture_among_voids_and_beyond_low_and_high(tmp_path, width, height, distance):
    values = with_gaps(terrain("float32")).astype(np.float32)
    options = f",size={width}x{height},levels=20,distance={distance},low=30.5,high=100"
    name, cells = write(tmp_path / "in.tif", values), some_cells(values.shape)
    check_texture(name, options, cells, width, height, 20, distance, (30.5, 100))


def test_texture_leaves_out_directions_without_pairs(tmp_path):
    random = np.random.default_rng(3)
    values = random.integers(1, 256, (12, 14), np.uint8) * (random.random((12, 14)) < 0.4)
    name = write(tmp_path / "in.tif", values, nodata=0)
    check_texture(name, ",size=3", values.nonzero(), 3, 3)
    assert np.isnan(filtered("texture,size=3", name)[values.nonzero()]).any()


def test_texture_of_a_landsat_scene():
    name = real_raster("RGB.byte.tif")
    check_texture(name, ",bands=[1]", some_cells(read(name).shape))


@pytest.mark.parametrize(
    ("window", "footprint"),
    [
        ("size=15", np.ones((15, 15))),
        ("radius=9,shape=circle", disc(9)),
        ("size=3", np.ones((3, 3))),
    ],
)
@pytest.mark.parametrize("voids", [False, True])
def test_entropy_is_scikit_images_in_nats(tmp_path, window, footprint, voids):
    cells = terrain("uint8")
    values = with_gaps(cells) if voids else cells
    name = write(tmp_path / "in.tif", np.nan_to_num(values).astype(np.uint8), nodata=0)
    bits = rank.entropy(cells, footprint, mask=~np.isnan(values))
    assert_close(filtered(f"entropy,{window}", name), where_valid(values, bits * np.log(2)), 1e-5)
