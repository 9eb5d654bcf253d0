"""Whole runs of `gdal raster gpufilter`, start-up included, as a user types them."""

import contextlib
import math
import os
import subprocess

from files import Files
from kernels import with_kernel

SIDE = 16384  # of a gigabyte of Float32
TILED = ["--co", "TILED=YES"]
FEW_CORES = 4


@contextlib.contextmanager
def on_cores(count):
    """Programs that start meanwhile see only so many cores."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


def terrain(files, side, *creation):
    name = "-".join(["float", str(side), *creation])
    return files.make(name, "Float32", "terrain", (side, side), "TILED=YES", *creation)


def seconds_of(files, source, text, arguments, **settings):
    """Checks the output against the reference. The time is NaN if it is wrong."""
    command = ["gdal", "raster", "gpufilter", "-q", "--filter", text, *arguments]
    run = files.run([*command, source.path, files.output], **settings)
    checked = subprocess.run([files.tool, "check", source.path, files.output, text])
    return run.seconds if checked.returncode == 0 else math.nan


def as_typed(options, report):
    files = Files(options)
    report.begin("typed", "Median 15 of a gigabyte of Float32, as typed over unfiltered")
    median = "median,size=15"
    device = "cpu" if options.device == "cpu" else "auto"

    deflated = terrain(files, SIDE, "COMPRESS=DEFLATE")
    for label, arguments in [
        ("DEFLATE to DEFLATE", [*TILED, "--co", "COMPRESS=DEFLATE"]),
        ("DEFLATE to COG", ["--of", "COG", "--co", "COMPRESS=DEFLATE"]),
    ]:
        convert = ["gdal", "raster", "convert", "-q", *arguments, deflated.path, files.output]
        copy = files.run(convert, GDAL_NUM_THREADS="ALL_CPUS").seconds
        seconds = seconds_of(files, deflated, median, arguments, GPUFILTER_DEVICE=device)
        report.add(f"{label}, over all CPUs", seconds / copy, most=1.1, seconds=seconds, copy=copy)

    plain = terrain(files, SIDE)
    with on_cores(FEW_CORES):
        copy = files.copy(plain, "Float32").seconds
        seconds = seconds_of(files, plain, median, TILED, GPUFILTER_DEVICE=device)
    label = f"uncompressed to tiled, {FEW_CORES} cores"
    report.add(label, seconds / copy, most=0.5, seconds=seconds, copy=copy)


def kernel(side):
    """Uneven weights, which can't be split into a row and a column."""
    return [[1 + (3 * x + 5 * y + x * y) % 7 for x in range(side)] for y in range(side)]


FILTERS = {
    "mean 3": "mean,size=3",
    "gaussian 51": "gaussian,size=51",
    "median 15": "median,size=15",
    "median 61": "median,size=61",
    "convolve 31": with_kernel("convolve", kernel(31)),
    "bilateral 13": "bilateral,sigma=2,sigma_value=5",
    "frost 7": "frost,size=7",
    "tpi, circle of radius 50": "tpi,radius=50,shape=circle",
}
# The CPU would take too long over these at the full size.
HEAVIEST = {"dev, circle of radius 200": "dev,radius=200,shape=circle"}


def device_of_auto(files, source, text):
    """`auto` chooses at the first read, so the run is ended once it has."""
    command = [
        "gdal",
        "raster",
        "gpufilter",
        "-q",
        "--of",
        "MEM",
        "--filter",
        text,
        source.path,
        "",
    ]
    environment = {**os.environ, "GPUFILTER_DEVICE": "auto", "CPL_DEBUG": "GPUFILTER"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
        choice = next(line for line in run.stderr if line.startswith("GPUFILTER: device "))
        run.kill()
    return "cpu" if choice.split()[2] == "cpu:" else "gpu"


def gpu_beside_cpu(options, report):
    files = Files(options)
    cases = [
        (f"{label}, {source.width}²", text, source)
        for filters, source in [
            (FILTERS, terrain(files, SIDE // 2)),
            (HEAVIEST, terrain(files, SIDE // 4)),
        ]
        for label, text in filters.items()
    ]
    every = len(os.sched_getaffinity(0))
    for cores in sorted({every, min(every, FEW_CORES)}, reverse=True):
        report.begin(
            f"pays-{cores}",
            f"Float32 on {cores} cores, CPU over GPU; auto is its device's time over the best",
        )
        with on_cores(cores):
            for label, text, source in cases:
                seconds = {
                    name: seconds_of(files, source, text, TILED, GPUFILTER_DEVICE=device)
                    for name, device in [("gpu", options.device), ("cpu", "cpu")]
                }
                auto = seconds[device_of_auto(files, source, text)] / min(seconds.values())
                report.add(label, seconds["cpu"] / seconds["gpu"], **seconds, auto=auto)
