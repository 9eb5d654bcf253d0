"""A run that fails or is refused leaves every file as it was."""

import json
import os
import resource
import signal
import subprocess
import time
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from command_support import bands_of, command, create, crs_of, noise, read, run, snapshot
from gdal_features import (
    HAS_COMMAND,
    needs_command,
    require_driver,
)
from osgeo import gdal, ogr


@contextmanager
def refused(folder, words):
    before = snapshot(folder)
    with pytest.raises(RuntimeError, match=words):
        yield
    assert snapshot(folder) == before


def test_an_existing_file_needs_overwrite(folder):
    run("in.tif", "out.tif", "min")
    with refused(folder, "--overwrite"):
        run("in.tif", "out.tif", "max")


def test_overwriting_drops_the_old_overviews_and_statistics(folder):
    run("in.tif", "out.tif", "min", creation_option="TFW=YES")
    with gdal.Open("out.tif") as old:
        old.BuildOverviews("NEAREST", [2])
        old.GetRasterBand(1).ComputeStatistics(False)
    run("in.tif", ".//out.tif", "max", overwrite=True, creation_option="TFW=YES")
    assert sorted(os.listdir()) == ["in.tif", "out.tfw", "out.tif"]
    for name in ["out.tif.vat.dbf", "out.tif.OVR"]:
        (folder / name).write_text("old")
    run("in.tif", "out.tif", "max", overwrite=True)
    assert sorted(os.listdir()) == ["in.tif", "out.tif"]
    np.testing.assert_array_equal(read("out.tif"), read("GPUFILTER:max:in.tif"))


def test_overwriting_drops_side_files_that_have_only_the_stem():
    run("in.tif", "out.png", creation_option="WORLDFILE=YES")
    os.remove("out.png.aux.xml")
    run("in.tif", "out.png", overwrite=True)
    assert not os.path.exists("out.wld")

    run("in.tif", "out.tif")
    with gdal.config_option("USE_RRD", "YES"), gdal.Open("out.tif") as old:
        old.BuildOverviews("NEAREST", [2])
    assert os.path.exists("out.aux")
    run("in.tif", "out.tif", overwrite=True)
    assert not os.path.exists("out.aux")


def test_the_side_files_of_other_datasets_stay():
    gdal.Translate("out.tiff", "in.tif", creationOptions=["PROFILE=BASELINE", "TFW=YES"]).Close()
    with ogr.GetDriverByName("ESRI Shapefile").CreateDataSource("out.shp") as shapes:
        shapes.CreateLayer("out", crs_of(4326))
    run("in.tif", "out.tif")
    run("in.tif", "out.tif", overwrite=True)
    assert {"out.tfw", "out.prj"} <= set(os.listdir())


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("output", ["scene.dat", "scene"])
def test_the_header_of_another_raster_is_not_replaced(folder, output, overwrite):
    create("scene.bsq", noise(3), driver="ENVI").Close()
    with refused(folder, "scene.hdr, which belongs to scene.bsq"):
        run("in.tif", output, output_format="ENVI", overwrite=overwrite)


def test_a_new_header_does_not_take_another_raster_over(folder):
    create("scene.dat", driver="ENVI").Close()
    with refused(folder, "scene.dat.hdr, which belongs to scene.dat"):
        run("scene.dat", "scene.dat.smooth", "mean", output_format="ENVI")


def test_overwriting_drops_a_header_that_would_hide_the_new_one():
    run("in.tif", "out.dat", output_format="ENVI", creation_option="SUFFIX=ADD")
    run("in.tif", "out.dat", "mean", output_format="ENVI", overwrite=True)
    np.testing.assert_array_equal(read("out.dat"), read("GPUFILTER:mean:in.tif"))


def test_a_file_that_a_side_file_would_replace_needs_overwrite(folder):
    (folder / "scene.hdr").write_text("notes")
    with pytest.raises(RuntimeError, match="scene.hdr already exists"):
        run("in.tif", "scene.dat", output_format="ENVI")
    assert (folder / "scene.hdr").read_text() == "notes"


def test_appending_is_refused_rather_than_replacing_the_file(folder):
    run("in.tif", "out.gpkg")
    with refused(folder, "convert --append"):
        run("in.tif", "out.gpkg", overwrite=True, creation_option="APPEND_SUBDATASET=YES")


