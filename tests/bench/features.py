"""Texture, class, noise and radar filters: on the GPU, beside CPU peers, and file to file."""

import importlib.util
import math
import shutil
import subprocess
import time

import numpy as np
from files import Files, dataset_name, median_of
from kernels import Kernels
from peers import disc
from terrain_peers import cpu_seconds, in_grass

GPU_SIDE, CPU_SIDE, SENTINEL_SIDE = 4096, 1024, 10980
MEASURES = "contrast dissimilarity homogeneity asm entropy mean variance correlation"
TEXTURE = "texture,low=0,high=65536"  # the range of random UInt16

# A filter, the cells' type, and its target on an H100 in Gpixel/s.
GPU_CASES = [
    (f"{TEXTURE},size=7,measure=contrast", "UInt16", 30),
    (f"{TEXTURE},size=7,measure=all", "UInt16", 1.5),
    (f"{TEXTURE},size=31,measure=all", "UInt16", 0.3),
    ("entropy,size=15", "Byte", 4),
    ("entropy,radius=50,shape=circle", "Byte", 1),
    ("despike,size=5", "Float32", 15),
    ("refined_lee", "Float32", 10),
    ("lee_sigma,size=7", "Float32", 10),
    ("guided,size=9,epsilon=1e6", "Float32", 10),
    ("guided,size=9,epsilon=1e6,with=2", "Float32", 10),
    ("correlation,size=9,with=2", "Float32", 10),
    ("lee,size=7,values=amplitude", "Float32", None),
    ("quegan,size=7", "Float32", None),  # of four dates at once
]
FRACTION_WINDOWS = ("size=15", "radius=50,shape=circle")

TIMES_R_TEXTURE = 30
R_TEXTURE_SIDE = 384
R_TEXTURE_RECORDED = 0.07  # Mpixel/s on one 2 GHz thread, for where GRASS isn't installed
# The six of our eight measures that it has.
R_TEXTURE = in_grass(
    "r.texture", "input=dem", "output=out", "size=7", "method=contrast,idm,asm,entr,var,corr"
)
ENTROPY_WINDOWS = {"size=15": np.ones((15, 15), bool), "radius=50,shape=circle": disc(101)}

MOST_OVER_COPY = 1.25


def on_gpu(options, report):
    kernels = Kernels(options.build)
    report.begin("features", f"Features' GPU kernels, random {GPU_SIDE} by {GPU_SIDE}, Gpixel/s")

    def speed(text, kind, data):
        return kernels.gigapixels("gpu", GPU_SIDE, kind, data, text)

    for text, kind, least in GPU_CASES:
        # Counting goes differently where most of a window is alike.
        even = "classes" if kind == "Byte" else "terrain"
        others = {data: speed(text, kind, data) for data in (even, "voids")}
        case = f"{text.replace(TEXTURE, 'texture')}, {kind}"
        report.add(case, speed(text, kind, "random"), least=least, **others)
    for window in FRACTION_WINDOWS:
        mean = speed(f"mean,{window}", "Byte", "classes")
        fraction = speed(f"fraction,{window},classes=[41,42,43]", "Byte", "classes")
        report.add(f"fraction,{window}, Byte classes", fraction, least=mean, mean=mean)


def bytes_of(files, data, side):
    """Not scaled, or start-up would count for too much."""
    return files.make(f"{data}-{side}", "Byte", data, (round(side / files.options.scale),) * 2)


def in_32_levels(files, data, high, side):
    path = files.options.scratch / f"levels-{data}-{side}.tif"
    scale = ["-scale", "0", str(high), "-0.499", "31.501"]
    place = ["-a_srs", "EPSG:32632", "-a_ullr", "0", str(side), str(side), "0"]  # for GRASS
    source = bytes_of(files, data, side)
    subprocess.run(["gdal_translate", "-q", *scale, *place, source.path, path], check=True)
    return path


