"""What every installed package must do. `./dev package` runs this; it takes too long for CI.

A class that takes these checks has a fixture `run`, which runs a command in the current folder as a
new login would, and returns what it printed.
"""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from programs import OFFLINE_SETTINGS
from scipy import ndimage

gdal.UseExceptions()
ROOT = Path(__file__).resolve().parents[2]
PACKAGES = Path(os.environ["GPUFILTER_PACKAGES"])
WIDTH, HEIGHT = 700, 600
VRT = """
<VRTDataset rasterXSize="{width}" rasterYSize="{height}">
  <VRTRasterBand dataType="{kind}" band="1" subClass="VRTDerivedRasterBand">
    <SimpleSource><SourceFilename>GPUFILTER:source:in.tif</SourceFilename></SimpleSource>
    <PixelFunctionType>gpu_{name}</PixelFunctionType>
    <PixelFunctionArguments size="{size}" edge="nearest"/>
  </VRTRasterBand>
</VRTDataset>
"""


def output_of(*command, **options):
    result = subprocess.run(
        command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def write(cells, nodata=None):
    kind = gdal.GetDataTypeByName(
        {"u1": "Byte", "u2": "UInt16", "f4": "Float32"}[cells.dtype.str[1:]]
    )
    with gdal.GetDriverByName("GTiff").Create("in.tif", WIDTH, HEIGHT, 1, kind) as dataset:
        dataset.SetGeoTransform([500000, 10, 0, 5200000, 0, -10])
        dataset.SetProjection("EPSG:32632")
        if nodata is not None:
            dataset.GetRasterBand(1).SetNoDataValue(nodata)
        dataset.WriteArray(cells)
    return cells


def write_noise(kind):
    return write(np.random.default_rng(1).integers(0, np.iinfo(kind).max, (HEIGHT, WIDTH), kind))


def cells_of(path):
    with gdal.Open(path) as dataset:
        return dataset.ReadAsArray()


def translated(run, way, name, size, kind):
    source = f"GPUFILTER:{name},size={size},edge=nearest:in.tif"
    if way == "pixel function":
        source = "filtered.vrt"
        text = VRT.format(width=WIDTH, height=HEIGHT, kind=kind, name=name, size=size)
        Path(source).write_text(text.strip())
    assert run("gdal_translate", "-q", source, "out.tif") == ""
    return cells_of("out.tif")


def qgis_process(run, *arguments):
    """Its two variables do without a display, and choose a profile that keeps off the network."""
    settings = Path("profile/profiles/default/QGIS/QGIS3.ini")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(OFFLINE_SETTINGS)
    variables = ["QT_QPA_PLATFORM=offscreen", "QGIS_CUSTOM_CONFIG_PATH=profile"]
    return run("env", *variables, "qgis_process", *arguments)


class GdalChecks:
    def test_the_plugin_is_small_and_serves_pascal_to_blackwell_and_later(self, plugin):
        assert plugin.stat().st_size < 80e6

        def architectures(option):
            lines = output_of("cuobjdump", option, plugin).splitlines()
            return {int(line.split(".sm_")[-1].split(".")[0]) for line in lines}

        assert architectures("--list-elf") == {60, 70, 75, 80, 86, 90, 100, 120}
        assert architectures("--list-ptx") == {120}

    def test_the_cuda_back_end_is_linked_in_and_asks_for_a_driver(self, run):
        write_noise(np.uint8)
        job = "CUDA_VISIBLE_DEVICES= GPUFILTER_DEVICE=cuda gdalinfo -checksum GPUFILTER:mean:in.tif"
        assert "NVIDIA driver" in run("sh", "-c", f"{job} || true")

    @pytest.mark.parametrize("way", ["name", "pixel function"])
    def test_a_high_pass_matches_scipy(self, run, way):
        cells = write_noise(np.uint16).astype(float)
        expected = cells - ndimage.gaussian_filter(cells, 51 / 6, radius=25, mode="nearest")
        found = translated(run, way, "highpass", 51, "Float32")
        np.testing.assert_allclose(found, expected, atol=0.1)

    @pytest.mark.parametrize("way", ["name", "pixel function"])
    def test_a_median_matches_scipy(self, run, way):
        expected = ndimage.median_filter(write_noise(np.uint8), 15, mode="nearest")
        np.testing.assert_array_equal(translated(run, way, "median", 15, "Byte"), expected)


class QgisChecks:
    def test_a_median_in_qgis_matches_scipy(self, run):
        expected = ndimage.median_filter(write_noise(np.uint8), 3)
        qgis_process(run, "run", "gpufilter:median", "--", "INPUT=in.tif", "OUTPUT=out.tif")
        # SciPy has no equal of the default rule for edges.
        np.testing.assert_array_equal(cells_of("out.tif")[1:-1, 1:-1], expected[1:-1, 1:-1])

    def test_the_example_model_finds_the_ramp_under_a_spike_and_a_void(self, run):
        ramp = np.indices((HEIGHT, WIDTH), np.float32)[0] * 5
        spoilt = ramp.copy()
        spoilt[200:204, 20:30] = -9999
        spoilt[100, 100] += 500
        write(spoilt, nodata=-9999)
        shutil.copy(ROOT / "metadata/qgis/clean-terrain.model3", ".")
        outputs = ["clean_terrain=clean.tif", "slope=slope.vrt"]
        qgis_process(run, "run", "clean-terrain.model3", "--", "terrain=in.tif", *outputs)
        run("gdal_translate", "slope.vrt", "slope.tif")
        # The median bends the ramp near the top and the bottom.
        inner = np.s_[10:-10]
        np.testing.assert_allclose(cells_of("clean.tif")[inner], ramp[inner], atol=0.2)
        true_slope = np.degrees(np.arctan(0.5))
        np.testing.assert_allclose(cells_of("slope.tif")[inner], true_slope, atol=0.5)
