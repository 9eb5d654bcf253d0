"""Rasters for the QGIS tests, and comparisons of their cells."""

import sys
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

gdal.UseExceptions()

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
EXAMPLE_MODEL = ROOT / "metadata/qgis/clean-terrain.model3"
EXAMPLE_CHAIN = [
    "fill_voids",
    "median",
    "smooth_terrain",
]  # of its clean terrain
FIRST_FORMAT = ROOT / "tests/stored/format-1"

sys.path.append(str(FIRST_FORMAT.parent))  # for stored_support


def noise(shape=(40, 50), seed=1):
    return np.random.default_rng(seed).integers(1, 200, shape).astype(np.int16)


def crs_of(epsg):
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(epsg)
    return crs


def create(path, cells=None, nodata=None, epsg=32633):
    """A GeoTIFF with 30 m cells. Returns its absolute path."""
    cells = noise() if cells is None else cells
    with gdal.GetDriverByName("GTiff").CreateCopy(str(path), gdal_array.OpenArray(cells)) as made:
        made.SetGeoTransform((500000, 30, 0, 5000000, 0, -30))
        made.SetSpatialRef(crs_of(epsg))
        for band in range(made.RasterCount if nodata is not None else 0):
            made.GetRasterBand(band + 1).SetNoDataValue(nodata)
    return str(Path(path).resolve())


def in_degrees(path):
    """Moves a raster onto cells of one arc second, at 44 degrees south."""
    with gdal.Open(path, gdal.GA_Update) as dataset:
        dataset.SetGeoTransform((170, 1 / 3600, 0, -44, 0, -1 / 3600))
        dataset.SetSpatialRef(crs_of(4326))
    return path


def cells(name):
    """As Float64, with NaN where they are invalid."""
    with gdal.Open(str(name)) as dataset:
        bands = [dataset.GetRasterBand(i + 1) for i in range(dataset.RasterCount)]
        masked = [
            np.where(band.GetMaskBand().ReadAsArray(), band.ReadAsArray().astype(float), np.nan)
            for band in bands
        ]
    return np.squeeze(masked)


def layer_cells(layer):
    """The first band as QGIS reads it, in the form of `cells`."""
    block = layer.dataProvider().block(1, layer.extent(), layer.width(), layer.height())
    count = layer.width() * layer.height()
    values = [np.nan if block.isNoData(i) else block.value(i) for i in range(count)]
    return np.reshape(values, (layer.height(), layer.width()))


def assert_filtered(output, source, *chain):
    """The dataset name is the oracle: the driver's own tests hold it to the reference."""
    name = "".join(f"GPUFILTER:{text}:" for text in reversed(chain)) + str(source)
    expected = cells(name)
    assert np.isfinite(expected).any()
    np.testing.assert_array_equal(cells(output), expected, err_msg=name)


def overview_count(name):
    with gdal.Open(str(name)) as dataset:
        return dataset.GetRasterBand(1).GetOverviewCount()


def files_in(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes() if file.is_file() else None
        for file in Path(folder).rglob("*")
    }
