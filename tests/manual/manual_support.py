"""The code on the manual's pages, and rasters to run it on."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gdal_features import require_command
from numpy.lib.stride_tricks import sliding_window_view

rasterio = pytest.importorskip("rasterio")

ROOT = Path(__file__).resolve().parents[2]
CELL_METRES = 30


def sections(page):
    """The text under each second-level heading."""
    parts = re.split(r"^## (.+)\n", (ROOT / "docs" / page).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def code(page, heading, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", sections(page)[heading], re.M | re.S)
    assert blocks, f"{page} has no {language} under '{heading}'"
    return "\n".join(blocks)


def shell(commands):
    """Runs commands that must neither fail nor warn."""
    if "gdal raster" in commands:
        require_command()
    result = subprocess.run(["bash", "-ec", commands], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def write(path, cells, left=0, top=0, **profile):
    """One band or several in UTM, whose corner is that many cells from a fixed origin."""
    origin = rasterio.Affine(CELL_METRES, 0, 500000, 0, -CELL_METRES, 5200000)
    placed = {"crs": "EPSG:32632", "transform": origin @ rasterio.Affine.translation(left, top)}
    bands = cells.reshape(-1, *cells.shape[-2:])
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=cells.dtype, **(placed | profile)
    ) as dataset:
        dataset.write(bands)


def read(name, band=1):
    """Float64, with NaN for invalid cells."""
    with rasterio.open(name) as dataset:
        return dataset.read(band, masked=True, out_dtype="float64").filled(np.nan)


def windows(cells, side):
    """Each cell's window along a third axis, with NaN outside the raster."""
    padded = np.pad(cells.astype(np.float64), side // 2, constant_values=np.nan)
    return sliding_window_view(padded, (side, side)).reshape(*cells.shape, -1)


def disc(radius):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius**2).astype(np.float64)


def hills(height, width):
    y, x = np.mgrid[:height, :width]
    noise = np.random.default_rng(1).random(x.shape)
    return (800 + 40 * np.sin(x / 23) + 30 * np.cos(y / 17) + noise).astype(np.float32)
