"""Times other terrain tools on one thread, file to file, in Mpixel/s of CPU time."""

import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from whole_jobs import on_cores


def cpu_seconds(*command):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    with on_cores(1):
        subprocess.run(command, check=True, capture_output=True)
    return used() - before


def gdaldem_slope(dem, output):
    return cpu_seconds("gdaldem", "slope", dem, output)


def whitebox_smoothing(dem, output):
    tool = ["whitebox_tools", "-r=FeaturePreservingSmoothing", f"--dem={dem}", f"-o={output}"]
    return cpu_seconds(*tool, "--filter=11", "--norm_diff=15", "--num_iter=3", "--max_diff=0.5")


def in_grass(*module):
    """The module reads the map `dem`. Importing it and starting GRASS are not counted."""

    def seconds(dem, output):
        with tempfile.TemporaryDirectory(dir=output.parent) as folder:
            cpu_seconds("grass", "-e", "-c", dem, f"{folder}/project")
            session = ["grass", f"{folder}/project/PERMANENT", "--exec"]
            cpu_seconds(*session, "r.in.gdal", f"input={dem}", "output=dem")
            return cpu_seconds(*session, *module) - cpu_seconds(*session, "g.version")

    return seconds


@dataclass
class Peer:
    name: str
    recorded: float  # Mpixel/s on one 2 GHz thread, for where it isn't installed
    program: str = ""
    seconds: Callable | None = None  # of a DEM's path and an output's
    side: int = 0  # of a raster that takes it a second or two

    def is_installed(self):
        return bool(self.program and shutil.which(self.program))


GDALDEM = Peer("gdaldem", 15, "gdaldem", gdaldem_slope, 4096)
PARAM_SCALE = Peer(
    "r.param.scale",
    0.36,
    "grass",
    in_grass("r.param.scale", "input=dem", "output=out", "size=15", "method=profc"),
    1024,
)
GEOMORPHON = Peer(
    "r.geomorphon",
    0.074,
    "grass",
    in_grass("r.geomorphon", "elevation=dem", "forms=out", "search=20"),
    512,
)
WHITEBOX = Peer("WhiteboxTools", 0.18, "whitebox_tools", whitebox_smoothing, 1024)
RVT = Peer("RVT", 0.45)
