"""Against the tools that users come from: `gdal raster neighbors`, gdaldem and Orfeo Toolbox."""

import numpy as np
import pytest
from gdal_features import needs_command
from oracle_support import assert_close, filtered, read, real_raster, terrain, write
from osgeo import gdal, gdal_array

# Our filter, and that command's arguments for the same.
NEIGHBORS = {
    "mean,size=7": {"kernel": "equal", "size": 7, "method": "mean"},
    "sum,size=5": {"kernel": "equal", "size": 5, "method": "sum"},
    "min,size=5": {"kernel": "equal", "size": 5, "method": "min"},
    "max,size=5": {"kernel": "equal", "size": 5, "method": "max"},
    "stddev,size=5": {"kernel": "equal", "size": 5, "method": "stddev"},
    "median,size=5,type=Float32": {"kernel": "equal", "size": 5, "method": "median"},
    "mean,kernel=[[1,2,0],[0,4,1],[3,0,0]]": {
        "kernel": "[[1,2,0],[0,4,1],[3,0,0]]",
        "method": "mean",
    },
}


def check_against_neighbors(name, text, folder):
    output = folder / "neighbors.tif"
    arguments = NEIGHBORS[text]
    gdal.Run(
        "raster neighbors",
        input=str(name),
        output=str(output),
        band=1,
        output_data_type="Float32",
        **arguments,
    ).Finalize()
    # Its mask won't do: a deviation of 0 can equal the nodata value there.
    source = read(name)
    expected = np.where(np.isnan(source), np.nan, gdal_array.LoadFile(str(output)))
    # That command works in Float32, and always repeats the edge.
    tolerance = 4e-6 * max(np.nanmax(np.abs(expected)), np.nanmax(np.abs(source)))
    assert_close(filtered(f"{text},edge=nearest", name), expected, tolerance)


@pytest.mark.parametrize("text", NEIGHBORS)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@needs_command
def test_equals_gdal_raster_neighbors(tmp_path, dtype, text):
    check_against_neighbors(write(tmp_path / "in.tif", terrain(dtype)), text, tmp_path)


@pytest.mark.parametrize("text", NEIGHBORS)
@pytest.mark.parametrize("file", ["RGB.byte.tif", "small_dem_3m_merged.tif", "rotated.tif"])
@needs_command
def test_equals_gdal_raster_neighbors_on_real_rasters(tmp_path, file, text):
    check_against_neighbors(real_raster(file), text, tmp_path)


@pytest.mark.parametrize(
    ("text", "value"), [("lee", 6.44444), ("kuan", 4.22222), ("frost", 2.26691), ("gamma_map", 10)]
)
def test_speckle_filters_give_orfeos_values(tmp_path, text, value):
    values = np.array([[1, 1, 1], [1, 10, 1], [1, 1, 1]], np.float32)
    assert filtered(text, write(tmp_path / "in.tif", values))[1, 1] == pytest.approx(
        value, abs=1e-5
    )


@pytest.mark.parametrize(
    ("measure", "edges", "text"),
    [
        ("TPI", False, "tpi,kernel=[[1,1,1],[1,0,1],[1,1,1]],nodata=propagate"),
        (
            "TPI",
            True,
            "convolve,kernel=[[-0.125,-0.125,-0.125],[-0.125,1,-0.125],[-0.125,-0.125,-0.125]]",
        ),
        ("TRI", False, "tri,nodata=propagate"),
        ("TRI", True, "tri"),
        ("Roughness", False, "range,size=3,nodata=propagate"),
        ("Roughness", True, "range,size=3"),
    ],
)
def test_equals_gdaldem_within_the_border(tmp_path, measure, edges, text):
    heights = terrain("float32")
    heights[10:13, 200:260] = heights[30, 7] = -9999
    source = write(tmp_path / "in.tif", heights, nodata=-9999)
    gdal.DEMProcessing(str(tmp_path / "out.tif"), str(source), measure, computeEdges=edges).Close()
    assert_close(filtered(text, source)[1:-1, 1:-1], read(tmp_path / "out.tif")[1:-1, 1:-1], 1e-4)
