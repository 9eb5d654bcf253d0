"""Every filter's GPU kernels on Float32: their speed beside the peers, and the doubles they use."""

import csv
import math
import shutil
import subprocess
from collections import Counter

import peers
from kernels import Kernels, is_wanted, with_kernel

SIDE = 4096

# A filter, its side, and its target: in Gpixel/s on an H100, or as a multiple of NPP's speed.
HEAVY = [
    ("convolve", 3, None, 0.9),
    ("convolve", 5, None, 1),
    ("convolve", 15, None, 4),
    ("convolve", 31, None, 4),
    ("convolve", 101, None, 8),
    ("bilateral", 13, None, 2),
    ("bilateral", 31, None, 3),
    ("frost", 7, 30, None),
    ("laplacian", 3, 200, None),
    ("mean", 3, 200, None),
    ("round tpi", 101, 10, None),
    ("round dev", 401, 1.5, None),
    ("round max", 61, 20, None),
]
ROUND_MEDIAN_TARGETS = {30: 3.5, 50: 2.2, 96: 1.2}
# These take a radius and no size.
BY_RADIUS = ("sky_view", "openness", "geomorphons", "fill_voids")
FIXED_WINDOW = ("sobel", "laplacian", "refined_lee")
# What a filter requires, or what takes it the longest way through its formula on random data.
OPTIONS = {
    "percentile": ",q=90",
    "bilateral": ",sigma_value=5000",
    "texture": ",low=0,high=65536",
    "fraction": ",classes=[41,42,43]",
    "correlation": ",with=2",
    "guided": ",epsilon=1e6",
    "formula": ",expr=mean(abs(v-c))",
    **dict.fromkeys(["lee", "kuan", "gamma_map", "lee_sigma"], ",looks=4.4"),
}

DOUBLES_METRIC = "sm__sass_thread_inst_executed_op_fp64_pred_on.sum"
MOST_DOUBLES = 60
# Of each kind of kernel. Counting is slow, so only these take more types and shapes.
LONGEST_FORMULAS = ("percentile", "tpi", "dev", "gamma_map", "unsharp", "frost", "curvature")
# One filter of each kernel, which is also counted at its largest window.
AT_LARGEST = (
    *("mean", "stddev", "gaussian", "convolve", "frost"),
    *("slope", "curvature", "vrm", "sky_view", "geomorphons", "smooth_terrain"),
)
# Their 3 by 3 window is the usual one, and has a kernel of its own.
AT_SMALLEST = ("slope", "aspect", "hillshade", "curvature", "vrm")
# Options and windows that bring other kernels: a filter, its side, the options, and the data.
VARIANTS = [
    ("texture", 7, ",measure=all", "specks"),
    ("texture", 101, ",measure=all", "specks"),
    ("mad", 5, "", "specks"),
    ("mad", 301, "", "specks"),
    ("despike", 5, "", "specks"),
    ("guided", 9, ",with=2", "specks"),
    ("guided", 63, ",with=2", "specks"),
    ("lee_sigma", 7, ",bright=60000", "specks"),
    # Random values would overflow as decibels.
    *((name, 7, ",values=db", "belts") for name in ("gamma_map", "refined_lee", "quegan")),
]


def catalogue(options):
    """Each wanted filter's name and largest side."""
    program = options.build / "tests/bench/kernel_bench"
    lines = subprocess.check_output([program, "list"], text=True).splitlines()
    return {name: int(side) for name, side in map(str.split, lines) if is_wanted(options, name)}


def text_of(name, size):
    if name.startswith("round "):
        return text_of(name.removeprefix("round "), size) + ",shape=circle"
    if name == "convolve":
        return with_kernel(name, peers.dense_weights(size).tolist())
    if name in FIXED_WINDOW:
        return name
    if name in BY_RADIUS:
        return f"{name},radius={size // 2}"
    return f"{name},size={size}{OPTIONS.get(name, '')}"


