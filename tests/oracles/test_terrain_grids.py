"""Terrain filters on grids of every shape and unit. Geometry gives the answers."""

import numpy as np
import pytest
from ground_support import (
    NORTH_UP,
    UTM,
    WGS84,
    aspect_of,
    cell_metres,
    hills,
    offsets,
    slope_of,
    turn_between,
    with_voids,
    write_dem,
)
from oracle_support import assert_close, filtered, read, write
from osgeo import gdal

SHAPE = (25, 35)
FOOT, US_FOOT = 0.3048, 1200 / 3937
IN_US_FEET = "EPSG:2263"
NEED_THE_GRID = [
    *("slope", "aspect", "hillshade", "curvature", "vrm"),
    *("sky_view", "openness", "geomorphons", "smooth_terrain"),
]
GRIDS = {
    "oblong": (500000, 10, 0, 5200000, 0, -25),
    "south-up": (500000, 10, 0, 5200000, 0, 10),
    "east to west": (500000, -10, 0, 5200000, 0, -10),
    "rotated": (500000, 8, 6, 5200000, 6, -8),
    "rotated oblong": (500000, 8, 12, 5200000, 6, -16),
    "transposed": (500000, 0, 10, 5200000, -10, 0),
}


@pytest.mark.parametrize("size", [3, 7])
@pytest.mark.parametrize("grid", GRIDS)
def test_east_and_north_are_the_maps(tmp_path, grid, size):
    x, y = offsets(SHAPE, GRIDS[grid])
    r, s, t = -2e-3, 5e-4, 1e-3
    heights = 0.9 * x - 0.8 * y + r * x * x / 2 + s * x * y + t * y * y / 2
    p, q = 0.9 + r * x + s * y, -0.8 + s * x + t * y
    g = p * p + q * q
    source = write_dem(tmp_path / "in.tif", heights, GRIDS[grid])
    for text, expected, tolerance in [
        ("slope", slope_of(p, q), 0.01),
        ("aspect", aspect_of(p, q), 0.01),
        ("hillshade", 1 + 254 * np.maximum(0, (0.5**0.5 + (p - q) / 2) / np.sqrt(1 + g)), 0.51),
        ("curvature,measure=plan", -(r * q * q - 2 * s * p * q + t * p * p) / g**1.5, 2e-7),
    ]:
        # The plane through a whole window is the tangent of a quadric.
        assert_close(
            filtered(f"{text},size={size}", source)[3:-3, 3:-3], expected[3:-3, 3:-3], tolerance
        )


@pytest.mark.parametrize("grid", GRIDS)
def test_horizons_and_smoothing_measure_on_the_ground(tmp_path, grid):
    x, y = offsets(SHAPE, GRIDS[grid])
    pit = write_dem(tmp_path / "pit.tif", np.hypot(x, y), GRIDS[grid])
    assert filtered("openness,radius=100m", pit)[12, 17] == pytest.approx(45, abs=0.01)
    for flat, form in [(44, 10), (46, 1)]:
        assert filtered(f"geomorphons,radius=100m,flat={flat}", pit)[12, 17] == form
    plane = with_voids(0.3 * x - 0.1 * y)
    source = write_dem(tmp_path / "plane.tif", plane, GRIDS[grid])
    assert_close(filtered("smooth_terrain,max_change=100", source), plane, 1e-3)


@pytest.mark.parametrize("text", NEED_THE_GRID)
def test_a_south_up_copy_gives_the_same_map(tmp_path, text):
    heights = with_voids(hills())
    expected = filtered(text, write_dem(tmp_path / "north.tif", heights))
    found = filtered(text, write_dem(tmp_path / "south.tif", heights[::-1], GRIDS["south-up"]))
    assert_close(found[::-1], expected, 1e-4 * (np.nanmax(expected) - np.nanmin(expected)))


@pytest.mark.parametrize(
    ("crs", "unit", "metres_across", "metres_up", "curvature_unit"),
    [
        (UTM, None, 1, 1, "1/m"),
        (UTM, "ft", 1, FOOT, "1/ft"),
        (UTM, "Feet", 1, FOOT, "1/ft"),
        (UTM, "US survey foot", 1, US_FOOT, "1/US ft"),
        (UTM, "cm", 1, 0.01, "1/cm"),
        ('LOCAL_CS["mine",UNIT["metre",1]]', "ft", 1, FOOT, "1/ft"),
        (f"{UTM}+6360", None, 1, US_FOOT, "1/US ft"),
        (f"{UTM}+6360", "m", 1, 1, "1/m"),
        (IN_US_FEET, None, US_FOOT, US_FOOT, "1/US ft"),
        (IN_US_FEET, "metre", US_FOOT, 1, "1/m"),
        (f"{IN_US_FEET}+5703", None, US_FOOT, 1, "1/m"),
    ],
)
def test_the_heights_unit_is_the_bands_or_else_the_crss(
    tmp_path, crs, unit, metres_across, metres_up, curvature_unit
):
    x, y = np.array(offsets(SHAPE)) * metres_across
    heights = (0.5 * x - y * y / 2000) / metres_up
    # A VRT, since a GeoTIFF takes its band's unit from a vertical CRS.
    name = tmp_path / "in.vrt"
    cells = write_dem(tmp_path / "in.tif", heights, crs=None)
    with gdal.Translate(str(name), str(cells), outputSRS=crs) as dataset:
        dataset.GetRasterBand(1).SetUnitType(unit or "")
    assert_close(filtered("slope", name)[1:-1], slope_of(0.5, y / 1000)[1:-1], 0.01)
    with gdal.Open(f"GPUFILTER:curvature,measure=plan:{name}") as dataset:
        assert dataset.GetRasterBand(1).GetUnitType() == curvature_unit
        assert dataset.ReadAsArray()[12, 17] == pytest.approx(metres_up / 500, rel=1e-4)


