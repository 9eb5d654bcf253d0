"""Formulas: beside the filters that they equal, beside a compiled kernel, and beside SciPy."""

import importlib.util
import math
import time
import uuid

import numpy as np
import peers
import whole_jobs
from files import Files
from kernels import Kernels
from numpy.lib.stride_tricks import sliding_window_view

GPU_SIDE, CPU_SIDE, SCIPY_SIDE = 4096, 1024, 256
MEAN_DISTANCE = "formula,size=7,expr=mean(abs(v-c))"
LEAST_ON_GPU, LEAST_ON_CPU = 5, 20  # its targets, in Gpixel/s and on one thread in Mpixel/s
MOST_OVER_TPI = 1.5
MOST_SECONDS_OVER_MEAN = 1

# Options, a formula, and the cells' type and data.
CASES = [
    ("size=7", "mean(abs(v-c))", "Float32", "voids"),
    ("size=7", "mean(abs(v-c))", "UInt16", "random"),
    ("size=7,type=Float64", "mean(abs(v-c))", "Float32", "random"),
    ("size=31", "mean(abs(v-c))", "Float32", "random"),
    ("size=15", "mean(abs(v-median(v)))", "Float32", "random"),
    ("size=7", "median(abs(v-c))", "Float32", "random"),
    ("size=7", "100*mean(v<c)", "Float32", "random"),
    ("size=7", "sum(v*exp(-abs(v-c)/5000))/sum(exp(-abs(v-c)/5000))", "Float32", "random"),
    ("size=3", "max((c-v)/(d>0?d*dx:nan))", "Float32", "random"),
    ("size=15", "mean(v==42)", "Byte", "classes"),
    ("size=7", "10*log10(mean(10^(v/10)))", "Float32", "belts"),
    ("size=7", "stddev((B2-B1)/(B2+B1))", "UInt16", "random"),
    ("size=1", "(B2-B1)/(B2+B1)", "UInt16", "random"),
]
TPI_WINDOWS = ("size=3", "size=31", "size=1001", "radius=50,shape=circle")

ACROSS = "at(1,-1)+2*at(1,0)+at(1,1)-at(-1,-1)-2*at(-1,0)-at(-1,1)"
DOWN = "at(-1,1)+2*at(0,1)+at(1,1)-at(-1,-1)-2*at(0,-1)-at(1,-1)"
SAMPLE_VARIANCE = "(variance(v)*count(v)/(count(v)-1))"
LIKENESS = "exp(-d^2/8-(v-c)^2/5e7)"
FADING = f"exp(-0.1*{SAMPLE_VARIANCE}/mean(v)^2*d)"
MAD = "median(abs(v-median(v)))"
# A filter, its window, and the formula that it is in whole windows of valid cells.
EQUALS = [
    ("range", "size=7", "max(v)-min(v)"),
    ("dev", "size=7", "(stddev(v)>0?(c-mean(v))/stddev(v):0)"),
    ("tri", "size=7", "sqrt(sum((v-c)^2))"),
    ("fraction,classes=[41,42,43]", "size=7", "mean(v==41||v==42||v==43)"),
    ("mad", "size=7", MAD),
    ("despike,k=3", "size=7", f"(abs(c-median(v))>3*1.4826*{MAD}?median(v):c)"),
    ("laplacian", "edge=nearest", "at(-1,0)+at(1,0)+at(0,-1)+at(0,1)-4*c"),
    ("sobel", "edge=nearest", f"sqrt(({ACROSS})^2+({DOWN})^2)"),
    ("lee,looks=4", "size=7", f"mean(v)+max(0,1-mean(v)^2/4/{SAMPLE_VARIANCE})*(c-mean(v))"),
    ("frost", "size=7", f"sum(v*{FADING})/sum({FADING})"),
    ("bilateral,sigma=2,sigma_value=5000", "size=7", f"sum(v*{LIKENESS})/sum({LIKENESS})"),
]

# What a compiler would make of MEAN_DISTANCE. The raster's side is a multiple of the block's.
COMPILED = """
extern "C" __global__ void NAME(const float* cells, float* results, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float centre = cells[y * side + x];
  float sum = 0, count = 0;
  for (int down = -3; down <= 3; ++down) {
    for (int right = -3; right <= 3; ++right) {
      const int row = y + down, column = x + right;
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      const float distance = fabsf(cells[row * side + column] - centre);
      if (!isnan(distance)) sum += distance, count += 1;
    }
  }
  results[y * side + x] = sum / count;
}
"""


