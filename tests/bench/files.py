"""File to file: gdal_translate of a filtered raster, over the same command unfiltered."""

import math
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

MEGABYTE = 1 << 20
MEASURE = [sys.executable, "-S", Path(__file__).with_name("measure.py")]


@dataclass
class Raster:
    path: str
    kind: str
    width: int
    height: int


@dataclass
class Run:
    seconds: float
    megabytes: float  # the peak resident set


def median_of(seconds):
    return math.nan if any(map(math.isnan, seconds)) else statistics.median(seconds)


class Files:
    def __init__(self, options):
        self.options = options
        self.tool = options.build / "tests/bench/raster_tool"
        self.output = options.scratch / "out.tif"
        self.copies = {}

    def make(self, name, kind, data, size, *creation):
        path = self.options.scratch / f"{name}.tif"
        width, height = (round(side * self.options.scale) for side in size)
        if not path.exists():
            arguments = [path, kind, data, str(width), str(height), "NUM_THREADS=ALL_CPUS"]
            subprocess.run([self.tool, "make", *arguments, *creation], check=True)
        return Raster(str(path), kind, width, height)

    def gigabyte(self, name="tiled", *creation, data="terrain"):
        return self.make(name, "UInt16", data, (23170, 23170), *(creation or ["TILED=YES"]))

    def run(self, command, repeats=None, **settings):
        """The median run. The last run's output stays."""
        runs = []
        for _ in range(repeats or self.options.repeats):
            self.output.unlink(missing_ok=True)
            environment = {"GPUFILTER_DEVICE": self.options.device, **os.environ, **settings}
            output = subprocess.check_output([*MEASURE, *command], env=environment)
            seconds, kilobytes = map(float, output.split()[-2:])
            runs.append(Run(seconds, kilobytes / 1024))
        if any(math.isnan(run.seconds) for run in runs):
            return Run(math.nan, math.nan)
        return Run(statistics.median(r.seconds for r in runs), max(r.megabytes for r in runs))

    def translate(self, name, *arguments, repeats=None, **settings):
        command = ["gdal_translate", "-q", "-co", "TILED=YES", *arguments, name, self.output]
        return self.run(command, repeats, **settings)

    def copy(self, source, kind, **settings):
        key = source.path, kind, *settings.items()
        if key not in self.copies:
            self.copies[key] = self.translate(source.path, "-ot", kind, **settings)
        return self.copies[key]

    def filtered(self, source, chain, way=None, repeats=None, **settings):
        """Checks the output against the reference. The time is NaN if it is wrong."""
        name = (way or dataset_name)(source, chain)
        run = self.translate(name, repeats=repeats, **settings)
        checked = subprocess.run([self.tool, "check", source.path, self.output, *chain])
        return run if checked.returncode == 0 else Run(math.nan, math.nan)

    def in_turn(self, source, chain, ways):
        """Each way's median seconds. They take turns, as a machine's speed drifts."""
        rounds = [
            [self.filtered(source, chain, way, 1).seconds for way in ways]
            for _ in range(self.options.repeats)
        ]
        return [median_of(seconds) for seconds in zip(*rounds, strict=True)]

    def start_up(self):
        """What a process pays for the device: a one-cell job on it, less the same on the CPU."""
        name = dataset_name(self.make("small", "Byte", "random", (64, 64)), ["median"])
        on_cpu = self.translate(name, repeats=3, GPUFILTER_DEVICE="cpu")
        return self.translate(name, repeats=3).seconds - on_cpu.seconds


def result_type(source, chain):
    return source.kind if all(text.startswith(("median", "max")) for text in chain) else "Float32"


def dataset_name(source, chain):
    return "".join(f"GPUFILTER:{text}:" for text in reversed(chain)) + source.path


def saved_beside(source, xml):
    path = source.path + ".vrt"
    with open(path, "w") as file:
        file.write(xml)
    return path


def pixel_function(source, chain):
    name, *options = chain[0].split(",")
    pairs = (option.split("=") for option in options)
    arguments = " ".join(f"{key}={quoteattr(value)}" for key, value in pairs)
    whole = f'xOff="0" yOff="0" xSize="{source.width}" ySize="{source.height}"'
    return saved_beside(
        source,
        f"""<VRTDataset rasterXSize="{source.width}" rasterYSize="{source.height}">
  <VRTRasterBand dataType="{result_type(source, chain)}" subClass="VRTDerivedRasterBand">
    <PixelFunctionType>gpu_{name}</PixelFunctionType>
    <PixelFunctionArguments {arguments}/>
    <SourceTransferType>{source.kind}</SourceTransferType>
    <SimpleSource>
      <SourceFilename>GPUFILTER:source:{escape(source.path)}</SourceFilename>
      <SrcRect {whole}/><DstRect {whole}/>
    </SimpleSource>
  </VRTRasterBand>
</VRTDataset>""",
    )


