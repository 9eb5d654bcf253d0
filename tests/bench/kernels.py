"""The kernels alone: on the GPU, and the longest piece that it is given."""

import subprocess

# A filter, and its target for UInt16 on an H200 in Gpixel/s.
GPU_TARGETS = {
    "median,size=3": 250,
    "median,size=5": 100,
    "median,size=7": None,
    "median,size=9": 20,
    "median,size=11": None,
    "median,size=13": None,
    "median,size=15": 8,
    "median,size=17": None,
    "median,size=23": None,
    "median,size=31": 1.5,
    "median,size=33": None,
    "median,size=39": None,
    "median,size=41": None,
    "median,size=61": 0.5,
    "median,size=101": 0.5,
    "median,size=201": 0.5,
    "median,size=301": 0.5,
    "median,radius=50,shape=circle": 0.5,
    "gaussian,size=51": 75,
    "gaussian,radius=50,shape=circle": None,
    "mean,size=31": 60,
    "max,size=31": 60,
    "mean,size=1001": None,
    "mean,radius=50,shape=circle": None,
    "stddev,size=31": 25,
    "lee,size=7": 25,
    "mode,size=15": None,
    "sobel": None,
}
BYTE_MODE_TARGET = 2
VOIDS_TARGET = 0.3
LEAST_SHARES = {"Byte": 1, "Float32": 0.5, "collar": 0.5}

# Each kernel at its largest window.
LARGEST = [
    "mean,size=4097",
    "stddev,size=4097",
    "stddev,radius=2048,shape=circle",
    "gaussian,size=4097",
    "gaussian,radius=2048,shape=circle",
    "bilateral,size=301,sigma_value=5000",
    "frost,size=301",
    "frost,size=89",
    "median,size=39",
    "median,size=301",
    "mode,size=301",
    "curvature,size=1001",
    "curvature,radius=150,shape=circle",
    "vrm,size=4097",
    "sky_view,radius=500,directions=64",
    "geomorphons,radius=500",
    "smooth_terrain,size=301",
    "fill_voids,radius=500",
    "texture,size=101,levels=256,measure=all",
    "entropy,size=301",
    "mad,size=301",
    "lee_sigma,size=301",
    "guided,size=1025,epsilon=1e6,with=2",  # twice this needs more than the default memory
    "formula,size=301,expr=mean(abs(v-c))",
    "formula,size=101,expr=median(abs(v-c))",
]
SLOWEST = ("mode", "circle", "sky_view", "smooth_terrain", "texture", "entropy", "mad", "lee_sigma")


def is_wanted(options, text):
    return options.only in (None, text.split(",")[0])


def with_kernel(name, rows):
    """A filter's text, without the spaces that would split a line for kernel_bench."""
    return f"{name},kernel={rows}".replace(" ", "")


class Kernels:
    """Talks to the kernel_bench program, which checks each result before it answers."""

    def __init__(self, build):
        self.process = subprocess.Popen(
            [build / "tests/bench/kernel_bench"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def seconds(self, timer, side, kind, data, text):
        print(timer, side, kind, data, text, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline() or "nan")

    def gigapixels(self, timer, side, kind, data, text):
        return side**2 / self.seconds(timer, side, kind, data, text) / 1e9


def on_gpu(options, report):
    kernels = Kernels(options.build)
    report.begin("gpu", "GPU kernels, random UInt16 of 8192 by 8192, Gpixel/s")
    for text, target in GPU_TARGETS.items():
        # Sorting for the mode takes more scratch than one launch can index at the full size.
        side = 4096 if text.startswith("mode") else 8192
        others = {
            name: kernels.gigapixels("gpu", side, kind, data, text)
            for name, kind, data in [
                ("terrain", "UInt16", "terrain"),
                ("collar", "UInt16", "collar"),
                ("voids", "UInt16", "voids"),
                ("Byte", "Byte", "random"),
                ("Float32", "Float32", "random"),
            ]
        }
        speed = kernels.gigapixels("gpu", side, "UInt16", "random", text)
        report.add(text, speed, least=target, **others)
    by_case = {row["case"]: row for row in report.rows if row["section"] == "gpu"}
    report.add("mode 15 on Byte", by_case["mode,size=15"]["Byte"], least=BYTE_MODE_TARGET)
    for text in ("mode,size=15", "mode,size=101"):
        speed = kernels.gigapixels("gpu", 2048, "UInt16", "belts", text)
        report.add(f"{text}, 40 classes", speed)
    medians = [f"median,size={size}" for size in (3, 5, 7, 9, 15, 31, 33, 61, 101)]
    slowest = min(by_case[text]["voids"] for text in medians)
    report.add("slowest median to 101 with voids", slowest, least=VOIDS_TARGET)
    for size in (3, 5, 7, 9, 11):
        row = by_case[f"median,size={size}"]
        report.add(f"median {size}, times slower with voids", row["value"] / row["voids"], most=3)
    speed = kernels.gigapixels("gpu", 8192, "UInt16", "stripes", "median,size=61")
    report.add("median 61 of stripes", speed)
    for column, least in LEAST_SHARES.items():
        share, text = min((by_case[t][column] / by_case[t]["value"], t) for t in GPU_TARGETS)
        report.add(f"least {column} over UInt16: {text}", share, least=least)


def longest_pieces(options, report):
    kernels = Kernels(options.build)
    report.begin("pieces", "Longest GPU piece at the largest windows, ms")
    for text in LARGEST:
        if not is_wanted(options, text):
            continue
        is_slow = any(word in text for word in SLOWEST)
        side = 4608 if "4097" in text else 1024 if is_slow else 2048
        if text.startswith("formula"):
            side = 512  # which is several pieces at their cost
        # Only a void sends fill_voids along its rays, and a wide one to their ends.
        data = "collar" if text.startswith("fill_voids") else "random"
        levels = ",low=0,high=65536" if text.startswith("texture") else ""
        times = {
            kind: 1e3 * kernels.seconds("gpu-piece", side, kind, data, text + more)
            for kind, more in (("Byte", ""), ("Float64", levels))
        }
        report.add(text, max(times.values()), most=100, **times)
