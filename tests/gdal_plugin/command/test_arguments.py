"""The command's arguments, from the shell and from Python."""

import json
import resource
import shutil

import numpy as np
import pytest
from command_support import command, create, noise, read, run
from gdal_features import needs_command
from osgeo import gdal
from scipy import ndimage


def test_filters_run_in_the_order_given_with_a_progress_bar():
    result = command(
        *("--filter", "median,size=5,edge=nearest", "--filter", "max,edge=nearest"),
        *("--co", "COMPRESS=DEFLATE", "--of", "COG", "in.tif", "out.tif"),
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "100 - done" in result.stdout
    median = ndimage.median_filter(noise()[0], 5, mode="nearest")
    np.testing.assert_array_equal(read("out.tif"), ndimage.maximum_filter(median, 3))
    structure = gdal.Open("out.tif").GetMetadata("IMAGE_STRUCTURE")
    assert (structure["LAYOUT"], structure["COMPRESSION"]) == ("COG", "DEFLATE")


def test_quiet_prints_nothing():
    result = command("-q", "--filter", "min", "in.tif", "out.png")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    np.testing.assert_array_equal(read("out.png"), ndimage.minimum_filter(noise()[0], 3))


@pytest.mark.parametrize("output_format", ["MEM", "stream", "VRT"])
@needs_command
def test_python_filters_a_dataset_in_memory(output_format):
    source = create("", driver="MEM")
    with gdal.Run(
        "raster", "gpufilter", input=source, output="", filter="max", output_format=output_format
    ) as algorithm:
        result = algorithm.Output()
    del source
    np.testing.assert_array_equal(result.ReadAsArray(), ndimage.maximum_filter(noise()[0], 3))


def test_an_open_dataset_is_filtered_as_it_is_now():
    source = create("changing.tif")
    source.FlushCache()
    source.WriteArray(np.full((1, 1), 255, np.uint8), 4, 4)
    run(source, "/vsimem/now/out.tif", "max")
    assert read("/vsimem/now/out.tif")[5, 5] == 255
    assert gdal.ReadDir("/vsimem/now") == ["out.tif"]
    gdal.RmdirRecursive("/vsimem/now")


def test_a_file_of_pixels_gets_no_approximate_overviews():
    create("large.tif", noise(height=1100, width=1100)).Close()
    options = {"creation_option": "COPY_SRC_OVERVIEWS=YES"}
    run("large.tif", "out.tif", "min,overviews=preview", **options)
    run("large.tif", "out.vrt", "min,overviews=preview")
    exact, virtual = gdal.Open("out.tif"), gdal.Open("out.vrt")
    assert exact.GetRasterBand(1).GetOverviewCount() == 0
    assert virtual.GetRasterBand(1).GetOverviewCount() > 0


def test_list_and_help_come_from_the_catalogue():
    listing = command("--list")
    assert listing.returncode == 0
    for words in ["min, erode", "gamma_map", "q (required)", "square, circle or annulus"]:
        assert words in listing.stdout
    for words in ["classes=[", "a number or a list", "or all", "For guided. The band"]:
        assert words in " ".join(listing.stdout.split())
    assert gdal.Run("raster", "gpufilter", list=True).Output() in listing.stdout
    assert "blackhat" in command("--help").stdout


def test_devices_lists_the_gpus_or_says_why_there_are_none():
    result = command("--devices")
    assert result.returncode == 0
    assert result.stdout.startswith(("cuda:0 ", "No GPU: "))
    assert "\ncpu " in result.stdout


def test_json_usage_names_every_argument():
    usage = json.loads(command("--json-usage").stdout)
    arguments = {argument["name"]: argument for argument in usage["input_arguments"]}
    assert {"input", "filter", "kernel-file", "overwrite", "list", "devices"} <= set(arguments)
    assert arguments["vrt-form"]["choices"] == ["source", "pixel-function", "processed"]


def cap_address_space():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("in.tif out.tif", "--filter is required"),
        ("--filter median in.tif", "an input and an output"),
        ("--filter medain in.tif out.tif", "did you mean 'median'"),
        ("--filter median,size=99999 in.tif out.vrt", "301"),
        ("--filter median,bands=[2] in.tif out.vrt", "no band 2"),
        ("--filter median,bands=[2] in.tif out.gdalg.json", "no band 2"),
        ("--filter median absent.tif out.tif", "absent.tif"),
        ("--filter median in.tif out.what", "give --of"),
        ("--filter median in.tif absent/out.tif", "absent/out.tif: No such file"),
        ("--filter median --vrt-form processed in.tif out.tif", "--vrt-form is for VRT"),
        ("--filter min,overviews=preview --vrt-form processed in.tif o.vrt", "--vrt-form source"),
        ("--filter convolve --kernel-file absent.txt in.tif out.tif", "absent.txt: it can't be"),
        ("--filter convolve --kernel-file in.tif in.tif out.tif", "kernel file in.tif: line"),
        ("--filter min " * 17 + "in.tif out.tif", "16 filters"),
        ("--filter min --config GPUFILTER_DEVICE=gpu in.tif out.tif", "cuda:N"),
        ("--filter min --config GPUFILTER_GPU_MEMORY=lots in.tif out.tif", "60MB"),
    ],
)
def test_a_bad_line_names_the_cause_and_writes_nothing(folder, line, words):
    result = command(*line.split(), preexec_fn=cap_address_space)
    assert result.returncode == 1
    assert words in result.stderr
    assert [path.name for path in folder.iterdir()] == ["in.tif"]


@pytest.mark.parametrize("output", ["out.vrt", "out.gdalg.json"])
def test_a_kernel_file_is_copied_into_the_output(folder, output):
    (folder / "k.csv").write_bytes(b"\xef\xbb\xbf3 1\r\n0,5;0;-2\r\n")
    run("in.tif", output, ["min", "convolve,edge=nearest"], kernel_file="k.csv")
    (folder / "k.csv").unlink()
    eroded = ndimage.minimum_filter(noise()[0], 3).astype(float)
    expected = ndimage.correlate(eroded, [[0.5, 0, -2]], mode="nearest")
    np.testing.assert_allclose(read(output), expected, atol=1e-3)


@pytest.mark.parametrize(("kind", "prefix"), [("zip", "/vsizip/"), ("tar", "/vsitar/")])
def test_a_kernel_file_may_be_in_an_archive(folder, kind, prefix):
    (folder / "k.txt").write_text("0 2 0")
    archive = shutil.make_archive("kernels", kind, folder, "k.txt")
    run("in.tif", "out.tif", ["convolve,edge=nearest"], kernel_file=f"{prefix}{archive}/k.txt")
    np.testing.assert_array_equal(read("out.tif"), 2.0 * noise()[0])


def test_a_kernel_file_needs_exactly_one_filter_to_go_to(folder):
    (folder / "k.txt").write_text("1 1 1")
    with pytest.raises(RuntimeError, match="several"):
        run("in.tif", "out.vrt", ["min", "max"], kernel_file="k.txt")
    with pytest.raises(RuntimeError, match="needs a filter that takes a kernel"):
        run("in.tif", "out.vrt", ["min,size=3", "sobel"], kernel_file="k.txt")
    run("in.tif", "out.vrt", ["min,size=3", "max"], kernel_file="k.txt")
    assert "GPUFILTER:max,kernel=[[1,1,1]]:" in (folder / "out.vrt").read_text()


def test_standard_output_holds_only_the_raster():
    run("in.tif", "out.xyz")
    printed = command("--filter", "median", "--of", "XYZ", "in.tif", "/vsistdout/").stdout
    with open("out.xyz") as written:
        assert printed == written.read()
