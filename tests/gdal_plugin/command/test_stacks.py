"""Stacks through the command, in every form of output."""

from pathlib import Path

import numpy as np
import pytest
from command_support import OUTPUTS, bands_of, command, create, masked, noise, read, run
from osgeo import gdal
from scipy import ndimage

STACK = "median,size=[3,5]; mean,size=5; count"
NAMES = [
    f"B{band}_{name}" for name in ("median_3", "median_5", "mean_5", "count_3") for band in (1, 2)
]


def with_voids():
    cells = noise(2, dtype=np.uint16)
    cells[:, 5:9, 7:12] = 0
    with create("in.tif", cells) as dataset:
        for band in bands_of(dataset):
            band.SetNoDataValue(0)
    return cells


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("before", ["", "max | "])
def test_every_output_holds_the_stack(output, before):
    with_voids()
    run("in.tif", output, before + STACK, **OUTPUTS[output])
    alone = ["median,size=3", "median,size=5", "mean,size=5", "count"]
    expected = np.concatenate(
        [masked(gdal.Open(f"GPUFILTER:{before}{one}:in.tif")) for one in alone]
    )
    with gdal.Open(output) as dataset:
        assert {band.DataType for band in bands_of(dataset)} == {gdal.GDT_Float64}
        np.testing.assert_array_equal(masked(dataset), expected)
        records = [band.GetMetadataItem("GPUFILTER_FILTER") for band in bands_of(dataset)]
        assert records == [before + one for one in alone for _ in range(2)]
        if not output.endswith(".json"):  # GDAL shows no band names through these
            assert [band.GetDescription() for band in bands_of(dataset)] == NAMES


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_integer_stack_keeps_its_voids(output):
    cells = with_voids()
    run("in.tif", output, "max; variety", **OUTPUTS[output])
    with gdal.Open(output) as dataset:
        assert dataset.GetRasterBand(1).DataType == gdal.GDT_Int32
        assert (np.isnan(masked(dataset)) == (np.concatenate([cells, cells]) == 0)).all()


def test_a_stack_agrees_with_scipy():
    cells = noise(dtype=np.uint16)
    create("in.tif", cells).Close()
    text = "mean,size=[3,7],edge=reflect; stddev,size=7,edge=reflect; median,size=7,edge=reflect"
    assert command("--filter", text, "in.tif", "out.tif").returncode == 0
    values = cells[0].astype(float)
    expected = [
        ndimage.uniform_filter(values, 3),
        ndimage.uniform_filter(values, 7),
        ndimage.generic_filter(values, np.std, 7),
        ndimage.median_filter(values, 7),
    ]
    np.testing.assert_allclose(read("out.tif"), expected, rtol=1e-6)


def test_a_kernel_file_finds_its_filter_within_a_chain_of_stacks():
    create("in.tif").Close()
    Path("kernel.txt").write_text("1 0 -1\n")
    run("in.tif", "out.vrt", "median,size=3 | convolve ; max,size=[3,5]", kernel_file="kernel.txt")
    expected = read("GPUFILTER:median|convolve,kernel=[[1,0,-1]];max,size=[3,5]:in.tif")
    np.testing.assert_array_equal(read("out.vrt"), expected)
