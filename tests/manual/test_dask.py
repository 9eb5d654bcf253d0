"""The Dask example, on real clusters of worker processes on the loopback interface."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from gdal_features import needs_command
from manual_support import ROOT, code, hills, read, write
from numpy.testing import assert_array_equal
from osgeo import gdal

rasterio = pytest.importorskip("rasterio")
Client = pytest.importorskip("distributed").Client

# Workers inherit the path, and import the example by it.
sys.path.insert(0, str(ROOT / "metadata/examples"))
import dask_mosaic  # noqa: E402

gdal.UseExceptions()
pytestmark = needs_command  # with which the example finds its devices
PATIENCE_SECONDS = 120


@pytest.fixture(autouse=True)
def one_device(monkeypatch):
    """Bits are the same only on the same device."""
    monkeypatch.setenv("GPUFILTER_DEVICE", "cpu")


@pytest.fixture(scope="module")
def client():
    with dask_mosaic.local_cluster(["cpu", "cpu"]) as cluster, Client(cluster) as client:
        yield client


def assert_same(mosaic, name):
    with rasterio.open(mosaic) as actual, rasterio.open(name) as expected:
        assert actual.read().tobytes() == expected.read().tobytes()
        assert_array_equal(actual.read_masks(), expected.read_masks())
        for item in ["shape", "dtypes", "crs", "transform", "colorinterp", "scales", "offsets"]:
            assert getattr(actual, item) == getattr(expected, item), item


def run_example(*arguments):
    command = [sys.executable, dask_mosaic.__file__, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def devices_of(client):
    """Each worker's device, as GDAL sees it there, by the worker's number."""

    def setting(dask_worker):
        return dask_worker.name, rasterio.env.get_gdal_config("GPUFILTER_DEVICE")

    return dict(client.run(setting).values())


def test_the_pages_command_writes_what_one_process_gives():
    write("in.tif", hills(90, 130))
    _, script, name, folder = shlex.split(code("dask.md", "On one machine", "sh"))
    assert str(ROOT / script) == dask_mosaic.__file__
    result = run_example(name, folder, "--tile", "50")
    assert result.returncode == 0, result.stderr
    assert len(list(Path(folder).glob("tile_*.tif"))) == 6
    assert_same(result.stdout.strip(), name)


@pytest.mark.parametrize("kind", ["nodata", "mask", "alpha", "palette"])
def test_a_mosaic_keeps_what_gives_its_cells_meaning(client, kind):
    cells = np.random.default_rng(4).integers(0, 9, (70, 90), np.uint8)
    write("in.tif", cells, nodata=0 if kind == "nodata" else None)
    if kind == "alpha":
        write("grey.tif", cells, nodata=0)
        gdal.Translate("in.tif", "grey.tif", options="-b 1 -b mask -co ALPHA=YES -a_nodata none")
    with rasterio.open("in.tif", "r+") as source:
        if kind == "nodata":
            source.scales, source.offsets = [0.5], [10]
        elif kind == "mask":
            source.write_mask(cells != 0)
        elif kind == "palette":
            source.write_colormap(1, {3: (28, 99, 48, 255)})
    name = f"GPUFILTER:mode,size=5:{Path.cwd()}/in.tif"
    mosaic = dask_mosaic.write_mosaic(client, name, Path("out"), 32)
    assert_same(mosaic, name)
    if kind == "palette":
        with rasterio.open(mosaic) as dataset:
            assert dataset.colormap(1)[3] == (28, 99, 48, 255)
    else:
        assert_array_equal(np.isnan(read(mosaic)), cells == 0)


def test_a_failing_tile_is_an_error_that_names_the_file_and_leaves_no_mosaic(client):
    write("cut.tif", hills(200, 90))
    os.truncate("cut.tif", os.path.getsize("cut.tif") // 2)
    name = f"GPUFILTER:mean:{Path.cwd()}/cut.tif"
    result = run_example(name, "out", "--tile", "64", "--scheduler", client.scheduler.address)
    assert result.returncode == 1
    assert "cut.tif" in result.stderr.splitlines()[-1]
    assert not Path("out/mosaic.vrt").exists()


def test_an_existing_folder_and_a_rotated_raster_are_refused(client):
    write("in.tif", hills(9, 9))
    with pytest.raises(FileExistsError):
        dask_mosaic.write_mosaic(client, "GPUFILTER:mean:in.tif", Path.cwd(), 8)
    for transform in [(30, 5, 0, 5, -30, 0), (-30, 0, 0, 0, -30, 0)]:
        write("in.tif", hills(9, 9), transform=rasterio.Affine(*transform))
        with pytest.raises(ValueError, match="north-up"):
            dask_mosaic.write_mosaic(client, "GPUFILTER:mean:in.tif", Path("out"), 8)
    write("in.tif", hills(9, 9), nodata=-9999)
    with pytest.raises(ValueError, match="64-bit nodata"):
        dask_mosaic.write_mosaic(client, "GPUFILTER:mean,type=Int64:in.tif", Path("out"), 8)
    assert os.listdir() == ["in.tif"]


def test_bands_with_masks_of_their_own_are_refused_together_and_work_alone(client):
    cells = hills(20, 30)
    cells[cells > np.median(cells)] = -9999
    write("one.tif", cells, nodata=-9999)
    gdal.Translate("in.tif", "one.tif", bandList=[1, 1])
    name = f"GPUFILTER:median,type=UInt16:{Path.cwd()}/in.tif"
    with pytest.raises(ValueError, match=r"bands=\[1\]"):
        dask_mosaic.write_mosaic(client, name, Path("out"), 16)
    name = name.replace(":median,", ":median,bands=[1],")
    assert_array_equal(read(dask_mosaic.write_mosaic(client, name, Path("out"), 16)), read(name))


def test_a_worker_killed_during_a_tile_loses_nothing(client):
    dem = hills(150, 200)
    dem[60:70, 45:55] = -9999
    write("in.tif", dem, nodata=-9999)
    name = f"GPUFILTER:gaussian,sigma=3:GPUFILTER:median,size=7:{Path.cwd()}/in.tif"
    witness = Path("killed").resolve()

    def die_once_before_naming_a_tile(event, arguments):
        if event == "os.rename" and str(arguments[1]).endswith("tile_50_100.tif"):
            if witness.exists():
                return
            witness.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    client.run(lambda: sys.addaudithook(die_once_before_naming_a_tile))
    mosaic = dask_mosaic.write_mosaic(client, name, Path("out"), 50)
    assert witness.exists()
    assert_same(mosaic, name)
    assert len(os.listdir("out")) == 3 * 4 + 1
    client.wait_for_workers(2, timeout=PATIENCE_SECONDS)


def test_each_listed_gpu_has_a_worker_that_keeps_it_when_restarted(monkeypatch):
    listing = "cuda:0   A GPU, 900 MB\ncuda:1   Another, 900 MB\ncpu      2 cores\n"
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "check_output", lambda *_, **__: listing)
        devices = dask_mosaic.find_devices()
    with dask_mosaic.local_cluster(devices) as cluster, Client(cluster) as client:
        assert devices_of(client) == {0: "cuda:0", 1: "cuda:1"}

        victim = cluster.workers[1].worker_address
        os.kill(client.run(os.getpid)[victim], signal.SIGKILL)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while victim in (workers := client.nthreads()) or len(workers) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert devices_of(client) == {0: "cuda:0", 1: "cuda:1"}