def test_a_cog_is_refused_if_it_would_lose_the_masks():
    with create("holes.tif", noise(2)) as dataset:
        for band in bands_of(dataset):
            band.SetNoDataValue(7)
    with pytest.raises(RuntimeError, match="mask for each band"):
        run("holes.tif", "out.tif", "range,type=UInt16", output_format="COG")
    run("holes.tif", "out.tif", "range,type=Int16", output_format="COG")
    np.testing.assert_array_equal(read("out.tif") == -32768, noise(2) == 7)


def test_a_file_gets_no_previews_from_a_filtered_input():
    create("large.tif", noise(height=600, width=600)).Close()
    for output, option in [("exact.tif", ""), ("out.tif", ",overviews=preview")]:
        run(f"GPUFILTER:stddev{option}:large.tif", output, "max", output_format="COG")
    np.testing.assert_array_equal(read("vrt://out.tif?ovr=0"), read("vrt://exact.tif?ovr=0"))


@pytest.mark.parametrize(
    ("output", "output_format"),
    [("out.img", "ENVI"), ("out", "ENVI"), ("out.zarr", "Zarr"), ("out.vrt", "VRT")],
)
def test_formats_with_several_files_or_a_folder_are_replaced(output, output_format):
    run("in.tif", output, "min", output_format=output_format)
    run("in.tif", output, "max", output_format=output_format, overwrite=True)
    np.testing.assert_array_equal(read(output), read("GPUFILTER:max:in.tif"))
    assert not [name for name in os.listdir() if name.startswith(".")]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("in.tif", "in.tif"),
        ("in.tif", "../rasters/in.tif"),
        ("link.tif", "in.tif"),
        ("in.tif", "link.tif"),
        ("GPUFILTER:min:in.tif", "in.tif"),
        ("GTIFF_DIR:1:in.tif", "in.tif"),
        ("inner.vrt", "inner.vrt"),
        ("outer.vrt", "inner.vrt"),
        ("outer.vrt", "in.tif"),
        ("recipe.gdalg.json", "in.tif"),
        ("/vsicached?file=in.tif", "in.tif"),
        ("/vsisubfile/0,in.tif", "in.tif"),
    ],
)
def test_the_input_is_never_overwritten(folder, source, output):
    os.symlink("in.tif", "link.tif")
    run("in.tif", "inner.vrt", vrt_form="processed" if HAS_COMMAND else "source")
    gdal.BuildVRT("outer.vrt", ["inner.vrt"]).Close()
    if source == "recipe.gdalg.json":
        run("outer.vrt", source)
    with refused(folder, "the input is read from it"):
        run(source, output, overwrite=True)


@pytest.mark.parametrize(
    ("source", "output", "output_format"),
    [
        ("index.gti.gpkg", "in.tif", "GTiff"),
        ("GTI:index.gti.gpkg", "in.tif", "GTiff"),
        ("index.gti", "in.tif", "GTiff"),
        ("deep.gti.gpkg", "in.tif", "GTiff"),
        ("/vsizip/in.zip/in.tif", "in.zip", "GTiff"),
        ("/vsizip/{in.zip}/in.tif", "in.zip", "GTiff"),
        ('ZARR:"in.zarr":/in', "in.zarr", "Zarr"),
    ],
)
def test_tiles_and_containers_of_the_input_are_never_overwritten(
    folder, source, output, output_format
):
    if ".gti" in source:
        require_driver("GTI")
        gdal.TileIndex("index.gti.gpkg", ["in.tif"])
        gdal.TileIndex("other.gpkg", ["in.tif"], gtiFilename="index.gti")
        gdal.Translate("tile.vrt", "in.tif").Close()
        gdal.TileIndex("deep.gti.gpkg", ["tile.vrt"])
    gdal.Translate("in.zarr", "in.tif", format="Zarr").Close()
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.tif")
    with refused(folder, "the input is read from it"):
        run(source, output, output_format=output_format, overwrite=True)