def beside_peers(options, report):
    kernels = Kernels(options.build)
    report.begin("filters", f"Every filter at side 7, Float32 of {SIDE} by {SIDE}, Gpixel/s")
    for name, largest in catalogue(options).items():
        size = min(largest, 7)
        found = peers.speeds(name, size, SIDE)
        speed = kernels.gigapixels("gpu", SIDE, "Float32", "random", text_of(name, size))
        report.add(name, speed, least=max(found.values(), default=None), **found)


def heavy_windows(options, report):
    kernels = Kernels(options.build)
    report.begin("heavy", f"Dense and round windows, Float32 of {SIDE} by {SIDE}, Gpixel/s")
    slowing = []
    for name, size, least, times_npp in HEAVY:
        found = peers.speeds(name, size, SIDE, libraries=("NPP", "FFT"))
        if times_npp and found:
            least = times_npp * found["NPP"]
        if (name, size) == ("convolve", 31) and found:
            least = max(least, found["FFT"])
        speed, collar, voids = (
            kernels.gigapixels("gpu", SIDE, "Float32", data, text_of(name, size))
            for data in ("random", "collar", "voids")
        )
        report.add(f"{name} {size}", speed, least=least, collar=collar, voids=voids, **found)
        slowing.append(speed / collar)
    report.add("most times slower with a collar", max(slowing), most=2)
    for radius, least in ROUND_MEDIAN_TARGETS.items():
        text = text_of("round median", 2 * radius + 1)
        speed = kernels.gigapixels("gpu", SIDE, "UInt16", "terrain", text)
        report.add(f"round median {2 * radius + 1}, UInt16 terrain", speed, least=least)


def count_doubles(options, cases):
    """For each pixel of each (side, type, data, filter), by NVIDIA's profiler."""
    log = options.scratch / "ncu.csv"
    profiler = ["ncu", "--csv", "--print-units=base", f"--log-file={log}"]
    profiler += ["--clock-control=none", "--cache-control=none", f"--metrics={DOUBLES_METRIC}"]
    lines = "".join(f"gpu-once {' '.join(map(str, case))}\n" for case in cases)
    program = options.build / "tests/bench/kernel_bench"
    ran = subprocess.run([*profiler, program], input=lines, text=True, stdout=subprocess.DEVNULL)
    by_stream = Counter()
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"'):
        by_stream[row["Stream"]] += float(row["Metric Value"].replace(",", ""))
    if ran.returncode != 0 or len(by_stream) != len(cases):
        return [math.nan] * len(cases)
    return [count / case[0] ** 2 for count, case in zip(by_stream.values(), cases, strict=True)]


def doubles(options, report):
    if not shutil.which("ncu"):
        print("\nCounting doubles needs ncu, which is not installed.")
        return
    report.begin("doubles", "Double-precision instructions for each pixel, at the worst window")
    cases = {}
    for name, largest in catalogue(options).items():
        windows = [("Float32", name, min(largest, 63))]
        if name in LONGEST_FORMULAS:
            windows += [
                ("UInt16", name, 7),
                ("Float32", f"round {name}", min(largest // 3 | 1, 201)),
            ]
        if name in AT_LARGEST:
            windows.append(("Float32", name, largest))
        if name in AT_SMALLEST:
            windows.append(("Float32", name, 3))
        for kind, shaped, size in windows:
            side = 2048 if size > 301 else 256
            cases[name, f"{shaped} {size}, {kind}"] = side, kind, "specks", text_of(shaped, size)
    for name, size, more, data in VARIANTS:
        if not is_wanted(options, name):
            continue
        # Each has a line of its own in the report.
        case = f"{name} {size}{more}, Float32"
        cases[case, case] = 256, "Float32", data, text_of(name, size) + more
    by_filter = {}
    for (name, case), count in zip(cases, count_doubles(options, [*cases.values()]), strict=True):
        by_filter.setdefault(name, []).append((count, case))
    for counts in by_filter.values():
        count, case = max(counts)
        report.add(case, count, most=MOST_DOUBLES)
