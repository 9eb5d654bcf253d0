"""Draws the manual's pictures of filters, one for each family or recipe, on synthetic rasters."""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib.colors import LightSource, ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray
from osgeo import gdal, gdal_array
from PIL import Image
from scipy import ndimage

from terrain import terrain, with_spikes

SIDE = 160
CELL_METRES = 10
CLASS_COLOURS = ListedColormap(["#4a7fb5", "#e3d081", "#9bc26b", "#2f6b45", "#b5a397"])
Cells = NDArray[np.float32 | np.uint8]

# Each picture's source and filters, and how to draw each: see `draw`.
PICTURES = {
    "rank": [
        ("spiky", "relief"),
        ("median,size=5", "relief"),
        ("max,size=5", "relief"),
        ("percentile,q=25,size=9", "relief"),
    ],
    "classes": [
        ("classes", "classes"),
        ("mode,size=5", "classes"),
        ("fraction,classes=3,size=15", "amount"),
        ("entropy,size=9", "amount"),
    ],
    "texture": [
        ("grains", "grey"),
        ("texture,measure=contrast", "amount"),
        ("texture,measure=homogeneity", "amount"),
        ("texture,measure=entropy", "amount"),
    ],
    "statistics": [
        ("hills", "relief"),
        ("mean,size=15", "relief"),
        ("stddev,size=7", "amount"),
        ("tpi,radius=12,shape=circle", "signed"),
    ],
    "smoothing": [
        ("rough", "relief"),
        ("gaussian,sigma=2", "relief"),
        ("bilateral,sigma=2,sigma_value=25", "relief"),
        ("highpass,sigma=4", "signed"),
    ],
    "convolution": [
        ("town", "grey"),
        ("sobel", "amount"),
        ("laplacian", "signed"),
        ("convolve,kernel=[[-1,0,1]]", "signed"),
    ],
    "morphology": [
        ("town", "relief"),
        ("open,size=11", "relief"),
        ("close,size=11", "relief"),
        ("tophat,size=11", "amount"),
    ],
    "terrain": [
        ("hills", "relief"),
        ("slope", "amount"),
        ("curvature,size=9", "signed"),
        ("geomorphons,radius=15", "grey"),
    ],
    "relief": [
        ("earthworks", "grey"),
        ("hillshade", "grey"),
        ("sky_view", "grey"),
        ("openness", "grey"),
    ],
    "speckle": [
        ("radar", "radar"),
        ("lee,size=7,looks=3", "radar"),
        ("refined_lee", "radar"),
        ("lee_sigma,looks=3", "radar"),
    ],
    "formulas": [
        ("hills", "relief"),
        ("formula,size=15,expr=100*mean(v<c)", "amount"),
        ("formula,size=5,expr=mean(abs(v-c))", "amount"),
        ("formula,size=9,expr=mean(x*(v-c))", "signed"),
    ],
}


def earthworks() -> Cells:
    """A ring ditch and two banks, of which one runs towards the north-west sun."""
    y, x = np.mgrid[:SIDE, :SIDE]
    from_centre = np.hypot(x - 108, y - 48)
    banks = [x - y + 45, x + y - 225]
    raised = sum(np.exp(-((distance / 1.5) ** 2)) for distance in banks)
    return np.asarray(4 * (raised - np.exp(-(((from_centre - 24) / 1.5) ** 2))), np.float32)


def grains(classes: NDArray[np.intp], rng: np.random.Generator) -> Cells:
    """Classes that are equally bright, and differ only in their grain."""
    noise = rng.normal(size=classes.shape)
    clumps = ndimage.gaussian_filter(noise, 1.5)
    rows = np.sin(np.arange(SIDE) * np.pi / 2) + 0.1 * noise
    grain = np.choose(classes, [2 * noise, 30 * rows, 10 * noise, 200 * clumps, 35 * noise])
    return np.asarray(np.clip(124 + grain, 0, 255), np.uint8)


def sources() -> dict[str, Cells]:
    rng = np.random.default_rng(3)
    hills = terrain(2 * SIDE)[:SIDE, :SIDE]
    town = hills / 3
    for y, x, height, width in rng.integers([0, 0, 4, 4], [SIDE, SIDE, 10, 10], (45, 4)):
        town[y : y + height, x : x + width] += 40 if rng.random() < 0.7 else -30
    classes = np.digitize(hills, np.quantile(hills, [0.15, 0.35, 0.6, 0.85]))
    strays = rng.random(hills.shape) < 0.025
    backscatter = np.array([0.1, 0.9, 0.4, 1.6, 0.7])[classes]
    made = {
        "hills": hills,
        "spiky": with_spikes(hills, share=0.03),
        "rough": hills / 2 + 90 * classes + rng.normal(0, 8, hills.shape),
        "town": town,
        "earthworks": hills / 20 + earthworks(),
        "classes": np.where(strays, rng.integers(0, 5, hills.shape), classes),
        "radar": backscatter * rng.gamma(3, 1 / 3, hills.shape),
    }
    floats = {name: np.asarray(cells, np.float32) for name, cells in made.items()}
    return {**floats, "grains": grains(classes, rng)}


def filtered(cells: Cells, text: str) -> Cells:
    """A result with a palette comes as its colours."""
    source = gdal_array.OpenArray(cells)
    copy = gdal.GetDriverByName("MEM").CreateCopy("", source)
    copy.SetGeoTransform([0, CELL_METRES, 0, 0, 0, -CELL_METRES])
    with gdal.Run("raster", "gpufilter", input=copy, filter=text, output_format="MEM") as run:
        dataset = run.Output()
        band = dataset.GetRasterBand(1)
        result, palette = band.ReadAsArray(), band.GetColorTable()
        if palette is None:
            return result
        colours = [palette.GetColorEntry(code) for code in range(palette.GetCount())]
        return np.array(colours, np.float32)[result] / 255


def draw(cells: Cells, style: str) -> tuple[Cells, dict[str, object]]:
    """What to show, and the options to show it with."""
    most = float(np.quantile(np.abs(cells), 0.995))
    if style == "relief":
        return LightSource().hillshade(cells, dx=CELL_METRES, dy=CELL_METRES), {"cmap": "gray"}
    options: dict[str, dict[str, object]] = {
        "grey": {"cmap": "gray"},
        "classes": {"cmap": CLASS_COLOURS, "vmin": -0.5, "vmax": 4.5},
        "amount": {"cmap": "viridis", "vmax": most},
        "signed": {"cmap": "RdBu_r", "vmin": -most, "vmax": most},
        "radar": {"cmap": "gray", "vmin": 0, "vmax": 2.2},
    }
    return cells, options[style]


def save(source: Cells, panels: list[tuple[str, str]], path: Path) -> None:
    figure = Figure(figsize=(8.4, 2.35), layout="constrained")
    for index, (text, style) in enumerate(panels):
        cells, options = draw(filtered(source, text) if index else source, style)
        axes = figure.add_subplot(1, len(panels), index + 1)
        axes.imshow(cells, interpolation="nearest", **options)  # type: ignore[arg-type]
        title = text.removeprefix("formula,") if index else "source"
        axes.set_title(title, fontsize=8, family="monospace")
        axes.set_axis_off()
    # A palette makes the file a third of the size.
    png = io.BytesIO()
    figure.savefig(png, dpi=100)
    Image.open(png).convert("RGB").quantize(128).save(path, optimize=True)


def main() -> None:
    gdal.UseExceptions()
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    rasters = sources()
    for name, panels in PICTURES.items():
        save(rasters[panels[0][0]], panels, folder / f"{name}.png")


if __name__ == "__main__":
    main()