@pytest.mark.parametrize(
    "line",
    ["calc --input A=in.tif --calc sum --dialect builtin", "mosaic i*.tif", "mosaic @list.txt"],
)
@needs_command
def test_the_inputs_of_a_stored_command_are_never_overwritten(folder, line):
    (folder / "list.txt").write_text("in.tif\n")
    stored = {
        "type": "gdal_streamed_alg",
        "command_line": f"gdal raster {line} --of stream streamed",
    }
    (folder / "job.gdalg.json").write_text(json.dumps(stored))
    with pytest.raises(RuntimeError, match="the input is read from it"):
        run("job.gdalg.json", "in.tif", overwrite=True)


def test_a_side_file_of_the_input_is_never_overwritten(folder):
    create("scene.bil", driver="ENVI").Close()
    with refused(folder, "scene.hdr, because the input is read from it"):
        run("scene.bil", "scene.img", "mean", output_format="ENVI")


@pytest.mark.parametrize("name", ["out.tif", "out.tif.ovr"])
def test_a_folder_is_not_overwritten(folder, name):
    (folder / name).mkdir()
    (folder / name / "notes.txt").write_text("keep")
    with refused(folder, "not a regular file"):
        run("in.tif", "out.tif", overwrite=True)


@pytest.mark.parametrize("room", [300, 60000])
@pytest.mark.parametrize(
    ("output", "output_format"),
    [("out.tif", "GTiff"), ("out.tif", "COG"), ("out.png", "PNG"), ("out.img", "ENVI")],
)
def test_a_full_disk_keeps_the_old_file(folder, room, output, output_format):
    create("large.tif", noise(height=300, width=300)).Close()
    run("in.tif", output, output_format=output_format)
    assert_fails_with_room(folder, room, "--of", output_format, "large.tif", output)


@pytest.mark.parametrize("output", ["out.vrt", "out.gdalg.json"])
def test_a_full_disk_keeps_the_old_virtual_file(folder, output):
    run("in.tif", output)
    assert_fails_with_room(folder, 50, "in.tif", output)


def assert_fails_with_room(folder, room, *arguments):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    before = snapshot(folder)
    result = command(
        "--filter", "min,size=1", "--overwrite", *arguments, preexec_fn=limit_file_size
    )
    assert result.returncode == 1
    assert f"can't write {arguments[-1]}" in result.stderr
    assert snapshot(folder) == before


@pytest.mark.parametrize("room", [50 * 1024, 700 * 600 - 100])
@pytest.mark.parametrize("driver", ["EHdr", "ENVI", "RRASTER", "VICAR", "ILWIS"])
def test_a_write_error_fails_the_run_whatever_the_driver_returns(folder, driver, room):
    create("large.tif", noise(height=600, width=700)).Close()
    output = {"EHdr": "out.bil", "RRASTER": "out.grd", "ILWIS": "out.mpr"}.get(driver, "out.dat")
    run("in.tif", output, output_format=driver)
    assert_fails_with_room(folder, room, "--of", driver, "large.tif", output)


def test_a_file_that_cannot_grow_by_its_last_step_fails_the_run(folder):
    # PCIDSK grows a file in steps, so one that is refused stays well under the limit.
    create("large.tif", noise(height=600, width=700)).Close()
    run("large.tif", "out.pix", "min,size=1")
    assert_fails_with_room(folder, os.path.getsize("out.pix") - 100, "large.tif", "out.pix")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@needs_command
