"""Writes the samples that no folder holds yet, with the active plugins, and records their cells.

Usage: ./dev run python tests/stored/make_samples.py FOLDER MODEL
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from stored_support import STORED, describe, record_of

SHAPE = (7, 9)
# Each is an input and a chain, and is written in every form.
CASES = {
    "chain": ("terrain.tif", ["mean,size=5,nodata=holes", "median,size=5x3", "gaussian,sigma=1.5"]),
    "kernel": ("terrain.tif", ["convolve,kernel=[[0,-1,0],[-1,5,-1],[0,-0.5,2]],edge=reflect"]),
    "ground-radius": ("terrain.tif", ["percentile,q=25,radius=65m,shape=circle,edge=wrap"]),
    "mask": ("masked.tif", ["max,radius=2,shape=annulus,inner=1,nodata=propagate,edge=nearest"]),
    "alpha": ("rgba.tif", ["median"]),
    "bands": ("rgba.tif", ["mean,bands=[3,1],type=Int16,nodata=fill"]),
    "degrees": ("degrees.tif", ["fill_voids,radius=0.1km", "gaussian,sigma=20m", "slope"]),
    "stack": ("terrain.tif", ["aspect; curvature,measure=[plan,profile],size=5"]),
    "texture": ("classes.tif", ["texture,size=5,levels=4,low=1,high=9,distance=2,measure=all"]),
    "found-range": ("terrain.tif", ["texture,measure=[entropy,contrast]"]),
    "found-ranges": ("dates.tif", ["texture,size=3"]),
    "landscape": ("classes.tif", ["majority,ties=centre", "fraction,classes=[2,3]; shannon"]),
    "second-band": ("dates.tif", ["correlation,size=5,with=2"]),
    "second-raster": ("terrain.tif", ["guided,epsilon=4"]),
    "decibels": ("dates.tif", ["quegan,size=3,values=db", "lee_sigma,looks=4,bright=3,values=db"]),
    "amplitudes": ("masked.tif", ["despike,k=1,threshold=50", "lee,looks=9,values=amplitude"]),
    "formula": ("terrain.tif", ["formula,size=5,expr=(c<110||c>130&&mean(v<c)<1?at(1,-1):c/dx)"]),
    "formula-bands": (
        "dates.tif",
        ["formula,expr=(B1<B3||B2<0?mean(v):B3),bands=2; formula,size=[3,5],expr=stddev(B3-B1)"],
    ),
    "needs-item": ("terrain.tif", ["tpi,size=5"]),
    "formula-chain": (
        "masked.tif",
        [
            "formula,nodata=holes,expr=median(v+d); max",
            "formula,kernel=[[1,2,4]],expr=(B1&&B2>0?sum(w*B1):nan),type=Int16",
        ],
    ),
}
# What the command takes as --with.
SECOND_INPUTS = {"second-raster": "classes.tif"}
FORMS = {
    "source.vrt": {"vrt_form": "source"},
    "pixel-function.vrt": {"vrt_form": "pixel-function"},
    "processed.vrt": {"vrt_form": "processed"},
    "command.gdalg.json": {},
}
# Each is an input and a band's filters. Together they pin each filter's name and defaults.
FILTERS = {
    "every-filter": (
        "classes.tif",
        """median percentile,q=80 min max range mode minority variety mean sum count variance stddev
        tpi dev gaussian highpass unsharp bilateral,sigma_value=3 convolve,kernel=[[1,2,3]] sobel
        laplacian open close tophat blackhat lee,looks=9 kuan,looks=9 gamma_map,looks=5 frost""",
    ),
    "terrain-filters": (
        "terrain.tif",
        """slope aspect hillshade curvature tri vrm,z_factor=10 sky_view openness geomorphons
        smooth_terrain fill_voids""",
    ),
    "feature-filters": (
        "classes.tif",
        """texture,high=16 entropy simpson fraction,classes=4 mad despike guided,epsilon=2
        refined_lee lee_sigma""",
    ),
}


def create(path, cells, *options):
    source = gdal_array.OpenArray(cells)
    return gdal.Translate(
        path,
        source,
        outputSRS="EPSG:32633",
        outputBounds=[500000, 5000210, 500270, 5000000],
        creationOptions=list(options),
    )


def make_inputs():
    random = np.random.default_rng(1)
    gaps = np.zeros(SHAPE, bool)
    gaps[0, 0] = gaps[4, 5] = gaps[4, 6] = True
    heights = 100 + 4 * np.arange(SHAPE[1]) + random.integers(0, 80, SHAPE) / 4
    with create("terrain.tif", np.where(gaps, -9999, heights).astype(np.float32)) as dataset:
        dataset.GetRasterBand(1).SetNoDataValue(-9999)
    corners = [10, 60.002, 10.003, 60]
    gdal.Translate(
        "degrees.tif", "terrain.tif", outputSRS="EPSG:4326", outputBounds=corners
    ).Close()
    with create(
        "classes.tif", np.where(gaps, 0, random.integers(1, 9, SHAPE, np.uint8))
    ) as dataset:
        dataset.GetRasterBand(1).SetNoDataValue(0)
    opacity = np.where(gaps, 0, 255).astype(np.uint8)
    with create("masked.tif", random.integers(-500, 500, SHAPE, np.int16)) as dataset:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(opacity)
    colours = random.integers(0, 256, (3, *SHAPE), np.uint8)
    create("rgba.tif", np.stack([*colours, opacity]), "PHOTOMETRIC=RGB", "ALPHA=YES").Close()
    dates = 10 * np.log10(random.gamma(4, 1 / 2, (3, *SHAPE)))
    dates[0, gaps] = dates[1, 2, 3] = np.nan
    create("dates.tif", dates.astype(np.float32)).Close()


def run_model(model):
    outputs = ["clean_terrain=model.vrt", "slope=model-slope.tif"]
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(
            ["qgis_process", "--no-python", "run", model, "--", "terrain=terrain.tif", *outputs],
            env=os.environ | {"HOME": home, "QT_QPA_PLATFORM": "offscreen"},
            check=True,
        )


def record(path):
    text = json.dumps(describe(path), indent=1)
    rows_on_one_line = re.sub(r"\[[^][{]*\]", lambda row: json.dumps(json.loads(row[0])), text)
    record_of(Path(path)).write_text(rows_on_one_line + "\n")


def not_yet_stored(cases):
    stored = {path.stem for path in STORED.glob("format-*/expected/*.json")}
    return {name: case for name, case in cases.items() if name not in stored}


def main(folder, model):
    Path(folder, "expected").mkdir(parents=True)
    shutil.copy(model, folder)
    os.chdir(folder)
    make_inputs()
    cases, filters = not_yet_stored(CASES), not_yet_stored(FILTERS)
    needed = {"terrain.tif", *(source for source, _ in (cases | filters).values())}
    needed |= {SECOND_INPUTS[case] for case in cases if case in SECOND_INPUTS}
    for unused in set(map(str, Path().glob("*.tif"))) - needed:
        os.remove(unused)
    for case, (source, chain) in cases.items():
        second = {"with": SECOND_INPUTS[case]} if case in SECOND_INPUTS else {}
        for ending, form in FORMS.items():
            options = form | second
            output = f"{case}.{ending}"
            gdal.Run(
                "raster", "gpufilter", input=source, output=output, filter=chain, **options
            ).Finalize()
        record(f"{case}.source.vrt")
    for case, (source, texts) in filters.items():
        names = [f"GPUFILTER:{text}:{source}" for text in texts.split()]
        gdal.BuildVRT(f"{case}.vrt", names, separate=True).Close()
        record(f"{case}.vrt")
    run_model(Path(model).name)
    record("model.vrt")
    record("model-slope.tif")
    for leftover in ["model-slope.tif", *Path().glob("*.aux.xml")]:
        os.remove(leftover)


if __name__ == "__main__":
    main(*sys.argv[1:])
