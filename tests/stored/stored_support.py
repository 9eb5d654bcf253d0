"""Records what a raster holds as JSON, and compares a raster with such a record."""

import json
from pathlib import Path

import numpy as np
from osgeo import gdal

gdal.UseExceptions()

STORED = Path(__file__).resolve().parent
# Another device or order of additions may change a float's last digits. Integers must be exact.
SHARE_OF_LARGEST = 1e-5


def describe_band(band):
    mask = band.GetMaskBand().ReadAsArray()
    nodata = band.GetNoDataValue()
    cells = band.ReadAsArray()
    # str gives the fewest digits that identify the value in its own type.
    number = (lambda cell: float(str(cell))) if cells.dtype.kind == "f" else int
    return {
        "type": cells.dtype.name,
        "nodata": None if nodata is None else str(float(nodata)),
        "mask flags": band.GetMaskFlags(),
        "colour": gdal.GetColorInterpretationName(band.GetColorInterpretation()),
        "cells": [
            [number(cell) if valid else None for cell, valid in zip(*rows, strict=True)]
            for rows in zip(cells, mask, strict=True)
        ],
    }


def describe(path):
    """Invalid cells are None."""
    with gdal.Open(str(path)) as dataset:
        crs = dataset.GetSpatialRef()
        return {
            "geotransform": list(dataset.GetGeoTransform()),
            "epsg": crs.GetAuthorityCode(None) if crs else None,
            "bands": [
                describe_band(dataset.GetRasterBand(i + 1)) for i in range(dataset.RasterCount)
            ],
        }


def record_of(sample):
    """All the forms of a case, such as mask.source.vrt and mask.processed.vrt, share a record."""
    return sample.parent / "expected" / (sample.name.split(".")[0] + ".json")


def recorded_cells(record):
    """Those of the first band, with NaN where they are invalid."""
    return np.array(json.loads(record.read_text())["bands"][0]["cells"], float)


def assert_as_recorded(path, record):
    found, expected = describe(path), json.loads(record.read_text())
    bands = zip(found.pop("bands"), expected.pop("bands"), strict=True)
    np.testing.assert_equal(found, expected)
    for number, (band, expected_band) in enumerate(bands, start=1):
        cells, expected_cells = (np.array(one.pop("cells"), float) for one in (band, expected_band))
        is_processed = str(path).endswith(".processed.vrt")
        if is_processed and expected_band["mask flags"] == gdal.GMF_PER_DATASET:
            expected_band["mask flags"] = 0  # this form holds the same mask once for each band
        where = f"band {number} of {path}"
        np.testing.assert_equal(band, expected_band, err_msg=where)
        is_float = band["type"].startswith("float")
        error = SHARE_OF_LARGEST * np.nanmax(np.abs(expected_cells)) if is_float else 0
        np.testing.assert_allclose(cells, expected_cells, rtol=0, atol=error, err_msg=where)
