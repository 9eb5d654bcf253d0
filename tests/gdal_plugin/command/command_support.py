"""Small rasters for the command's tests, and two ways to run it.

A GDAL without the command does the same work for QGIS, through the job interface. So `run` takes
that way there, and skips the test only if it asks for something that the command alone offers.
"""

import subprocess
from pathlib import Path

import numpy as np
from gdal_features import HAS_COMMAND, require_command
from job_caller import run_job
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
FORMATS = {".tif": "GTiff", ".png": "PNG", ".vrt": "VRT", ".nc": "netCDF"}


def noise(bands=1, height=23, width=31, dtype=np.uint8):
    return np.random.default_rng(5).integers(1, 200, (bands, height, width)).astype(dtype)


def crs_of(epsg):
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(epsg)
    return crs


def bands_of(dataset):
    return [dataset.GetRasterBand(i + 1) for i in range(dataset.RasterCount)]


def create(path, cells=None, driver="GTiff", options=()):
    """Returns the open dataset, in UTM with 30 m cells."""
    cells = noise() if cells is None else cells
    bands, height, width = cells.shape
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(cells.dtype)
    dataset = gdal.GetDriverByName(driver).Create(path, width, height, bands, data_type, options)
    dataset.SetSpatialRef(crs_of(32632))
    dataset.SetGeoTransform([500000, 30, 0, 5200000, 0, -30])
    dataset.WriteArray(cells)
    return dataset


def read(name):
    with gdal.Open(name) as dataset:
        return dataset.ReadAsArray()


def masked(dataset):
    return np.array(
        [
            np.where(band.GetMaskBand().ReadAsArray(), band.ReadAsArray(), np.nan)
            for band in bands_of(dataset)
        ]
    )


def command(*arguments, **options):
    require_command()
    return subprocess.run(
        ["gdal", "raster", "gpufilter", *map(str, arguments)],
        capture_output=True,
        text=True,
        **options,
    )


def run(source, output, filters="median", **options):
    if HAS_COMMAND:
        gdal.Run(
            "raster", "gpufilter", input=source, output=output, filter=filters, **options
        ).Finalize()
        return
    second = options.pop("with", "")
    overwrites = options.pop("overwrite", False)
    implied = {"vrt_form": "source", "output_format": FORMATS.get(Path(output).suffix)}
    options = {key: value for key, value in options.items() if value != implied.get(key)}
    if (
        not isinstance(source, str)
        or output.endswith(".gdalg.json")
        or (Path(output).exists() and not overwrites)
        or options.keys() - {"creation_option", "absolute_path", "progress"}
    ):
        require_command()
    run_job(source, output, filters, second, **options)


def snapshot(folder):
    """Everything in a folder, hidden or not, with each file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
