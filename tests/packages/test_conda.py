"""The conda packages, each installed in a new environment and used with no variables set.

`./dev package` runs this. CTest doesn't, as building the packages takes too long for CI.
"""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from osgeo import gdal
from programs import Profile
from scipy import ndimage

gdal.UseExceptions()
CHANNEL = Path(os.environ["GPUFILTER_CHANNEL"])
INSTALLER = os.environ["GPUFILTER_INSTALLER"]
CUOBJDUMP = shutil.which("cuobjdump")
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


@contextmanager
def activated_environment(package, folder):
    """Replaces this process's variables with those of a new login that activates it."""
    prefix = folder / "env"
    channels = ["--override-channels", "-c", CHANNEL.as_uri(), "-c", "conda-forge"]
    subprocess.run([INSTALLER, "create", "-qy", "-p", prefix, *channels, package], check=True)
    login = {"HOME": str(folder), "PATH": os.defpath}
    listing = subprocess.check_output([INSTALLER, "run", "-p", prefix, "env", "-0"], env=login)
    variables = dict(line.split("=", 1) for line in listing.decode().split("\0") if "=" in line)
    with mock.patch.dict(os.environ, variables, clear=True):
        yield prefix
    shutil.rmtree(prefix)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_noise(kind):
    cells = np.random.default_rng(1).integers(0, np.iinfo(kind).max, (HEIGHT, WIDTH), kind)
    gdal_kind = gdal.GDT_Byte if kind == np.uint8 else gdal.GDT_UInt16
    with gdal.GetDriverByName("GTiff").Create("in.tif", WIDTH, HEIGHT, 1, gdal_kind) as dataset:
        dataset.SetGeoTransform([0, 1, 0, HEIGHT, 0, -1])
        dataset.WriteArray(cells)
    return cells


def result():
    with gdal.Open("out.tif") as dataset:
        return dataset.ReadAsArray()


def translated(way, name, size, kind):
    source = f"GPUFILTER:{name},size={size},edge=nearest:in.tif"
    if way == "pixel function":
        source = "filtered.vrt"
        text = VRT.format(width=WIDTH, height=HEIGHT, kind=kind, name=name, size=size)
        Path(source).write_text(text.strip())
    subprocess.run(["gdal_translate", "-q", source, "out.tif"], check=True)
    return result()


class TestGdalPackage:
    @pytest.fixture(scope="class")
    @staticmethod
    def prefix(tmp_path_factory):
        with activated_environment("libgdal-gpufilter", tmp_path_factory.mktemp("gdal")) as prefix:
            yield prefix

    def test_it_brings_neither_qt_nor_cuda(self, prefix):
        names = [json.loads(path.read_text())["name"] for path in prefix.glob("conda-meta/*.json")]
        assert "libgdal-core" in names
        assert [name for name in names if name.startswith(("qt", "qgis", "cuda"))] == []

    def test_the_plugin_is_small_and_serves_turing_to_blackwell_and_later(self, prefix):
        plugin = prefix / "lib/gdalplugins/gdal_GPUFILTER.so"
        assert plugin.stat().st_size <= 60e6

        def architectures(option):
            lines = subprocess.check_output([CUOBJDUMP, option, plugin], text=True).splitlines()
            return {line.split(".")[-2] for line in lines}

        assert architectures("--list-elf") == {"sm_75", "sm_80", "sm_90", "sm_100", "sm_120"}
        assert architectures("--list-ptx") == {"sm_120"}

    @pytest.mark.parametrize("way", ["name", "pixel function"])
    def test_a_high_pass_matches_scipy(self, prefix, way):
        cells = write_noise(np.uint16).astype(float)
        expected = cells - ndimage.gaussian_filter(cells, 51 / 6, radius=25, mode="nearest")
        np.testing.assert_allclose(translated(way, "highpass", 51, "Float32"), expected, atol=0.1)

    @pytest.mark.parametrize("way", ["name", "pixel function"])
    def test_a_median_matches_scipy(self, prefix, way):
        expected = ndimage.median_filter(write_noise(np.uint8), 15, mode="nearest")
        np.testing.assert_array_equal(translated(way, "median", 15, "Byte"), expected)


def test_qgis_process_finds_the_provider_and_its_median_matches_scipy(tmp_path):
    expected = ndimage.median_filter(write_noise(np.uint8), 3)
    arguments = ["run", "gpufilter:median", "--", "INPUT=in.tif", "OUTPUT=out.tif"]
    with activated_environment("qgis-gpufilter", tmp_path):
        run = Profile(tmp_path / "profile").qgis_process(*arguments)
    assert run.returncode == 0, run.stdout
    # SciPy has no equal of the default rule for edges.
    np.testing.assert_array_equal(result()[1:-1, 1:-1], expected[1:-1, 1:-1])
