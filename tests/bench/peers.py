"""Times other libraries' GPU kernels on random data, in Gpixel/s."""

import ctypes
import functools
import importlib.util
import statistics
import time

import numpy as np

NPP_BORDER_REPLICATE = 2


def speed(pixels, work, clock=None):
    """`clock(work)` runs it and gives the seconds."""

    def wall_clock(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    clock = clock or wall_clock
    repeats = 5 if clock(work) < 0.02 else 1
    return pixels / statistics.median(clock(work) for _ in range(repeats)) / 1e9


def gpu_clock(work):
    """As our kernels are timed: between events, launched while the GPU is still busy."""
    import cupy

    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    cupy.empty(1 << 30, "uint8").fill(0)
    start.record()
    work()
    end.record()
    end.synchronize()
    return cupy.cuda.get_elapsed_time(start, end) / 1e3


@functools.cache
def random_raster(side, kind="uint16"):
    return np.random.default_rng(1).integers(1, 65535, (side, side), np.uint16).astype(kind)


def dense_weights(size):
    """Of either sign, with no zeros, and not separable."""
    rng = np.random.default_rng(size)
    return rng.integers(1, 999, (size, size)) * rng.choice([-1, 1, 1], (size, size)) / 1000


def disc(size):
    reach = np.arange(size) - size // 2
    return reach[:, None] ** 2 + reach**2 <= (size // 2) ** 2


def available():
    return importlib.util.find_spec("cupy") is not None


def cupy_recipes(image, size):
    """How a CuPy user computes each filter. Those built on moments ignore cancellation."""
    import cupy
    from cupyx.scipy import ndimage

    def mean(values=image):
        return ndimage.uniform_filter(values, size, output="float32")

    def blur():
        return ndimage.gaussian_filter(image, size / 6, output="float32", radius=size // 2)

    def of_moments(formula):
        fused = cupy.fuse(kernel_name="of_moments")(
            lambda c, m, squares: formula(c, m, squares - m * m)
        )
        return lambda: fused(image, mean(), mean(image * image))

    def lee(share):
        return of_moments(lambda c, m, v: m + share * cupy.maximum(1 - m * m / v, 0) * (c - m))

    def gamma_map(c, m, v):
        half = (1 - v / (2 * m * m)) * m
        between = half + cupy.sqrt(half * half + (v / (m * m) - 1) * m * c / 2)
        return cupy.where(v <= m * m, m, cupy.where(v >= 2 * m * m, c, between))

    def plain(function, *more):
        return lambda: function(image, *more, size)

    weights = cupy.asarray(dense_weights(size), "float32")
    return {
        "median": plain(ndimage.median_filter),
        "percentile": plain(ndimage.percentile_filter, 90),
        "min": plain(ndimage.minimum_filter),
        "max": plain(ndimage.maximum_filter),
        "range": plain(ndimage.morphological_gradient),
        "open": plain(ndimage.grey_opening),
        "close": plain(ndimage.grey_closing),
        "tophat": plain(ndimage.white_tophat),
        "blackhat": plain(ndimage.black_tophat),
        "mean": mean,
        "sum": lambda: mean() * size**2,
        "count": lambda: mean(image == image) * size**2,
        "tpi": lambda: image - mean(),
        "variance": of_moments(lambda c, m, v: v),
        "stddev": of_moments(lambda c, m, v: cupy.sqrt(v)),
        "dev": of_moments(lambda c, m, v: (c - m) / cupy.sqrt(v)),
        "tri": of_moments(lambda c, m, v: size * cupy.sqrt(v + (c - m) ** 2)),
        "lee": lee(1),
        "kuan": lee(0.5),
        "gamma_map": of_moments(gamma_map),
        "gaussian": blur,
        "highpass": lambda: image - blur(),
        "unsharp": lambda: 2 * image - blur(),
        "convolve": lambda: ndimage.correlate(image, weights),
        "laplacian": lambda: ndimage.laplace(image),
        "sobel": lambda: cupy.hypot(ndimage.sobel(image, 0), ndimage.sobel(image, 1)),
    }


def fft_recipes(image, size):
    import cupy
    from cupyx.scipy.signal import fftconvolve

    weights = cupy.asarray(dense_weights(size), "float32")
    round_mean = cupy.asarray(disc(size) / disc(size).sum(), "float32")

    def round_dev():
        mean = fftconvolve(image, round_mean, "same")
        return (image - mean) / cupy.sqrt(fftconvolve(image * image, round_mean, "same") - mean**2)

    return {
        "convolve": lambda: fftconvolve(image, weights, "same"),
        "round tpi": lambda: image - fftconvolve(image, round_mean, "same"),
        "round dev": round_dev,
    }


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    ]


@functools.cache
def npp_caller(part):
    import cupy

    try:
        library = ctypes.CDLL(f"libnppi{part}.so")
    except OSError:
        library = ctypes.CDLL(f"/usr/local/cuda/lib64/libnppi{part}.so")
    gpu = cupy.cuda.runtime.getDeviceProperties(0)
    keys = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock"
    keys += " sharedMemPerBlock major minor"
    context = StreamContext(None, 0, *(gpu[key] for key in keys.split()))

    def call(name, *arguments):
        # Arrays are passed as such, so that they live as long as the work that uses them.
        values = [ctypes.c_void_p(a.data.ptr) if hasattr(a, "data") else a for a in arguments]
        if (status := getattr(library, name)(*values, context)) != 0:
            raise RuntimeError(f"{name} returned {status}")

    return call


def npp_recipes(image, size):
    import cupy

    floats = image.dtype == "float32"
    reach = size // 2
    region = Pair(*image.shape)
    window = Pair(size, size), Pair(reach, reach)
    # NPP reads beyond its region. This margin also keeps the rows aligned.
    margin = (reach // 64 + 1) * 64
    padded = cupy.pad(image, margin, "wrap")
    source, between, result = (
        (array[margin:, margin:], array.strides[0]) for array in (padded, padded + 0, padded + 0)
    )

    def npp(name, *arguments, part="f"):
        name = f"nppi{name}_{'32f' if floats else '16u'}_C1R_Ctx"
        return lambda: npp_caller(part)(name, *arguments)

    def both(first, second):
        return lambda: (first(), second())

    def one(name, *rest, part="f"):
        return npp(name, *source, *result, region, *rest, part=part)

    def twice(first, second, *rest):
        return both(
            npp(first, *source, *between, region, *rest),
            npp(second, *between, *result, region, *rest),
        )

    @functools.cache
    def median():
        needed = ctypes.c_uint()
        npp("FilterMedianGetBufferSize", region, window[0], ctypes.byref(needed))()
        return one("FilterMedian", *window, cupy.empty(max(needed.value, 1), "uint8"))

    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) * 6 / size) ** 2)
    taps = cupy.asarray(bell / bell.sum(), "float32"), size, reach
    of_floats = "" if floats else "32f"
    spreads = ctypes.c_float(5000**2), ctypes.c_float((size / 6) ** 2)
    bilateral = *source, region, Pair(0, 0), *result, region, reach, 1, *spreads
    dense = one(f"Filter{of_floats}", cupy.asarray(dense_weights(size), "float32"), *window)
    return {
        "median": lambda: median()(),
        "min": one("FilterMin", *window),
        "max": one("FilterMax", *window),
        "round max": one("Dilate", cupy.asarray(disc(size), "uint8"), *window, part="m"),
        "open": twice("FilterMin", "FilterMax", *window),
        "close": twice("FilterMax", "FilterMin", *window),
        "mean": one("FilterBox", *window),
        "gaussian": twice(f"FilterRow{of_floats}", f"FilterColumn{of_floats}", *taps),
        "convolve": dense,
        "laplacian": dense,
        "sobel": both(one("FilterSobelHoriz"), one("FilterSobelVert")),
        "bilateral": npp("FilterBilateralGaussBorder", *bilateral, NPP_BORDER_REPLICATE),
    }


