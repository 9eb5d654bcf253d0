"""The CPU's kernels alone, beside OpenCV's where that is installed."""

import importlib.util
import os

import numpy as np
from kernels import Kernels, with_kernel
from peers import random_raster, speed

SIDE = 2048
MOST_SLOWING_BY_VOIDS = 4
MOST_SLOWING_BY_COLLAR = 2

COMMON = [
    "median,size=3",
    "median,size=5",
    "median,size=9",
    "median,size=15",
    "median,size=31",
    "gaussian,size=51",
    "gaussian,radius=50,shape=circle",
    "mean,size=31",
    "max,size=31",
    "stddev,size=31",
    "lee,size=7",
]
DENSE_SIZES = (3, 5, 7, 9, 11)
# OpenCV's window is the circle whose diameter it is given.
ROUND_BILATERAL = "bilateral,radius=6,shape=circle,sigma_value=5000"


def weights(size):
    """With no zeros, and not separable."""
    return np.random.default_rng(size).integers(1, 999, (size, size)) / 1000


def weighted(name, size):
    return with_kernel(name, weights(size).tolist())


def opencv(text):
    """Its speed on one thread in Gpixel/s, as a column of the report. Empty if it has none."""
    if not importlib.util.find_spec("cv2"):
        return {}
    import cv2

    cv2.setNumThreads(1)
    image, floats = random_raster(SIDE), random_raster(SIDE, "float32")
    # Like ours, its results go to memory that is already mapped.
    out, float_out = np.empty_like(image), np.empty_like(floats)
    bell = cv2.getGaussianKernel(51, 51 / 6, cv2.CV_32F)

    def filter_2d(size):
        kernel = weights(size).astype("float32")
        return lambda: cv2.filter2D(floats, -1, kernel, float_out)

    work = {
        "median,size=3": lambda: cv2.medianBlur(image, 3, out),
        "median,size=5": lambda: cv2.medianBlur(image, 5, out),
        "gaussian,size=51": lambda: cv2.sepFilter2D(image, cv2.CV_32F, bell, bell, float_out),
        ROUND_BILATERAL: lambda: cv2.bilateralFilter(floats, 13, 5000, 13 / 6, float_out),
        **{weighted("convolve", size): filter_2d(size) for size in DENSE_SIZES},
    }.get(text)
    return {"OpenCV": speed(SIDE**2, work)} if work else {}


def common_filters(kernels, report):
    report.begin("cpu", "CPU kernels, one thread, random UInt16, Gpixel/s")
    cores = len(os.sched_getaffinity(0))
    for text in COMMON:
        one = kernels.gigapixels("cpu:1", SIDE, "UInt16", "random", text)
        peer = opencv(text)
        side = 8192 if cores > 4 else 4096
        every = kernels.gigapixels(f"cpu:{cores}", side, "UInt16", "random", text)
        # The small raster stays in the cache, which flatters the quick kernels.
        alone = kernels.gigapixels("cpu:1", side, "UInt16", "random", text) if one > 0.2 else one
        others = {
            f"speed-up on {cores} cores": every / alone,
            "Float32": kernels.gigapixels("cpu:1", SIDE, "Float32", "random", text),
        }
        for data in ("collar", "specks", "voids"):
            others[data] = kernels.gigapixels("cpu:1", SIDE, "UInt16", data, text)
        report.add(text, one, least=peer.get("OpenCV"), **others, **peer)


def dense_windows(kernels, report):
    report.begin("cpu-dense", "CPU dense windows, one thread, random Float32, Gpixel/s")
    cases = {f"convolve {size}": weighted("convolve", size) for size in DENSE_SIZES} | {
        "weighted mean 5": weighted("mean", 5),
        "laplacian": "laplacian",
        "frost 7": "frost,size=7",
        "bilateral, circle of 13": ROUND_BILATERAL,
        "bilateral 13": "bilateral,size=13,sigma_value=5000",
    }
    slowings = []
    for case, text in cases.items():
        peer = opencv(text)
        # The slow cases don't wait on memory, so a smaller raster serves.
        side = SIDE // 2 if case.startswith(("frost", "bilateral")) else SIDE
        whole, collar, voids = (
            kernels.gigapixels("cpu:1", side, "Float32", data, text)
            for data in ("random", "collar", "voids")
        )
        report.add(case, whole, least=peer.get("OpenCV"), collar=collar, voids=voids, **peer)
        slowings.append((whole / collar, case))
    slowing, case = max(slowings)
    report.add(f"most slowed by a collar: {case}", slowing, most=MOST_SLOWING_BY_COLLAR)


def medians_among_voids(kernels, report):
    report.begin("cpu-voids", "CPU medians, one thread, times slower with 5% of scattered nodata")
    for size in (3, 5, 7, 9, 11):
        side = SIDE if size <= 7 else SIDE // 2
        for kind in ("Byte", "UInt16", "Float32"):
            whole, voids = (
                kernels.gigapixels("cpu:1", side, kind, data, f"median,size={size}")
                for data in ("random", "voids")
            )
            case = f"median {size}, {kind}"
            report.add(case, whole / voids, most=MOST_SLOWING_BY_VOIDS, whole=whole, voids=voids)


def on_cpu(options, report):
    kernels = Kernels(options.build)
    for part in (common_filters, dense_windows, medians_among_voids):
        part(kernels, report)