def test_without_a_crs_no_unit_is_converted(tmp_path):
    rows, columns = np.indices(SHAPE, np.float32)
    bare = write(tmp_path / "bare.tif", columns + rows)
    assert_close(filtered("slope", bare), np.full(SHAPE, slope_of(1, -1)), 0.01)
    assert_close(filtered("aspect", bare), np.full(SHAPE, 315), 0.01)
    placed = write(tmp_path / "placed.tif", 10 * columns, transform=NORTH_UP, unit="ft")
    assert_close(filtered("slope", placed), np.full(SHAPE, 45), 0.01)


@pytest.mark.parametrize("scale", [0.1, -0.1])
@pytest.mark.parametrize(
    "text", ["aspect", "curvature", "openness", "smooth_terrain", "fill_voids"]
)
def test_heights_are_unscaled_first(tmp_path, text, scale):
    stored = np.nan_to_num(with_voids(np.round(10 * hills()))).astype(np.int16)
    source = write_dem(tmp_path / "in.tif", stored, nodata=0)
    scaled = f"vrt://{source}?a_scale={scale}&a_offset=70"
    expected = filtered(text, write_dem(tmp_path / "true.tif", read(scaled)))
    rounding = 0.051 if text == "fill_voids" else 0
    tolerance = rounding + 1e-4 * (np.nanmax(expected) - np.nanmin(expected))
    assert_close(filtered(text, scaled), expected, tolerance)


@pytest.mark.parametrize(
    ("crs", "unit", "ellipsoid"),
    [(WGS84, "", {}), (WGS84, "ft", {}), ("ESRI:104903", "", {"radius": 1737400, "flattening": 0})],
    ids=["metres", "feet", "the Moon"],
)
@pytest.mark.parametrize("step", [-0.5, 0.5], ids=["north-up", "south-up"])
def test_each_row_in_degrees_has_its_own_cell_size(tmp_path, step, crs, unit, ellipsoid):
    transform = (10, 0.25, 0, -170 * step, 0, step)
    rows, columns = np.indices((340, 12), np.float32)
    heights = 9000 * columns + 20000 * rows
    source = write_dem(tmp_path / "in.tif", heights, transform, crs, unit=unit)
    dx, dy = np.array(cell_metres(transform, 340, **ellipsoid)) / (FOOT if unit else 1)
    east, north = 9000 / dx, 20000 / dy * np.sign(step)
    for size in (3, 9):
        for text, formula in [("slope", slope_of), ("aspect", aspect_of)]:
            expected = np.broadcast_to(formula(east, north)[:, None], heights.shape)
            assert_close(filtered(f"{text},size={size}", source), expected, 0.01)


@pytest.mark.parametrize("latitude", [61, -44])
def test_a_dem_in_degrees_agrees_with_its_projected_copy(tmp_path, latitude):
    transform = (9.95, 1 / 3600, 0, latitude + 0.03, 0, -1 / 3600)
    y, x = np.mgrid[:216, :360]
    heights = 900 + 300 * np.sin(x / 31) * np.cos(y / 19) + 80 * np.sin((x + 2 * y) / 29)
    degrees = write_dem(tmp_path / "degrees.tif", heights, transform, WGS84)
    local = {
        "dstSRS": f"+proj=tmerc +lat_0={latitude} +lon_0=10 +datum=WGS84",
        "xRes": 20,
        "yRes": 20,
        "outputBounds": (-2400, -3000, 2400, 3000),
        "errorThreshold": 0,
    }

    def projected(name, output):
        gdal.Warp(str(tmp_path / output), str(name), resampleAlg="cubic", **local).Close()
        return tmp_path / output

    copy = projected(degrees, "copy.tif")

    def both(text):
        warped = read(projected(f"GPUFILTER:{text}:{degrees}", "result.tif"))
        return warped[30:-30, 30:-30], filtered(text, copy)[30:-30, 30:-30]

    # The mean difference, as a share of the range. The two grids' rays meet different cells.
    for text, share in {
        "slope": 0.005,
        "hillshade": 0.005,
        "curvature,radius=100m": 0.005,
        "tpi,radius=300m,shape=circle": 0.005,
        "highpass,sigma=90m": 0.005,
        "sky_view,radius=300m": 0.03,
        "openness,radius=300m,inner=100m": 0.03,
    }.items():
        found, expected = both(text)
        assert np.abs(found - expected).mean() < share * np.ptp(expected), text
    assert np.median(turn_between(*both("aspect"))) < 0.2


@pytest.mark.parametrize("text", NEED_THE_GRID)
def test_a_grid_without_a_cell_size_is_refused(tmp_path, text):
    points = [gdal.GCP(9 + x / 100, 47 - y / 100, 0, x, y) for x in (0, 120) for y in (0, 90)]
    bare = write(tmp_path / "bare.tif", hills())
    gdal.Translate(str(tmp_path / "gcps.tif"), str(bare), GCPs=points, outputSRS=WGS84).Close()
    with pytest.raises(RuntimeError, match="gdalwarp"):
        filtered(text, tmp_path / "gcps.tif")
    assert_close(filtered("tri", tmp_path / "gcps.tif"), filtered("tri", bare))
    rotated = write_dem(tmp_path / "rotated.tif", hills(), (9, 8e-4, 6e-4, 47, 6e-4, -8e-4), WGS84)
    with pytest.raises(RuntimeError, match="rotated"):
        filtered(text, rotated)
