"""Runs the commands of docs/recipes.md as they stand there. NumPy and SciPy are the oracles."""

from pathlib import Path

import numpy as np
import pytest
from manual_support import CELL_METRES, code, disc, hills, read, sections, shell, windows, write
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from scipy import ndimage, signal, stats

rasterio = pytest.importorskip("rasterio")

gdal.UseExceptions()
pytestmark = pytest.mark.filterwarnings(
    "ignore:(Mean of empty|Degrees of freedom|All-NaN):RuntimeWarning"
)

IN_DEGREES = {"crs": "EPSG:4326", "transform": rasterio.Affine(1 / 3600, 0, 7, 0, -1 / 3600, 46)}


def recipe(heading, language="sh"):
    return code("recipes.md", heading, language)


def test_the_page_has_no_recipe_without_a_test():
    tests = Path(__file__).read_text()
    assert [title for title in sections("recipes.md") if f'recipe("{title}"' not in tests] == []


def speckled(intensity, seed):
    """In decibels, with 4.4 looks."""
    speckle = np.random.default_rng(seed).gamma(4.4, 1 / 4.4, intensity.shape)
    return (10 * np.log10(intensity * speckle)).astype(np.float32)


@pytest.mark.parametrize("declared", [True, False], ids=["nodata", "undeclared zeros"])
def test_despeckling_smooths_fields_and_keeps_their_edge_a_ship_and_the_border(declared):
    fields = np.where(np.indices((120, 80))[1] < 40, 0.02, 0.16)
    sar = speckled(fields, 2)
    ship = np.s_[110:113, 20:23]
    sar[ship] += 25
    sar[:, :6] = 0
    write("sar.tif", sar, nodata=0 if declared else None)
    commands = recipe("Despeckle SAR")
    shell(commands if declared else commands.replace("sar.tif", "'vrt://sar.tif?a_nodata=0'"))

    for name in ("refined.tif", "sigma.tif"):
        assert_array_equal(np.isnan(read(name)), sar == 0)
        error = (read(name) - 10 * np.log10(fields))[:100, 6:]
        assert error.std() < 0.5 * sar[:100, 6:40].std()
        assert np.abs(error.mean(axis=0)).max() < 1.5
    assert_allclose(read("sigma.tif")[ship], sar[ship], atol=1e-4)


def test_a_time_series_keeps_each_dates_brightness_and_a_thin_road():
    ground = np.full((60, 40), 0.1)
    ground[:, 20] = 0.01
    gains = [1, 2, 0.5, 1, 1.5, 0.7]
    Path("dates").mkdir()
    for date, gain in enumerate(gains):
        write(f"dates/{date}.tif", speckled(gain * ground, date))
    shell(recipe("Despeckle a SAR time series"))

    for date, gain in enumerate(gains):
        error = read("series.tif", date + 1) - 10 * np.log10(gain * ground)
        assert error.std() < 0.5 * read(f"dates/{date}.tif")[:, :20].std()
        assert np.abs(error.mean(axis=0)).max() < 0.7


def test_voids_close_and_the_coast_and_measured_heights_stay():
    truth = hills(120, 160)
    y, x = np.indices(truth.shape)
    sea = x > 135 + 8 * np.sin(y / 9)
    dem = np.where(sea, -9999, truth)
    dem[5:20:3, 5:120:7] = dem[40:56, 20:36] = dem[30:110, 60:110] = -9999
    write("dem.tif", dem, nodata=-9999, **IN_DEGREES)
    shell(recipe("Fill DEM voids"))

    filled = read("filled.tif")
    assert_array_equal(filled[dem != -9999], dem[dem != -9999])
    assert np.isnan(filled[sea]).all()
    assert np.isnan(filled[70, 85])
    assert_allclose(filled[:, :60], truth[:, :60], atol=0.05 * np.ptp(truth))


def test_a_trough_in_degrees_has_its_slope_aspect_and_curvature():
    north = 30.875 * (30 - np.indices((61, 80))[0])  # the metres in an arc second there
    rise, bend = 0.2 + 1e-4 * north, 1e-4
    write("dem.tif", 0.2 * north + bend * north**2 / 2, **IN_DEGREES)
    shell(recipe("Slope and curvature at any scale"))

    with rasterio.open("terrain.tif") as dataset:
        assert dataset.descriptions[::3] == ("slope_degrees_3", "curvature_mean_300m")
        slope, aspect, *curvatures = dataset.read()[:, 10:-10]
    assert_allclose(slope, np.degrees(np.arctan(rise[10:-10])), atol=0.01)
    assert_allclose(aspect, 180, atol=0.01)
    for curvature in curvatures:
        assert_allclose(curvature, -bend / 2 / (1 + rise[10:-10] ** 2) ** 1.5, rtol=1e-3)


