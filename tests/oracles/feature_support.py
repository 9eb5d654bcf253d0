"""Small rasters with voids, and their windows as NumPy arrays."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from osgeo import gdal, gdal_array


def with_gaps(values, seed=2):
    """Float64, with NaN in a block and in a tenth of the other cells."""
    gaps = np.random.default_rng(seed).random(values.shape) < 0.1
    gaps[4:9, 6:13] = True
    return np.where(gaps, np.nan, values)


def write_bands(path, *bands):
    """As Float32."""
    gdal.Translate(str(path), gdal_array.OpenArray(np.array(bands, np.float32))).Close()
    return path


def windows(values, side):
    """Each cell's window along a third axis, with NaN outside the raster."""
    padded = np.pad(values.astype(np.float64), side // 2, constant_values=np.nan)
    return sliding_window_view(padded, (side, side)).reshape(*values.shape, -1)


def where_valid(values, results):
    return np.where(np.isnan(values), np.nan, results)


def window_mean(values, side):
    return where_valid(values, np.nanmean(windows(values, side), axis=2))