def speeds(name, size, side, kind="float32", libraries=("NPP", "CuPy", "FFT")):
    """Of each of those libraries that has the filter. A circle's name starts with `round `."""
    if not available():
        return {}
    import cupy

    found = {}
    for library in libraries:
        image = cupy.asarray(random_raster(side, kind))
        recipes = {"NPP": npp_recipes, "CuPy": cupy_recipes, "FFT": fft_recipes}[library]
        if work := recipes(image, size).get(name):
            work()  # compiles or loads the kernel
            found[library] = speed(side**2, work, gpu_clock)
    return found


def on_gpu(_options, report):
    if not available():
        print("\nThe GPU peers need CuPy, which is not installed.")
        return
    report.begin("peers", "GPU peers, the faster of NPP and CuPy on UInt16, Gpixel/s")
    cases = [("median", size) for size in (3, 5, 9, 15, 31)]
    for name, size in [*cases, ("gaussian", 51), ("mean", 31), ("max", 31)]:
        # Large enough to fill the GPU, and small enough that slow cases end.
        side = 8192 if name != "median" or size <= 5 else 2048 if size <= 15 else 1024
        found = {
            f"{library} {kind}": value
            for kind in ("uint16", "float32")
            for library, value in speeds(name, size, side, kind, ("NPP", "CuPy")).items()
        }
        best = max(found["NPP uint16"], found["CuPy uint16"])
        report.add(f"{name},size={size}", best, **found)