def test_ridges_and_valleys_are_mapped_through_noise():
    waves = 50 * np.cos(np.indices((60, 121))[1] * np.pi / 30)
    write("dem.tif", waves + np.random.default_rng(1).normal(0, 0.2, waves.shape))
    shell(recipe("Map landforms"))

    with gdal.Open("landforms.tif") as dataset:
        band = dataset.GetRasterBand(1)
        assert band.GetNoDataValue() == 0
        names = np.array(band.GetCategoryNames())[band.ReadAsArray()[20:40]]
    assert (names[:, [30, 45, 60]] == ["valley", "slope", "ridge"]).all()


def test_relief_shows_a_ditch_that_runs_towards_the_sun():
    y, x = np.indices((60, 60))
    dem = np.where(x == y, 90, 100).astype(np.float32)
    dem[5, 50] = -9999
    write("dem.tif", dem, nodata=-9999)
    shell(recipe("Visualise relief"))

    hillshade, sky_view, openness = (read("relief.vrt", band) for band in (1, 2, 3))
    shaded = read("shaded.tif")
    assert_allclose(shaded, hillshade * sky_view**2, atol=0.501)
    ditch, field = (30, 30), (45, 15)
    assert hillshade[ditch] == hillshade[field]
    for picture in (sky_view, openness, shaded):
        assert picture[ditch] < 0.9 * picture[field]


