"""The low and high that the command finds for texture."""

import re
from pathlib import Path

import numpy as np
import pytest
from command_support import OUTPUTS, bands_of, command, create, masked, noise, read, run
from osgeo import gdal


def names_in(name):
    with gdal.Open(name) as dataset:
        return [band.GetDescription() for band in bands_of(dataset)]


def ranges_in(name):
    with gdal.Open(name) as dataset:
        texts = [band.GetMetadataItem("GPUFILTER_FILTER") for band in bands_of(dataset)]
    return [tuple(map(float, re.findall(r"(?:low|high)=([^, ]+)", text))) for text in texts]


@pytest.mark.parametrize("output", OUTPUTS)
def test_each_band_gets_its_own_range_which_every_output_records(output, folder):
    cells = noise(2, dtype=np.uint16) * np.uint16([[[1]], [[30]]])
    create("in.tif", cells).Close()
    run("in.tif", output, "texture,measure=[mean,asm]", **OUTPUTS[output])
    assert {file.name for file in folder.glob("in.*")} == {"in.tif"}
    ranges = [(band.min(), band.max()) for band in cells]
    expected = [
        read(f"GPUFILTER:texture,measure={measure},bands={band},low={low},high={high}:in.tif")
        for measure in ("mean", "asm")
        for band, (low, high) in enumerate(ranges, 1)
    ]
    np.testing.assert_allclose(read(output), expected, rtol=1e-5)
    if not output.endswith(".json"):
        assert names_in(output) == [f"B{b}_texture_{m}_7" for m in ("mean", "asm") for b in (1, 2)]
    create("in.tif", cells * 0).Close()  # a scan on opening would now find other ranges
    assert ranges_in(output) == ranges * 2


@pytest.mark.parametrize("kind", [np.int8, np.int16, np.uint32, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("options", [[], ["TILED=YES"]])
def test_the_range_is_of_all_valid_finite_cells_unscaled(kind, options):
    cells = np.full((1, 700, 1100), 50, kind)
    cells[0, -1, -1], cells[0, 300, 5] = 7, 90
    cells[0, 0, :3] = [1, 120, 2]
    if np.issubdtype(kind, np.floating):
        cells[0, 9, :3] = [np.inf, -np.inf, np.nan]
    with create("in.tif", cells, options=options) as dataset:
        band = dataset.GetRasterBand(1)
        band.SetNoDataValue(1)
        band.SetScale(-0.5)
        band.SetOffset(10)
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        band.GetMaskBand().WriteArray(~np.isin(cells[0], [120, 2]) * 255)
    run("in.tif", "out.vrt", "texture")
    assert ranges_in("out.vrt") == [(-35, 6.5)]


@pytest.mark.parametrize("in_memory", [False, True])
def test_in_a_chain_it_is_of_the_link_before(in_memory):
    before = read("GPUFILTER:stddev:in.tif")
    run(gdal.Translate("", "in.tif", format="MEM") if in_memory else "in.tif", "out.tif",
        "stddev | texture")  # fmt: skip
    assert ranges_in("out.tif") == [(before.min(), before.max())]


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        (5, "texture", (5, 6)),
        (np.nan, "texture", (0, 1)),
        (5, "texture,low=2", (2, 5)),
        (5, "texture,low=8", (8, 9)),
        (5, "texture,high=3", (2, 3)),
        (5, "min,type=Byte | texture", ()),
    ],
)
def test_a_constant_or_empty_band_and_a_given_end_leave_a_range(value, text, expected):
    create("in.tif", np.full((1, 9, 9), value, np.float32)).Close()
    run("in.tif", "out.tif", text)
    assert ranges_in("out.tif") == [expected]
    np.testing.assert_array_equal(masked(gdal.Open("out.tif")), np.full((1, 9, 9), value * 0))


def test_the_scan_can_be_cancelled_and_its_progress_only_rises():
    create("in.tif", noise(1, 1500, 1500, np.uint16)).Close()
    seen = []
    with gdal.config_option("GDAL_NUM_THREADS", "1"):
        with pytest.raises(RuntimeError):
            run("in.tif", "out.vrt", "texture", progress=lambda done, *_: done == 0)
        assert not Path("out.vrt").exists()
        run("in.tif", "out.tif", "texture,size=3", progress=lambda done, *_: not seen.append(done))
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_decibels_are_warned_of_once_though_the_scan_reads_them_too():
    create("in.tif", -noise(dtype=np.float32)).Close()
    assert command("--filter", "lee | texture", "in.tif", "out.tif").stderr.count("values=db") == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("texture", ["B1_texture_contrast_7", "B2_texture_contrast_7"]),
        (
            "texture,bands=1,low=0,high=500;texture,bands=1,low=0,high=10",
            ["B1_texture_contrast_7_high500", "B1_texture_contrast_7_high10"],
        ),
    ],
)
def test_names_show_only_the_ranges_that_were_given_even_for_equal_bands(text, names):
    create("in.tif", np.repeat(noise(1, dtype=np.uint16), 2, axis=0)).Close()
    run("in.tif", "out.vrt", text)
    assert names_in("out.vrt") == names