def processing_step(source, chain):
    path = source.path + ".vrt"
    command = ["gdal", "raster", "gpufilter", "-q", "--overwrite", "--vrt-form", "processed"]
    subprocess.run([*command, "--filter", chain[0], source.path, path], check=True)
    return path


def main_jobs(options, report):
    """A high-pass of a gigabyte in 60 MB of GPU memory, and every median from 3 to 31."""
    files = Files(options)
    report.begin("jobs", "The main jobs, seconds")
    start_up = files.start_up()
    report.add("the device's start-up", start_up)
    ways = {"name": dataset_name, "pixel function": pixel_function}

    large, chain = files.gigabyte(), ["highpass,size=51"]
    copy = files.copy(large, "Float32")
    for label, way in ways.items():
        run = files.filtered(large, chain, way, GPUFILTER_GPU_MEMORY="60MB")
        most = 2 * copy.seconds + start_up
        report.add(f"highpass 51, {label}", run.seconds, most=most, copy=copy.seconds)

    cache = 256
    small = dataset_name(files.make("small", "Byte", "random", (64, 64)), ["median"])
    context = (
        files.translate(small).megabytes - files.translate(small, GPUFILTER_DEVICE="cpu").megabytes
    )
    settings = {"GPUFILTER_GPU_MEMORY": "60MB", "GDAL_CACHEMAX": str(cache)}
    run = files.filtered(large, chain, pixel_function, 1, **settings)
    report.add(
        "  host MB, less the CUDA context",
        run.megabytes - context,
        most=cache + 512,
        context=context,
    )
    peak = subprocess.check_output(
        [files.tool, "peak", dataset_name(large, chain)],
        env={"GPUFILTER_DEVICE": options.device, **os.environ, **settings},
    )
    report.add("  GPU MB", int(peak) / MEGABYTE, most=60)

    photo = files.make("photo", "Byte", "random", (5580, 5120), "TILED=YES")
    copy = files.copy(photo, "Byte")
    for size in range(3, 32, 2):
        repeats, most = (5, 2 * copy.seconds + start_up) if size == 15 else (1, None)
        for label, way in ways.items():
            run = files.filtered(photo, [f"median,size={size}"], way, repeats)
            report.add(f"median {size}, {label}", run.seconds, most=most, copy=copy.seconds)


def over_copying(options, report):
    files = Files(options)
    report.begin("files", "gdal_translate of 23170 by 23170 UInt16, filtered over unfiltered")

    def case(label, source, chain, most, **settings):
        copy = files.copy(source, result_type(source, chain))
        run = files.filtered(source, chain, **settings)
        report.add(
            label, run.seconds / copy.seconds, most=most, seconds=run.seconds, copy=copy.seconds
        )
        return run

    tiled, median = files.gigabyte(), ["median,size=15"]
    texts = ["highpass,size=51", "mean,size=101", "median,size=3", *median, "median,size=31"]
    for text in texts:
        case(text, tiled, [text], 1.25)
    case("median 31, random data", files.gigabyte("noise", data="random"), texts[-1:], 1.25)
    case("highpass 51 in 60 MB", tiled, texts[:1], 1.5, GPUFILTER_GPU_MEMORY="60MB")
    case("median 15 from strips", files.gigabyte("strips", "TILED=NO"), median, 1.5)
    case("chain of three", tiled, ["median,size=5", "max,size=7", "gaussian,sigma=2"], 1.4)
    ways = {"pixel function": pixel_function, "processing step": processing_step}
    named, *others = files.in_turn(tiled, median, [dataset_name, *ways.values()])
    for label, seconds in zip(ways, others, strict=True):
        ratio = seconds / named
        report.add(f"median 15, {label} over name", ratio, most=1.15, seconds=seconds, named=named)

    deflated = files.gigabyte("deflate", "TILED=YES", "COMPRESS=DEFLATE")
    for text in (texts[0], *median):
        run = case(f"{text} from DEFLATE", deflated, [text], 0.5)
    threaded = files.copy(deflated, "UInt16", GDAL_NUM_THREADS="ALL_CPUS").seconds
    report.add("  over a copy with ALL_CPUS", run.seconds / threaded, copy=threaded)

    seconds = subprocess.check_output(
        [files.tool, "block", dataset_name(tiled, median)],
        env={"GPUFILTER_DEVICE": options.device, **os.environ},
    )
    report.add("one cold 512 by 512 block, ms", 1e3 * float(seconds), most=3)


