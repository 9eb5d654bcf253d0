"""The command compresses on all cores, where that is safe."""

import os
import subprocess
import sys

import pytest
from command_support import command, create, noise
from gdal_features import (
    needs_command,
)

ARGUMENTS = ["--filter", "max", "--co", "COMPRESS=DEFLATE", "--co", "TILED=YES", "--debug", "on"]

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")


@pytest.fixture(autouse=True)
def several_tiles(monkeypatch):
    monkeypatch.delenv("GDAL_NUM_THREADS", raising=False)
    create("large.tif", noise(height=600, width=600)).Close()


@pytest.mark.parametrize(
    ("more", "threaded"),
    [
        ([], True),
        (["--config", "GDAL_NUM_THREADS=1"], False),
        (["--co", "NUM_THREADS=1"], False),
    ],
)
def test_geotiff_compresses_on_several_threads_unless_told_not_to(more, threaded):
    result = command(*ARGUMENTS, *more, "large.tif", "out.tif", check=True)
    assert ("threads for compression" in result.stderr) == threaded


@needs_command
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    script = """
import os, signal
from osgeo import gdal

def run(output):
    gdal.Run("raster", "gpufilter", input="large.tif", output=output, filter="max",
             creation_option=["COMPRESS=DEFLATE", "TILED=YES"]).Finalize()

gdal.UseExceptions()
run("parent.tif")
if os.fork() == 0:
    signal.alarm(60)
    run("child.tif")
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert os.path.getsize("child.tif") == os.path.getsize("parent.tif")