def test_a_signal_leaves_no_trace(folder, number):
    create("large.tif", noise(height=2000, width=2000)).Close()
    run("in.tif", "out.tif")
    before = snapshot(folder)
    arguments = ["--filter", "bilateral,size=301,sigma_value=9", "--overwrite", "-q"]
    with subprocess.Popen(
        ["gdal", "raster", "gpufilter", *arguments, "large.tif", "out.tif"],
        env=os.environ | {"GPUFILTER_DEVICE": "cpu"},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(folder.glob(".gpufilter-*/out.tif")):
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number
    assert snapshot(folder) == before


def test_the_kernel_file_is_not_overwritten(folder):
    (folder / "kernel.asc").write_text("1 2 1")
    with refused(folder, "kernel file"):
        run("in.tif", "./kernel.asc", "convolve", kernel_file="kernel.asc", overwrite=True)


def test_overwriting_keeps_a_file_private():
    run("in.tif", "out.tif")
    os.chmod("out.tif", 0o600)
    run("in.tif", "out.tif", "max", overwrite=True, creation_option="TFW=YES")
    assert [os.stat(name).st_mode & 0o777 for name in ["out.tif", "out.tfw"]] == [0o600, 0o600]


@pytest.mark.parametrize("extension", ["tif", "vrt", "gdalg.json"])
def test_overwriting_a_link_replaces_its_target(folder, extension):
    link, target = f"out.{extension}", f"store/real.{extension}"
    os.mkdir("store")
    run("in.tif", target, "min")
    (folder / f"{target}.aux.xml").write_text("<PAMDataset/>")
    os.symlink(target, link)
    run("in.tif", link, "max", overwrite=True)
    assert os.readlink(link) == target
    assert os.listdir("store") == [f"real.{extension}"]
    for name in [link, target]:
        np.testing.assert_array_equal(read(name), read("GPUFILTER:max:in.tif"))


@pytest.mark.parametrize("linked", [["bil"], ["bil", "hdr"]])
def test_a_link_and_its_target_both_get_the_new_side_files(linked):
    os.mkdir("store")
    run("in.tif", "store/real.bil")
    for extension in linked:
        os.symlink(f"store/real.{extension}", f"out.{extension}")
    for text in ["sum", "mean"]:
        run("in.tif", "out.bil", text, overwrite=True)
    for name in ["out.bil", "store/real.bil"]:
        np.testing.assert_array_equal(read(name), read("GPUFILTER:mean:in.tif"))
        assert "32N" in gdal.Info(name)


def test_a_header_that_is_a_link_is_not_written_through(folder):
    run("in.tif", "a.dat", output_format="ENVI")
    (folder / "b.dat").write_bytes((folder / "a.dat").read_bytes())
    os.symlink("a.hdr", "b.hdr")
    run("in.tif", "b.dat", "mean", output_format="ENVI", overwrite=True)
    np.testing.assert_array_equal(read("a.dat"), read("GPUFILTER:median:in.tif"))
    np.testing.assert_array_equal(read("b.dat"), read("GPUFILTER:mean:in.tif"))


def test_an_error_that_harms_no_file_is_only_a_warning():
    with create("void.tif", noise() * 0) as void:
        void.GetRasterBand(1).SetNoDataValue(0)
    result = command(
        "--filter", "max", "--of", "COG", "--co", "STATISTICS=YES", "void.tif", "out.tif"
    )
    assert result.returncode == 0
    assert not read("out.tif").any()


@pytest.mark.parametrize(("driver", "output"), [("ENVI", "out.dat"), ("netCDF", "out.nc")])
def test_no_file_names_the_staging_folder(folder, driver, output):
    require_driver(driver)
    run("in.tif", output, output_format=driver)
    assert not any(b".gpufilter-" in contents for contents in snapshot(folder).values())
    np.testing.assert_array_equal(read(output), read("GPUFILTER:median:in.tif"))


@pytest.mark.parametrize("output", ["out.tif", "out.png", "out.vrt"])
def test_cancelling_keeps_the_old_file(folder, output):
    run("in.tif", output)
    with refused(folder, "cancelled"):
        run("in.tif", output, "max", overwrite=True, progress=lambda done, *_: done < 0.5)


def test_a_truncated_input_leaves_no_output(folder):
    create("cut.tif", noise(height=900, width=900)).Close()
    os.truncate("cut.tif", 400000)
    with pytest.raises(RuntimeError, match="cut.tif"):
        run("cut.tif", "out.tif")
    assert sorted(os.listdir()) == ["cut.tif", "in.tif"]


def test_an_output_that_fits_is_written_though_its_temporary_file_does_not():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    stripes = (np.arange(1500 * 1024).reshape(1, 1500, 1024) // 10240).astype(np.uint8)
    create("large.tif", stripes).Close()
    arguments = ["--filter", "max", "--of", "COG", "large.tif", "out.tif"]
    result = command(*arguments, preexec_fn=limit_file_size, check=True)
    assert result.stderr.count("no room for a temporary file") == 1
    assert np.array_equal(read("out.tif"), read("GPUFILTER:max:large.tif"))
