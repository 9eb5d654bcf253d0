"""A source with a pixel function in Python needs the interpreter of the program that reads it."""

import os
import subprocess
import sys

import pytest
from command_support import create, noise
from osgeo import gdal

DOUBLED = """<VRTDataset rasterXSize="1200" rasterYSize="1200">
  <VRTRasterBand dataType="Float32" subClass="VRTDerivedRasterBand">
    <PixelFunctionType>double</PixelFunctionType>
    <PixelFunctionLanguage>Python</PixelFunctionLanguage>
    <PixelFunctionCode>
def double(inputs, output, *_, **__):
    output[:] = 2.0 * inputs[0]
    </PixelFunctionCode>
    <SimpleSource><SourceFilename>large.tif</SourceFilename></SimpleSource>
  </VRTRasterBand>
</VRTDataset>"""

# rasterio keeps the interpreter's lock while GDAL computes statistics.
HOLDS_THE_LOCK = "import rasterio; print(int(rasterio.open(name).stats()[0].max))"
EXITS_EARLY = """
from osgeo import gdal
gdal.UseExceptions()
dataset = gdal.Open(name)
dataset.AdviseRead(0, 0, 1200, 1200)
print(int(dataset.ReadAsArray(0, 0, 200, 200).max()))
"""


@pytest.mark.parametrize("program", [HOLDS_THE_LOCK, EXITS_EARLY], ids=["locked", "exit"])
@pytest.mark.parametrize("source", ["doubled.vrt", "outer.vrt"])
def test_it_neither_hangs_nor_aborts(folder, source, program):
    if "rasterio" in program:
        pytest.importorskip("rasterio")
    cells = noise(height=1200, width=1200)
    create("large.tif", cells).Close()
    (folder / "doubled.vrt").write_text(DOUBLED)
    gdal.Translate("outer.vrt", "vrt://doubled.vrt?bands=1", noData=0).Close()
    output = subprocess.check_output(
        [sys.executable, "-c", f"name = 'GPUFILTER:max:{source}'\n{program}"],
        env={**os.environ, "GDAL_VRT_ENABLE_PYTHON": "YES", "GDAL_NUM_THREADS": "4"},
        timeout=120,
    )
    assert int(output) == 2 * int(cells.max())
