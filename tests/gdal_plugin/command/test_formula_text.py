"""A formula's signs mean something to XML, shells and dataset names too, and must survive them."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_support import OUTPUTS, command, create, masked, noise, read, run
from gdal_features import (
    require_command,
)
from osgeo import gdal

FORMULA = "formula,expr=(c<50||c>150&&at(1,0)!=c?c*c/2:max(c,99))"
NAME = f"GPUFILTER:{FORMULA}:in.tif"


def expected():
    c = noise()[0].astype(float)
    right = np.c_[c[:, 1:], np.full(len(c), np.nan)]
    cells = np.where((c < 50) | (c > 150) & (right != c), c * c / 2, np.maximum(c, 99))
    return np.where(np.isnan(right), np.nan, cells)


@pytest.mark.parametrize("output", OUTPUTS)
def test_every_output_holds_a_formula_and_moves_with_its_input(output, folder):
    run("in.tif", output, FORMULA, **OUTPUTS[output])
    with gdal.Open(str(shutil.move(folder, folder.parent / "moved") / output)) as result:
        np.testing.assert_array_equal(result.ReadAsArray(), expected())
        assert result.GetRasterBand(1).GetMetadataItem("GPUFILTER_FILTER") == FORMULA


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "text",
    [
        "formula,expr=B3-B2,bands=1",
        "formula,expr=mean(B3),nodata=holes",
        "max | formula,size=[3,5],expr=(B1<B2?mean(v):B1),bands=3; formula,expr=B2; min",
    ],
)
def test_named_bands_give_the_dataset_names_cells(output, text):
    with create("three.tif", noise(3) % 20) as dataset:
        dataset.GetRasterBand(1).SetNoDataValue(3)
    run("three.tif", output, text, **OUTPUTS[output])
    with gdal.Open(output) as result, gdal.Open(f"GPUFILTER:{text}:three.tif") as named:
        np.testing.assert_array_equal(masked(result), masked(named))


@pytest.mark.parametrize("output", ["out.vrt", "function.vrt", "out.gdalg.json"])
def test_a_formulas_name_may_be_either_input(output, folder):
    second = "GPUFILTER:formula,expr=(c>9?c+mean(v):1/c):in.tif"
    run(NAME, output, "correlation", **{"with": second}, **OUTPUTS[output])
    cells = read(f'GPUFILTER:{FORMULA}|correlation,with=2:WITH:"{second}":in.tif')
    np.testing.assert_array_equal(
        read(str(shutil.move(folder, folder.parent / "moved") / output)), cells
    )


@pytest.mark.parametrize(
    "line",
    [
        f"gdal raster gpufilter --filter='{FORMULA}' in.tif out.vrt",
        f"gdal raster pipeline read '{NAME}' ! write out.vrt",
        f"gdal raster pipeline read '{NAME}' ! write out.gdalg.json",
        f"gdal_translate '{NAME}' out.vrt",
        f"gdalbuildvrt out.vrt '{NAME}'",
        f"gdalwarp '{NAME}' out.vrt",
    ],
    ids=lambda line: " ".join(line.split()[:3])[:21],
)
def test_gdals_programs_pass_a_formula_on(line):
    if line.startswith("gdal raster"):
        require_command()
    subprocess.run(line, shell=True, check=True, capture_output=True)
    np.testing.assert_array_equal(read(str(next(Path().glob("out.*")))), expected())


def test_a_stored_command_line_also_runs_in_a_shell():
    run("in.tif", "out.gdalg.json", FORMULA)
    line = json.loads(Path("out.gdalg.json").read_text())["command_line"]
    line = line.split("--output-format")[0] + "out.tif"
    subprocess.run(line, shell=True, check=True, capture_output=True)
    np.testing.assert_array_equal(read("out.tif"), expected())


def test_a_stored_product_is_no_pattern_of_input_files():
    run("in.tif", "squares.gdalg.json", "formula,expr=c*c")
    run("in.tif", "cells.asc")
    run("squares.gdalg.json", "cells.asc", "max", overwrite=True)
    assert read("cells.asc").max() == int(noise().max()) ** 2


@pytest.mark.parametrize("name", ["2", "c/2", "max"])
def test_an_inputs_path_may_be_a_part_of_the_formula(name, folder):
    Path("c").mkdir()
    run(shutil.copy("in.tif", name), "out.vrt", FORMULA)
    moved = shutil.move(folder, folder.parent / "moved")
    np.testing.assert_array_equal(read(str(moved / "out.vrt")), expected())


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        (["formula,expr=c<1||c>9"], "goes in parentheses"),
        (["formula,expr=mean(v", "max"], "never closed"),
        (["formula,expr=(c|", "c)"], "formula: expr"),
    ],
)
def test_missing_parentheses_are_named(filters, words):
    with pytest.raises(RuntimeError, match=words):
        run("in.tif", "out.vrt", filters)


def test_a_kernel_file_gives_a_formula_its_weights():
    Path("k.txt").write_text("1 2 4")
    run("in.tif", "out.vrt", "formula,expr=(c>0||c<0?sum(w*v):0)", kernel_file="k.txt")
    np.testing.assert_array_equal(read("out.vrt"), read("GPUFILTER:sum,kernel=[[1,2,4]]:in.tif"))


def test_the_example_in_the_help_runs():
    text = command("--help").stdout.split("'formula,")[1].split("'")[0]
    run("in.tif", "out.vrt", f"formula,{text}")
    assert 0 < read("out.vrt").mean() < 1
    assert "expr (required)" in command("--list").stdout
