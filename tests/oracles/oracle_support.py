"""Reads rasters and filtered rasters as unscaled Float64 arrays, with NaN for invalid cells."""

import os
from pathlib import Path

import numpy as np
import pytest
from gdal_features import require_driver
from osgeo import gdal, gdal_array

gdal.UseExceptions()


def read(name, band=1):
    with gdal.Open(str(name)) as dataset:
        source = dataset.GetRasterBand(band)
        values = source.ReadAsArray().astype(np.float64)
        values[source.GetMaskBand().ReadAsArray() == 0] = np.nan
        return values * (source.GetScale() or 1) + (source.GetOffset() or 0)


def filtered(text, name, band=1):
    return read(f"GPUFILTER:{text}:{name}", band)


def write(path, values, nodata=None, crs=None, transform=None, unit=None):
    height, width = values.shape
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    with gdal.GetDriverByName("GTiff").Create(str(path), width, height, 1, data_type) as dataset:
        dataset.WriteArray(values)
        if nodata is not None:
            dataset.GetRasterBand(1).SetNoDataValue(nodata)
        if crs:
            dataset.SetProjection(crs)
        if transform:
            dataset.SetGeoTransform(transform)
        if unit:
            dataset.GetRasterBand(1).SetUnitType(unit)
    return path


def terrain(dtype):
    """Hills with noise, wider than one block, in a range that every type holds."""
    y, x = np.mgrid[:47, :530]
    noise = np.random.default_rng(1).random(x.shape)
    return (60 + 25 * np.sin(x / 19) + 20 * np.cos(y / 7) + 15 * noise).astype(dtype)


def real_raster(file):
    folder = os.environ.get("GPUFILTER_TEST_DATA")
    if not folder or not (Path(folder) / file).exists():
        pytest.skip(f"GPUFILTER_TEST_DATA does not name a folder that holds {file}")
    path = Path(folder) / file
    if path.suffix != ".nc":
        return path
    require_driver("netCDF")
    return f'NETCDF:"{path}":sst'


def disc(radius, inner=-1):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius**2) & (np.hypot(x, y) > inner)


def assert_close(actual, expected, tolerance=0.0):
    """Invalid cells must be the same ones, and not all of them."""
    assert not np.isnan(expected).all()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True)
