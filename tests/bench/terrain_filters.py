"""Terrain filters on Float32: the kernels beside their peers, and whole files over a copy."""

import math
import os
import subprocess

import numpy as np
import terrain_peers
from files import Files, dataset_name
from kernels import Kernels

GPU_SIDE, CPU_SIDE, FILE_SIDE = 4096, 2048, 16384
CELL_METRES = 10
MOST_OVER_COPY = 1.25

# A filter, its target on an H100 in Gpixel/s, its peer, and one CPU thread's target over that peer.
CASES = [
    ("slope,size=3", 150, terrain_peers.GDALDEM, 3),
    ("curvature,size=15", 20, terrain_peers.PARAM_SCALE, 50),
    ("sky_view,radius=10", 10, terrain_peers.RVT, 20),
    ("sky_view,radius=50", 4, None, None),
    ("geomorphons,radius=20", 10, terrain_peers.GEOMORPHON, 100),
    ("smooth_terrain,size=11", 5, terrain_peers.WHITEBOX, 20),
]
STACK = "slope; aspect; hillshade"
IN_DEGREES = ["slope", "tpi,radius=300m,shape=circle", "gaussian,sigma=90m"]


def place(raster, crs, left, bottom, cell):
    corners = left, bottom, left + raster.width * cell, bottom + raster.height * cell
    edit = ["gdal", "raster", "edit", "--crs", crs, "--bbox", ",".join(map(str, corners))]
    subprocess.run([*edit, raster.path], check=True)


def projected_dem(files, side):
    dem = files.make(f"dem-{side}", "Float32", "terrain", (side, side), "TILED=YES")
    place(dem, "EPSG:32632", 400000, 5000000, CELL_METRES)
    return dem


def on_gpu(options, report):
    kernels = Kernels(options.build)
    report.begin("terrain-gpu", f"Terrain's GPU kernels, {GPU_SIDE} by {GPU_SIDE}, Gpixel/s")
    for text, least, _, _ in CASES:
        report.add(
            text, kernels.gigapixels("gpu", GPU_SIDE, "Float32", "terrain", text), least=least
        )


def on_one_thread(options, report):
    kernels, files = Kernels(options.build), Files(options)
    report.begin(
        "terrain-cpu",
        "Terrain on one CPU thread, Mpixel/s. A recorded peer isn't installed, and ran at 2 GHz",
    )
    for text, _, peer, times in CASES:
        speed = 1e3 * kernels.gigapixels("cpu:1", CPU_SIDE, "Float32", "terrain", text)
        if not peer:
            report.add(text, speed)
            continue
        label, peer_speed = f"{peer.name}, recorded", peer.recorded
        if peer.is_installed():
            # Not scaled, or the peer's start-up would count for too much.
            dem = projected_dem(files, round(peer.side / options.scale))
            files.output.unlink(missing_ok=True)
            label = peer.name
            peer_speed = dem.width * dem.height / peer.seconds(dem.path, files.output) / 1e6
        report.add(text, speed, least=times * peer_speed, **{label: peer_speed})


def equals_the_cpus(files, name, source):
    """Compares a sample of the output. The kernels' parts hold the CPU to the reference."""
    sample = files.options.scratch / "sample.bin"
    window = map(str, [source.width // 2 - 32, source.height // 2 - 32, 64, 64])
    command = ["gdal_translate", "-q", "-of", "ENVI", "-ot", "Float32", "-co", "INTERLEAVE=BSQ"]
    command += ["-srcwin", *window]

    def cells(dataset):
        environment = os.environ | {"GPUFILTER_DEVICE": "cpu"}
        subprocess.run([*command, dataset, sample], env=environment, check=True)
        return np.fromfile(sample, np.float32).reshape(-1, 64 * 64)

    found, expected = cells(files.output), cells(name)
    # A class, a shade or a choice of smoothing that ties within rounding may go either way.
    close = np.abs(found - expected) <= 1e-3 * np.ptp(expected, axis=1, keepdims=True)
    return close.mean() > 0.99


def over_copying(options, report):
    files = Files(options)
    dem = projected_dem(files, FILE_SIDE)
    report.begin("terrain-files", f"Terrain of {dem.width} by {dem.height}, over a copy")

    def case(label, text, copy, *arguments):
        name = dataset_name(dem, [text])
        run = files.translate(name, *arguments)
        is_right = not math.isnan(run.seconds) and equals_the_cpus(files, name, dem)
        ratio = run.seconds / copy.seconds if is_right else math.nan
        report.add(label, ratio, most=MOST_OVER_COPY, seconds=run.seconds, copy=copy.seconds)

    for text, *_ in CASES:
        case(text, text, files.copy(dem, "Byte" if text.startswith("geomorphons") else "Float32"))
    by_band = ["-co", "INTERLEAVE=BAND"]
    case(STACK, STACK, files.translate(dem.path, *["-b", "1"] * 3, *by_band), *by_band)
    place(dem, "EPSG:4326", 6, 44, 1 / 3600)
    for text in IN_DEGREES:
        case(f"{text}, in degrees", text, files.copy(dem, "Float32"))
    os.remove(dem.path)


def every_way(options, report):
    if options.device != "cpu":
        on_gpu(options, report)
    on_one_thread(options, report)
    over_copying(options, report)