def stack(options, report):
    """Nine features of each of four bands, beside copies of a file that has as many."""
    files = Files(options)
    report.begin("stack", "A stack of 36 bands from four of 5490 by 5490 UInt16")
    members = [
        f"{name},size={size}" for name in ("mean", "stddev", "median") for size in (3, 7, 15)
    ]
    text = "mean,size=[3,7,15]; stddev,size=[3,7,15]; median,size=[3,7,15]"
    band = files.make("band", "UInt16", "terrain", (5490, 5490), "TILED=YES")

    def repeated(count, *creation):
        path = options.scratch / f"bands-{count}.tif"
        arguments = ["-q", "-co", "TILED=YES", *creation, *["-b", "1"] * count]
        subprocess.run(["gdal_translate", *arguments, band.path, path], check=True)
        return path

    def is_right():
        results = (f"vrt://{files.output}?bands={4 * i + i % 4 + 1}" for i in range(len(members)))
        checks = (
            [files.tool, "check", band.path, *pair] for pair in zip(results, members, strict=True)
        )
        return all(subprocess.run(check).returncode == 0 for check in checks)

    # GDAL's own work for a GeoTIFF depends much on its interleaving, so both sides get the same.
    for interleave in ("PIXEL", "BAND"):
        creation = ["-co", f"INTERLEAVE={interleave}"]
        name = f"GPUFILTER:{text}:{repeated(4, *creation)}"
        run = files.translate(name, *creation, GDAL_CACHEMAX="1024")
        seconds = run.seconds if is_right() else math.nan
        many = repeated(36, *creation)
        for kind in ("Float32", "UInt16"):
            copy = files.translate(many, "-ot", kind, *creation, GDAL_CACHEMAX="1024")
            figures = {
                "seconds": seconds,
                "copy": copy.seconds,
                "MB": run.megabytes,
                "copy MB": copy.megabytes,
            }
            report.add(
                f"{interleave}, over a copy to {kind}", seconds / copy.seconds, most=1.25, **figures
            )
        many.unlink()


def scaling(options, report):
    files = Files(options)
    report.begin("scaling", "Median 15 at a tenth and ten times the pixels, ns a pixel")
    for name, size in [
        ("tenth", (7327, 7327)),
        ("tiled", (23170, 23170)),
        ("tall", (23170, 231700)),
        ("tenfold", (73270, 73270)),
    ]:
        source = files.make(name, "UInt16", "terrain", size, "TILED=YES")
        run = files.filtered(source, ["median,size=15"], repeats=1, GDAL_CACHEMAX="256")
        per_pixel = 1e9 * run.seconds / (source.width * source.height)
        report.add(f"{source.width} by {source.height}", per_pixel, MB=run.megabytes)
        Path(source.path).unlink()
        files.output.unlink(missing_ok=True)


def over_gdal_neighbors(options, report):
    files = Files(options)
    report.begin(
        "neighbors", "One CPU thread, file to file: times faster than gdal raster neighbors"
    )
    one_thread = {"GPUFILTER_DEVICE": "cpu", "GDAL_NUM_THREADS": "1"}
    # The peer is timed on a small raster, as it would take minutes on the large one.
    small = files.make("peer", "UInt16", "terrain", (1024, 1024), "TILED=YES")
    large = files.make("tenth", "UInt16", "terrain", (7327, 7327), "TILED=YES")
    for method, size, least in [("median", 15, 40), ("mean", 31, 200)]:
        command = ["gdal", "raster", "neighbors", "-q", "--kernel", "equal", "--size", str(size)]
        peer = files.run([*command, "--method", method, small.path, files.output], 1, **one_thread)
        ours = files.filtered(large, [f"{method},size={size}"], **one_thread)
        peer_ns = 1e9 * peer.seconds / (small.width * small.height)
        our_ns = 1e9 * ours.seconds / (large.width * large.height)
        report.add(f"{method} {size}", peer_ns / our_ns, least=least, ns=our_ns, peer_ns=peer_ns)
