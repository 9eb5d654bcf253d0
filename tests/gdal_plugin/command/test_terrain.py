"""Terrain filters through every way into GDAL: the same cells, with their units and legend."""

import numpy as np
import pytest
from command_support import OUTPUTS, bands_of, command, create, crs_of, masked, read, run
from osgeo import gdal

LANDFORMS = "flat peak ridge shoulder spur slope hollow footslope valley pit"
# A filter, and its result's type and unit for Int16 heights in feet.
RESULTS = {
    "slope": ("Float32", "degrees"),
    "slope,measure=percent,radius=90m": ("Float32", "percent"),
    "aspect": ("Float32", "degrees"),
    "hillshade": ("Byte", ""),
    "curvature,size=5": ("Float32", "1/ft"),
    "tri": ("Float32", "ft"),
    "tri,z_factor=2": ("Float32", ""),
    "vrm": ("Float32", ""),
    "sky_view,radius=200m": ("Float32", ""),
    "openness": ("Float32", "degrees"),
    "geomorphons": ("Byte", ""),
    "smooth_terrain": ("Float32", "ft"),
    "fill_voids": ("Int16", "ft"),
    "gaussian,sigma=60m": ("Float32", "ft"),
    "median | slope": ("Float32", "degrees"),
    "slope | mean": ("Float32", "degrees"),
    "fill_voids | smooth_terrain | curvature": ("Float32", "1/ft"),
}


def create_dem(height=40, width=50):
    """In feet on longitude and latitude, so that a way in that loses either shows it."""
    y, x = np.mgrid[:height, :width]
    rough = np.random.default_rng(1).integers(0, 9, x.shape)
    cells = (2000 + 150 * np.sin(x / 9.3) * np.cos(y / 7.1) + rough).astype(np.int16)
    cells[10:13, 20:25] = cells[:3, :4] = -32768
    with create("in.tif", cells[None]) as dataset:
        dataset.SetSpatialRef(crs_of(4326))
        dataset.SetGeoTransform([170, 1 / 3600, 0, -44, 0, -1 / 3600])
        dataset.GetRasterBand(1).SetNoDataValue(-32768)
        dataset.GetRasterBand(1).SetUnitType("ft")


def cells_of(text):
    with gdal.Open(f"GPUFILTER:{text}:in.tif") as dataset:
        return masked(dataset)


@pytest.mark.parametrize("output", OUTPUTS)
def test_every_output_holds_the_cells_and_their_unit(output):
    create_dem()
    for text, (kind, unit) in RESULTS.items():
        run("in.tif", output, text, overwrite=True, **OUTPUTS[output])
        with gdal.Open(output) as dataset:
            band = dataset.GetRasterBand(1)
            assert (gdal.GetDataTypeName(band.DataType), band.GetUnitType()) == (kind, unit), text
            np.testing.assert_array_equal(masked(dataset), cells_of(text), text)


def test_a_chain_hands_on_the_grid_and_the_unit():
    create_dem()
    run("in.tif", "median.tif", "median")
    expected = read("GPUFILTER:slope:median.tif")
    for name in ("GPUFILTER:median|slope:in.tif", "GPUFILTER:slope:GPUFILTER:median:in.tif"):
        np.testing.assert_array_equal(read(name), expected)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("text", ["geomorphons", "geomorphons | mode", "median | geomorphons"])
def test_landforms_have_a_legend(text, output):
    create_dem()
    run("in.tif", output, text, **OUTPUTS[output])
    with gdal.Open(output) as dataset:
        band = dataset.GetRasterBand(1)
        assert (band.DataType, band.GetNoDataValue()) == (gdal.GDT_Byte, 0)
        assert band.GetColorInterpretation() == gdal.GCI_PaletteIndex
        assert len({band.GetColorTable().GetColorEntry(code) for code in range(1, 11)}) == 10
        assert band.GetCategoryNames()[1:] == LANDFORMS.split()


def test_a_mean_of_landforms_has_no_legend():
    create_dem()
    with gdal.Open("GPUFILTER:geomorphons | mean:in.tif") as dataset:
        band = dataset.GetRasterBand(1)
        assert (band.GetColorTable(), band.GetCategoryNames()) == (None, None)


@pytest.mark.parametrize("output", ["out.vrt", "function.vrt", "processed.vrt", "out.tif"])
def test_a_stack_names_its_bands_and_each_equals_its_filter(output):
    create_dem()
    bands = {
        "slope_degrees_3": ("slope", "degrees"),
        "slope_percent_3": ("slope,measure=percent", "percent"),
        "aspect_3": ("aspect", "degrees"),
        "hillshade_3": ("hillshade", ""),
        "curvature_mean_15": ("curvature,size=15", "1/ft"),
        "sky_view_10": ("sky_view", ""),
        "openness_negative_300m": ("openness,measure=negative,radius=300m", "degrees"),
        "geomorphons_10": ("geomorphons", ""),
        "gaussian_90m": ("gaussian,sigma=90m", "ft"),
    }
    others = [text for text, _ in bands.values()][2:]
    run("in.tif", output, ";".join(["slope,measure=[degrees,percent]", *others]), **OUTPUTS[output])
    with gdal.Open(output) as dataset:
        assert [band.GetDescription() for band in bands_of(dataset)] == list(bands)
        for band, cells, (text, unit) in zip(
            bands_of(dataset), masked(dataset), bands.values(), strict=True
        ):
            assert band.GetUnitType() == unit, text
            np.testing.assert_allclose(cells, cells_of(text)[0], rtol=1e-5, atol=1e-7, err_msg=text)


@pytest.mark.parametrize(
    "text",
    [
        *("slope", "aspect,size=9", "hillshade", "curvature,size=9", "vrm", "sky_view"),
        *("openness,radius=200m", "smooth_terrain", "fill_voids", "tpi,radius=300m,shape=circle"),
    ],
)
def test_a_preview_shows_the_same_quantity(text):
    create_dem(520, 1040)
    with gdal.Open(f"GPUFILTER:{text},overviews=preview:in.tif") as dataset:
        band = dataset.GetRasterBand(1)
        levels = [band, *map(band.GetOverview, range(band.GetOverviewCount()))]
        valid = [level.ReadAsArray()[level.GetMaskBand().ReadAsArray() != 0] for level in levels]
    exact, *previews = ([cells.mean(), *np.percentile(cells, [2, 98])] for cells in valid)
    assert previews
    for preview in previews:
        np.testing.assert_allclose(preview, exact, rtol=0, atol=(exact[2] - exact[1]) / 10)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("slope,measure=radians", "degrees or percent"),
        ("slope,size=1003", "1001"),
        ("slope,size=303,shape=circle", "301"),
        ("slope,z_factor=0", "z_factor"),
        ("hillshade,altitude=91", "altitude"),
        ("sky_view,size=7", "size"),
        ("sky_view,radius=501", "500"),
        ("sky_view,radius=20km", "limit"),
        ("sky_view,directions=3", "from 4 to 64"),
        ("sky_view,inner=11", "inner"),
        ("geomorphons,flat=-1", "flat"),
        ("smooth_terrain,iterations=21", "20"),
        ("fill_voids,nodata=fill", "nodata"),
        ("gaussian,sigma=90ft", "sigma"),
    ],
)
def test_a_bad_option_is_named(text, words):
    result = command("--filter", text, "in.tif", "out.vrt")
    assert result.returncode == 1
    assert words in result.stderr