def test_each_band_of_tpi_is_the_height_above_its_circle():
    dem = hills(70, 90).astype(np.float64)
    write("dem.tif", dem.astype(np.float32))
    shell(recipe("Multi-scale TPI"))

    for band, metres in enumerate([90, 300, 900], start=1):
        circle = disc(metres // CELL_METRES)
        total, count = (signal.fftconvolve(x, circle, "same") for x in (dem, np.ones_like(dem)))
        assert_allclose(read("tpi.tif", band), dem - total / count, atol=2e-6 * dem.max())


def test_land_cover_loses_stray_cells_and_keeps_its_legend():
    codes = np.array([11, 42, 82], np.uint8)
    rng = np.random.default_rng(3)
    cover = np.kron(rng.choice(codes, (4, 5)), np.ones((12, 12), np.uint8))
    cover = np.where(rng.random(cover.shape) < 0.1, rng.choice(codes, cover.shape), cover)
    cover[:5, :5] = 0
    write("landcover.tif", cover, nodata=0)
    names = [{11: "Water", 42: "Forest", 82: "Crops"}.get(value, "") for value in range(83)]
    with gdal.Open("landcover.tif", gdal.GA_Update) as dataset:
        palette = gdal.ColorTable()
        palette.SetColorEntry(42, (28, 99, 48, 255))
        dataset.GetRasterBand(1).SetColorTable(palette)
        dataset.GetRasterBand(1).SetCategoryNames(names)
    shell(recipe("Clean up land cover"))

    votes = [ndimage.correlate(1.0 * (cover == c), disc(2), mode="constant") for c in codes]
    own = np.take_along_axis(np.array(votes), np.searchsorted(codes, cover)[None], axis=0)[0]
    smallest = np.where(cover, codes[np.argmax(votes, axis=0)], 0)
    expected = np.where(own == np.max(votes, axis=0), cover, smallest)
    assert (expected != smallest).any()
    with gdal.Open("clean.tif") as dataset:
        band = dataset.GetRasterBand(1)
        assert_array_equal(band.ReadAsArray(), expected)
        assert (band.DataType, band.GetNoDataValue()) == (gdal.GDT_Byte, 0)
        assert band.GetColorTable().GetColorEntry(42) == (28, 99, 48, 255)
        assert band.GetCategoryNames() == names


def test_forest_cover_and_diversity_are_of_the_valid_cells_within_300_m():
    codes = np.array([11, 41, 42, 43, 82], np.uint8)
    cover = np.kron(np.random.default_rng(3).choice(codes, (6, 8)), np.ones((7, 7), np.uint8))
    cover[:5, :9] = 0
    write("landcover.tif", cover, nodata=0)
    shell(recipe("Forest cover and diversity"))

    circle = disc(300 // CELL_METRES)
    counts = [ndimage.correlate(1.0 * (cover == c), circle, mode="constant") for c in codes]
    shares = np.where(cover, counts / np.sum(counts, axis=0), np.nan)
    assert_allclose(read("landscape.tif", 1), shares[1:4].sum(axis=0), atol=1e-5)
    assert_allclose(read("landscape.tif", 2), stats.entropy(shares), atol=1e-5)
    with rasterio.open("landscape.tif") as dataset:
        assert dataset.descriptions == ("fraction_300m", "entropy_300m")


def test_the_feature_stack_is_a_cog_whose_bands_hold_what_their_names_say():
    scene = np.random.default_rng(4).integers(1, 6000, (2, 30, 40), np.uint16)
    scene[1, :, 20:] = np.where(np.arange(20) % 2, 100, 2000)  # stripes of the levels 0 and 10
    scene[:, :4, :4] = 0
    write("scene.tif", scene, nodata=0)
    with rasterio.open("scene.tif", "r+") as dataset:
        dataset.descriptions = "red", "nir"
    shell(recipe("A feature stack for a classifier"))

    with rasterio.open("features.tif") as cog:
        assert cog.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert set(cog.dtypes) == {"float32"}
        features = dict(zip(cog.descriptions, cog.read(), strict=True))
    names = ["mean_1", "mean_7", "stddev_7", "texture_contrast_7", "texture_entropy_7"]
    assert list(features) == [f"{band}_{name}" for name in names for band in ("red", "nir")]
    red = read("scene.tif")
    assert all((np.isnan(feature) == np.isnan(red)).all() for feature in features.values())
    assert_array_equal(features["red_mean_1"], red)
    assert_allclose(features["red_stddev_7"], np.nanstd(windows(red, 7), axis=2) + 0 * red, 1e-4)
    # Three of the four directions cross the stripes.
    assert_allclose(features["nir_texture_contrast_7"][:, 23:], 0.75 * 10**2, 1e-5)


def test_a_mosaic_with_a_gap_becomes_a_cog_without_seams():
    whole = hills(60, 600)
    Path("tiles").mkdir()
    for left, top in [(0, 0), (300, 0), (0, 30)]:
        tile = whole[top : top + 30, left : left + 300]
        write(f"tiles/{left}_{top}.tif", tile, left, top, nodata=-9999)
    whole[30:, 300:] = np.nan
    shell(recipe("Filter a mosaic into a COG"))

    median = np.where(np.isnan(whole), np.nan, np.nanmedian(windows(whole, 5), axis=2))
    assert_array_equal(read("smooth.tif"), median.astype(np.float32))
    with rasterio.open("smooth.tif") as cog:
        assert cog.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert cog.overviews(1) == [2]


def test_python_reads_a_window_and_the_whole():
    dem = hills(70, 120)
    dem[30, 50] = np.nan
    write("dem.tif", dem)
    names = {}
    exec(recipe("Read from Python", "python"), names)

    void = np.where(np.isnan(dem), np.nan, 0)
    roughness = (np.nanstd(windows(dem, 9), axis=2) + void)[20:52, 40:104]
    assert_array_equal(names["roughness"].mask, np.isnan(roughness))
    assert_allclose(names["roughness"].filled(np.nan), roughness, rtol=1e-4)
    median = np.nanmedian(windows(dem, 5), axis=2) + void
    assert_array_equal(names["smooth"], median.astype(np.float32))
    assert names["device"] == "cpu"


def test_rasterio_saves_copies_with_their_voids_and_georeferencing():
    dem = hills(70, 120)
    dem[30, 50] = -9999
    write("dem.tif", dem, nodata=-9999)
    exec(recipe("Save a copy with rasterio", "python"), {})

    heights = read("dem.tif")
    median = np.nanmedian(windows(heights, 5), axis=2) + 0 * heights
    assert_allclose(read("median.tif"), median, rtol=1e-6)
    assert_allclose(read("feet.tif"), median / 0.3048, rtol=1e-6)
    with rasterio.open("dem.tif") as source, rasterio.open("feet.tif") as copy:
        assert (copy.crs, copy.transform) == (source.crs, source.transform)


@pytest.mark.parametrize("as_integers", [False, True])
def test_an_array_loses_its_spike_and_keeps_its_mask(as_integers):
    script = recipe("Filter an array", "python")
    if as_integers:
        declared = "heights.filled(-9999))\nsource.GetRasterBand(1).SetNoDataValue(-9999)"
        script = script.replace('heights.astype("float32").filled(np.nan))', declared)
    names = {}
    exec(script, names)

    missing = -9999 if as_integers else None
    assert names["clean"].tolist() == [[3, 4, 5, 6], [4, 5, missing, 7], [5, 6, 7, 8]]