def beside_r_texture(files, kernels, report):
    report.begin(
        "texture-cpu",
        "Texture 7 at 32 levels, all measures, one thread, file to file, Mpixel/s of CPU time",
    )
    for data, high in (("random", 256), ("belts", 48)):
        label, peer = "r.texture, recorded", R_TEXTURE_RECORDED
        if shutil.which("grass"):
            seconds = R_TEXTURE(in_32_levels(files, data, high, R_TEXTURE_SIDE), files.output)
            label, peer = "r.texture", R_TEXTURE_SIDE**2 / seconds / 1e6
        elif data != "random":
            continue
        side = 2 * CPU_SIDE
        name = f"GPUFILTER:texture,measure=all,high=32:{in_32_levels(files, data, high, side)}"
        seconds = cpu_seconds(
            *("gdal_translate", "--config", "GPUFILTER_DEVICE", "cpu"),
            *("-co", "TILED=YES", "-co", "INTERLEAVE=BAND", name, files.output),
        )
        text = f"texture,measure=all,high={high}"
        kernel = 1e3 * kernels.gigapixels("cpu:1", CPU_SIDE, "Byte", data, text)
        others = {label: peer, "kernels alone": kernel}
        report.add(data, side**2 / seconds / 1e6, least=TIMES_R_TEXTURE * peer, **others)


def beside_scikit_image(files, kernels, report):
    if not importlib.util.find_spec("skimage"):
        print("\nEntropy's peer is scikit-image, which is not installed.")
        return
    from skimage.filters import rank

    report.begin("entropy-cpu", "Entropy of Byte in memory, one thread, Mpixel/s")
    raw = files.options.scratch / "cells.bin"
    for data in ("random", "classes"):
        source = bytes_of(files, data, CPU_SIDE)
        subprocess.run(["gdal_translate", "-q", "-of", "ENVI", source.path, raw], check=True)
        cells = np.fromfile(raw, np.uint8).reshape(source.height, source.width)
        for window, footprint in ENTROPY_WINDOWS.items():
            start = time.process_time()
            rank.entropy(cells, footprint)
            peer = cells.size / (time.process_time() - start) / 1e6
            speed = 1e3 * kernels.gigapixels("cpu:1", CPU_SIDE, "Byte", data, f"entropy,{window}")
            report.add(f"{window}, {data}", speed, least=peer, **{"scikit-image": peer})


def beside_cpu_peers(options, report):
    files, kernels = Files(options), Kernels(options.build)
    beside_r_texture(files, kernels, report)
    beside_scikit_image(files, kernels, report)


def texture_job(options, report):
    """Band-interleaved, since GDAL copies that much faster than a pixel-interleaved file."""
    files = Files(options)
    band = files.make("sentinel", "UInt16", "random", (SENTINEL_SIDE,) * 2, "TILED=YES")
    report.begin("texture-job", f"Texture of {band.width} by {band.height} UInt16, over a copy")
    name = dataset_name(band, [f"{TEXTURE},measure=all"])
    result = options.scratch / "eight.tif"

    def seconds(source):
        return files.translate(source, "-co", "INTERLEAVE=BAND", repeats=1).seconds

    # They take turns, as a machine's speed drifts. The copy is of the result.
    jobs, copies = [], []
    for _ in range(options.repeats):
        result.unlink(missing_ok=True)
        jobs.append(seconds(name))
        if math.isnan(jobs[-1]):
            report.add("all eight measures", math.nan)
            return
        files.output.rename(result)
        copies.append(seconds(result))
    checks = (
        [files.tool, "check", band.path, f"vrt://{result}?bands={number}", f"{TEXTURE},measure={m}"]
        for number, m in enumerate(MEASURES.split(), start=1)
    )
    is_right = all(subprocess.run(check).returncode == 0 for check in checks)
    job, copy = median_of(jobs) if is_right else math.nan, median_of(copies)
    report.add("all eight measures", job / copy, most=MOST_OVER_COPY, seconds=job, copy=copy)
    result.unlink()
    files.output.unlink(missing_ok=True)
