"""VRT and GDALG outputs: the same raster as the dataset name gives, from anywhere."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_support import bands_of, command, create, noise, read, run
from gdal_features import (
    HAS_PROCESSING_STEP,
    require_command,
)
from osgeo import gdal
from scipy import ndimage

EXAMPLES = Path(__file__).resolve().parents[3] / "metadata" / "examples"
FORMS = ["source", "pixel-function", "processed", "gdalg"]
DILATED = ndimage.maximum_filter(noise()[0], 3)


def write(source, stem, form, filters="max", **options):
    output = f"{stem}.gdalg.json" if form == "gdalg" else f"{stem}.vrt"
    run(source, output, filters, **options, **({} if form == "gdalg" else {"vrt_form": form}))
    return output


def with_nodata():
    cells = noise(2, dtype=np.int16)
    cells[:, 5:9, 7:12] = -5
    with create("rich.tif", cells) as dataset:
        dataset.SetMetadataItem("SURVEY", "a & b")
        for band in bands_of(dataset):
            band.SetNoDataValue(-5)
            band.SetScale(0.5)
            band.SetUnitType("m")
            band.SetDescription(f"<{band.GetBand()}>")


def with_alpha():
    cells = noise(4)
    cells[3] = np.where(cells[3] < 40, 0, 255)
    create("rich.tif", cells, options=["PHOTOMETRIC=RGB", "ALPHA=YES"]).Close()


def with_mask():
    with create("rich.tif", noise(2)) as dataset:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(noise()[0] < 40, 0, 255))


def with_large_integers():
    with create("rich.tif", noise(2, dtype=np.int32) + 2**30) as dataset:
        dataset.SetGCPs([gdal.GCP(9, 47, 0, 1, 2)], dataset.GetSpatialRef())


def traits(name, with_names):
    with gdal.Open(name) as dataset:
        bands = [
            {
                "cells": band.ReadAsArray(),
                "valid": band.GetMaskBand().ReadAsArray(),
                "type": band.DataType,
                "nodata": band.GetNoDataValue(),
                "meaning": (band.GetScale() or 1, band.GetOffset() or 0, band.GetUnitType()),
                "name": (with_names and band.GetDescription(), band.GetColorInterpretation()),
            }
            for band in bands_of(dataset)
        ]
        place = (
            dataset.GetGeoTransform(),
            dataset.GetGCPCount(),
            dataset.GetMetadata() | {"GPUFILTER_NEEDS": "only a VRT has it"},
        )
        return bands, place, dataset.GetSpatialRef() and dataset.GetSpatialRef().GetName()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", [with_nodata, with_alpha, with_mask, with_large_integers])
@pytest.mark.parametrize(
    "filters",
    [
        ["median,size=5,nodata=propagate"],
        ["mean,nodata=fill,bands=[2]"],
        ["count,bands=[2,1]"],
        ["variety,type=Int32,bands=[2,1]"],
        ["min,bands=[2,1]", "sum,kernel=[[1,-0.5,2]],type=Int16"],
    ],
)
def test_every_form_equals_the_dataset_name(form, make, filters):
    make()
    name = "".join(f"GPUFILTER:{text}:" for text in reversed(filters)) + "rich.tif"
    with_names = form != "gdalg"  # GDAL's GDALG driver hides every band's description
    output = write("rich.tif", "out", form, filters)
    np.testing.assert_equal(traits(output, with_names), traits(name, with_names))


def test_a_processed_vrt_warns_of_a_mask_that_a_warp_would_overlook():
    with_mask()
    arguments = ["--filter", "max", "--vrt-form", "processed"]
    assert "gdalwarp" in command(*arguments, "rich.tif", "masked.vrt").stderr
    assert command(*arguments, "in.tif", "plain.vrt").stderr == ""


def test_a_processed_vrt_has_wide_blocks():
    cells = noise(height=300, width=2100)
    create("wide.tif", cells).Close()
    output = write("wide.tif", "out", "processed")
    with gdal.Open(output) as dataset:
        assert dataset.GetRasterBand(1).GetBlockSize() == [1024, 256]
    np.testing.assert_array_equal(read(output), ndimage.maximum_filter(cells[0], 3))


def test_bands_of_several_types_cannot_be_processed_as_they_are():
    create("floats.tif", noise(dtype=np.float32)).Close()
    gdal.BuildVRT("stack.vrt", ["in.tif", "floats.tif"], separate=True).Close()
    with pytest.raises(RuntimeError, match="one type"):
        write("stack.vrt", "out", "processed")
    with gdal.quiet_errors():
        cells = read(write("stack.vrt", "out", "processed", "max,type=Float32"))
    np.testing.assert_array_equal(cells, [DILATED, DILATED])


@pytest.mark.parametrize("form", FORMS)
def test_classes_keep_their_palette_and_names(form):
    with create("", driver="MEM") as dataset:
        palette = gdal.ColorTable()
        palette.SetColorEntry(7, (1, 2, 3, 255))
        dataset.GetRasterBand(1).SetColorTable(palette)
        dataset.GetRasterBand(1).SetCategoryNames(["sea", "land"])
        gdal.Translate("classes.tif", dataset).Close()
    result = gdal.Open(write("classes.tif", "out", form, "majority"))
    assert result.GetRasterBand(1).GetColorTable().GetColorEntry(7) == (1, 2, 3, 255)
    assert result.GetRasterBand(1).GetCategoryNames() == ["sea", "land"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "source", ["in.tif", "data/a, b: \"c\" & 'd' <é> высота.tif", "data/50% #1 [x]=y.tif"]
)
@pytest.mark.parametrize("stem", ["out", "maps/out & more"])
def test_an_output_moves_with_its_input(folder, monkeypatch, form, source, stem):
    for name in ["data", "maps"]:
        (folder / name).mkdir()
    os.rename("in.tif", source)
    output = write(source, stem, form)
    monkeypatch.chdir(folder.parent)
    folder.rename("moved")
    np.testing.assert_array_equal(read(f"moved/{output}"), DILATED)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "source", ["GTIFF_DIR:1:in.tif", "GPUFILTER:min,size=1:GTIFF_DIR:1:in.tif"]
)
def test_a_subdataset_moves_with_its_output(folder, monkeypatch, form, source):
    output = write(source, "out", form)
    monkeypatch.chdir(folder.parent)
    folder.rename("moved")
    np.testing.assert_array_equal(read(f"moved/{output}"), DILATED)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("in.tif", {"absolute_path": True}),
        ("/vsizip/in.zip/in.tif", {}),
        ("vrt://in.tif?bands=1", {}),
    ],
)
def test_an_absolute_name_opens_from_anywhere(folder, monkeypatch, form, source, options):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.tif")
    output = write(source, "out", form, **options)
    monkeypatch.chdir(folder.parent)
    shutil.move(folder / output, output)
    np.testing.assert_array_equal(read(output), DILATED)


@pytest.mark.parametrize("form", FORMS)
def test_an_output_in_a_linked_folder_finds_its_input(folder, form):
    (folder.parent / "far" / "away").mkdir(parents=True)
    (folder / "link").symlink_to(folder.parent / "far" / "away")
    np.testing.assert_array_equal(read(write("in.tif", "link/out", form)), DILATED)


@pytest.mark.parametrize("form", FORMS)
def test_open_options_are_kept(form):
    with gdal.Open("in.tif", gdal.GA_Update) as dataset:
        dataset.BuildOverviews("NEAREST", [2])
    assert read(write("in.tif", "out", form, open_option="OVERVIEW_LEVEL=0")).shape == (12, 16)


@pytest.mark.parametrize("form", FORMS)
def test_writing_reads_no_pixel(folder, form):
    create("cut.tif", noise(height=900, width=900)).Close()
    os.truncate("cut.tif", 5000)
    output = write("cut.tif", "out", form)
    with pytest.raises(RuntimeError, match="cut.tif"):
        read(output)


@pytest.mark.parametrize("form", FORMS)
def test_an_input_in_memory_is_refused(form):
    with pytest.raises(RuntimeError, match="only in memory"):
        write(create("in.tif", driver="MEM"), "out", form)


@pytest.mark.parametrize(
    "name", ["source.vrt", "pixel-function.vrt", "processed.vrt", "command.gdalg.json"]
)
def test_the_saved_examples_still_give_their_pixels(name):
    if name == "command.gdalg.json":
        require_command()
    if name == "processed.vrt" and not HAS_PROCESSING_STEP:
        pytest.skip("the processing step needs GDAL 3.9")
    median = ndimage.median_filter(read(EXAMPLES / "hill.asc"), 3, mode="nearest")
    expected = ndimage.uniform_filter(median.astype(float), 3, mode="nearest")
    np.testing.assert_allclose(read(EXAMPLES / name), expected, rtol=1e-5)


@pytest.mark.parametrize("form", ["source", "pixel-function", "processed"])
@pytest.mark.parametrize(("height", "width"), [(1, 5), (5, 1), (1, 1)])
def test_a_raster_of_one_row_or_column_opens_in_every_form(form, height, width):
    create("thin.tif", noise(height=height, width=width)).Close()
    run("thin.tif", "out.vrt", "min", vrt_form=form)
    np.testing.assert_array_equal(read("out.vrt"), read("GPUFILTER:min:thin.tif"))


@pytest.mark.parametrize("output", ["out.vrt", "out.gdalg.json"])
@pytest.mark.parametrize("name", ["C:", "GPKG:", "\\a"])
def test_the_inputs_folder_may_look_like_a_drive(folder, monkeypatch, name, output):
    (folder / name).mkdir()
    (folder / "in.tif").rename(folder / name / "in.tif")
    run(f"./{name}/in.tif", output)
    monkeypatch.chdir(folder.parent)
    expected = read(f"GPUFILTER:median:{folder / name / 'in.tif'}")
    np.testing.assert_array_equal(read(str(folder / output)), expected)
