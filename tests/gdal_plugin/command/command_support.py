"""Small rasters for the command's tests, and two ways to run it."""

import subprocess

import numpy as np
from osgeo import gdal, gdal_array, osr

gdal.UseExceptions()

# A file of each form, and the options that write it.
OUTPUTS = {
    "out.vrt": {},
    "function.vrt": {"vrt_form": "pixel-function"},
    "processed.vrt": {"vrt_form": "processed"},
    "out.gdalg.json": {},
    "out.tif": {},
    "cog.tif": {"output_format": "COG"},
}


def noise(bands=1, height=23, width=31, dtype=np.uint8):
    return np.random.default_rng(5).integers(1, 200, (bands, height, width)).astype(dtype)


def create(path, cells=None, driver="GTiff", options=()):
    """Returns the open dataset, in UTM with 30 m cells."""
    cells = noise() if cells is None else cells
    bands, height, width = cells.shape
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(cells.dtype)
    dataset = gdal.GetDriverByName(driver).Create(path, width, height, bands, data_type, options)
    dataset.SetSpatialRef(osr.SpatialReference(epsg=32632))
    dataset.SetGeoTransform([500000, 30, 0, 5200000, 0, -30])
    dataset.WriteArray(cells)
    return dataset


def read(name):
    with gdal.Open(name) as dataset:
        return dataset.ReadAsArray()


def masked(dataset):
    return np.array(
        [np.where(band.GetMaskBand().ReadAsArray(), band.ReadAsArray(), np.nan) for band in dataset]
    )


def command(*arguments, **options):
    return subprocess.run(
        ["gdal", "raster", "gpufilter", *map(str, arguments)],
        capture_output=True,
        text=True,
        **options,
    )


def run(source, output, filters="median", **options):
    gdal.Run(
        "raster", "gpufilter", input=source, output=output, filter=filters, **options
    ).Finalize()


def snapshot(folder):
    """Everything in a folder, hidden or not, with each file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