def speeds(device, kernels, report):
    """On the GPU or on one thread."""
    timer, side, unit, scale, least, where = {
        "gpu": ("gpu", GPU_SIDE, "Gpixel/s", 1, LEAST_ON_GPU, "the GPU"),
        "cpu": ("cpu:1", CPU_SIDE, "Mpixel/s", 1e3, LEAST_ON_CPU, "one thread"),
    }[device]

    def speed(text, kind="Float32", data="random"):
        return scale * kernels.gigapixels(timer, side, kind, data, text)

    def beside(text, window, formula, **target):
        cells = ("Byte", "classes") if text.startswith("fraction") else ()
        ours = speed(f"formula,{window},expr={formula}", *cells)
        tuned = speed(f"{text},{window}", *cells)
        report.add(f"{text},{window}", tuned / ours, **target, formula=ours, filter=tuned)

    report.begin(f"formulas-{device}", f"Formulas on {where}, {side} by {side}, {unit}")
    report.add("mean(abs(v-c)), size=7, Float32 random", speed(MEAN_DISTANCE), least=least)
    for window, formula, kind, data in CASES:
        text = f"formula,{window},expr={formula}"
        report.add(f"{formula}, {window}, {kind} {data}", speed(text, kind, data))
    report.begin(f"formulas-equal-{device}", f"Filters on {where}: times as fast as their formulas")
    for window in TPI_WINDOWS:
        beside("tpi", window, "c-mean(v)", most=MOST_OVER_TPI)
    for case in EQUALS:
        beside(*case)


def mean_distance(windows):
    """Of 7 by 7 cells along the last axis."""
    return np.abs(windows - windows[..., 24:25]).mean(axis=-1)


def beside_scipy(kernels, report):
    report.begin("formulas-scipy", "mean(abs(v-c)) of 7 by 7 Float32, one thread, Mpixel/s")
    peer = {}
    if importlib.util.find_spec("scipy"):
        from scipy.ndimage import generic_filter

        cells = peers.random_raster(SCIPY_SIDE, "float32")
        start = time.process_time()
        generic_filter(cells, mean_distance, 7)
        peer["generic_filter"] = cells.size / (time.process_time() - start) / 1e6
    speed = 1e3 * kernels.gigapixels("cpu:1", CPU_SIDE, "Float32", "random", MEAN_DISTANCE)
    report.add("formula", speed, least=LEAST_ON_CPU, **peer)


def beside_compiling(kernels, report):
    if not peers.available():
        print("\nCompiling a formula's kernel needs CuPy, which is not installed.")
        return
    import cupy

    report.begin("formulas-compiled", "mean(abs(v-c)) of 7 by 7 Float32 by NVRTC, Gpixel/s")
    cells = peers.random_raster(GPU_SIDE, "float32")
    image, results = cupy.asarray(cells), cupy.empty(cells.shape, "float32")
    others = {}
    # The first may also load the compiler. No cache holds a kernel of a new name.
    for label in ("seconds to compile", "a second time"):
        name = f"formula_{uuid.uuid4().hex}"
        start = time.perf_counter()
        kernel = cupy.RawKernel(COMPILED.replace("NAME", name), name)
        kernel.compile()
        others[label] = time.perf_counter() - start

    def work():
        kernel((GPU_SIDE // 32, GPU_SIDE // 8), (32, 8), (image, results, np.int32(GPU_SIDE)))

    work()
    speed = peers.speed(cells.size, work, peers.gpu_clock)
    expected = mean_distance(sliding_window_view(cells[:70, :70], (7, 7)).reshape(64, 64, -1))
    is_right = np.allclose(results.get()[3:67, 3:67], expected, rtol=1e-5)
    others["interpreted"] = kernels.gigapixels("gpu", GPU_SIDE, "Float32", "random", MEAN_DISTANCE)
    report.add("compiled", speed if is_right else math.nan, **others)


def file_to_file(options, report):
    files = Files(options)
    report.begin("formulas-files", "mean(abs(v-c)) of 7 by 7 Float32, by gdal_translate, seconds")
    small = files.make("small-float", "Float32", "random", (64, 64))
    mean, formula = (
        files.filtered(small, [text], repeats=3).seconds for text in ("mean,size=7", MEAN_DISTANCE)
    )
    most = mean + MOST_SECONDS_OVER_MEAN
    report.add("a first result, start-up included", formula, most=most, mean=mean)
    large = whole_jobs.terrain(files, whole_jobs.SIDE)
    copy = files.copy(large, "Float32").seconds
    seconds = files.filtered(large, [MEAN_DISTANCE]).seconds
    report.add(f"{large.width} by {large.height}", seconds, copy=copy)


def every_way(options, report):
    """With a GPU, the CPU runs only the case beside SciPy. `--device cpu` runs the others."""
    kernels = Kernels(options.build)
    speeds("cpu" if options.device == "cpu" else "gpu", kernels, report)
    beside_scipy(kernels, report)
    file_to_file(options, report)
    if options.device != "cpu":
        beside_compiling(kernels, report)
