"""What a layer adds to its file: nodata values, a CRS and open options; and layers with no file."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gdal_features import needs_command
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRasterRange,
)
from qgis_support import assert_filtered, cells, create, in_degrees, noise

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_a_users_nodata_value_is_left_out(toolbox, output):
    layer = QgsRasterLayer(create("holes.tif", noise() % 10))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(7, 7)])
    declared = create("declared.tif", noise() % 10, nodata=7)
    assert_filtered(toolbox.run("mean", INPUT=layer, OUTPUT=output), declared, "mean")


@pytest.mark.parametrize("kind", [np.int16, np.float32])
@pytest.mark.parametrize("nodata", [None, 100])
@pytest.mark.parametrize("container", ["GTiff", "VRT"])
def test_ranges_of_nodata_join_the_files_own(toolbox, kind, nodata, container):
    path = create("holes.tif", noise().astype(kind), nodata)
    if container == "VRT":
        path = toolbox.run("max", INPUT=path, SIZE=1, OUTPUT="holes.vrt")
    layer = QgsRasterLayer(path)
    exclusive = QgsRasterRange.BoundsType.Exclusive
    ranges = [(NAN, 10), (5, 20.5), (50, 60, exclusive), (70, 70), (190, NAN), (1e6, 2e6)]
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(*ends) for ends in ranges])
    values = noise()
    gone = (values <= 20) | ((values > 50) & (values < 60)) | (values == 70) | (values >= 190)
    declared = create(
        "declared.tif", np.where(gone | (values == nodata), -1, values).astype(kind), -1
    )
    assert_filtered(toolbox.run("mean", INPUT=layer), declared, "mean")


@pytest.mark.parametrize(
    ("kind", "values", "ranges", "gone"),
    [
        (np.int32, [123456788, 123456789, 123456790], [(123456789, 123456789)], [1]),
        (np.float32, [-INF, -1e-30, 0, 1e-30, INF], [(0, 0)], [2]),
        (np.float32, [-INF, -1, 0, 1, INF], [(NAN, -1), (1, NAN)], [0, 1, 3, 4]),
        (np.float32, [-INF, -1, 0, 1, INF], [(-INF, -INF), (INF, INF)], [0, 4]),
        (np.float64, [-INF, 0.1, np.nextafter(0.1, 1), 1e300, INF], [(0.1, 0.1)], [1]),
    ],
)
def test_a_users_nodata_takes_its_own_cells_and_changes_no_other(
    toolbox, kind, values, ranges, gone
):
    layer = QgsRasterLayer(create("row.tif", np.array([values], kind), nodata=-5))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(*ends) for ends in ranges])
    expected = cells("row.tif")
    expected[gone] = NAN
    np.testing.assert_array_equal(cells(toolbox.run("max", INPUT=layer, SIZE=1)), expected)


def test_each_band_has_its_own_nodata(toolbox):
    values = noise((2, 20, 20)) % 10
    layer = QgsRasterLayer(create("two.tif", values, nodata=1))
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    layer.dataProvider().setUserNoDataValue(2, [QgsRasterRange(2, 3)])
    invalid = np.isnan(cells(toolbox.run("mean", INPUT=layer)))
    np.testing.assert_array_equal(invalid, [np.zeros((20, 20)), np.isin(values[1], [1, 2, 3])])


def test_nodata_is_given_in_unscaled_values(toolbox):
    with gdal.Open("in.tif", gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetScale(0.1)
        dataset.GetRasterBand(1).SetOffset(5)
    layer = QgsRasterLayer("in.tif")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(5.3, 7.3)])
    invalid = np.isnan(cells(toolbox.run("max", INPUT=layer)))
    np.testing.assert_array_equal(invalid, (noise() >= 3) & (noise() <= 23))


def test_a_crs_override_gives_metres_their_meaning(toolbox):
    layer = QgsRasterLayer(create("mislabelled.tif", epsg=4326))
    assert "latitudes within 90" in toolbox.refusal("mean", INPUT=layer, RADIUS="90m")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:25832"))
    output = toolbox.run("mean", INPUT=layer, RADIUS="90m")
    assert_filtered(output, "in.tif", "mean,size=7")
    assert QgsRasterLayer(output).crs().authid() == "EPSG:25832"


def test_a_crs_override_applies_to_control_points(toolbox):
    points = [gdal.GCP(9 + x / 100, 47 - y / 100, 0, x, y) for x in (0, 50) for y in (0, 40)]
    gdal.Translate("points.tif", "in.tif", GCPs=points, outputSRS="EPSG:4326").Close()
    layer = QgsRasterLayer("points.tif")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4230"))
    assert QgsRasterLayer(toolbox.run("mean", INPUT=layer)).crs().authid() == "EPSG:4230"


@pytest.mark.parametrize(("kind", "nodata"), [(np.float32, -3.4e38), (np.uint8, -9999)])
def test_a_users_nodata_joins_a_value_that_no_cell_holds_exactly(toolbox, kind, nodata):
    values = (noise() % 10).astype(kind)
    if kind == np.float32:
        values[2, 2] = nodata
    band = f'<PAMRasterBand band="1"><NoDataValue>{nodata}</NoDataValue></PAMRasterBand>'
    path = create("holes.tif", values)
    Path("holes.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    layer = QgsRasterLayer(path)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(7, 7)])
    invalid = np.isnan(cells(toolbox.run("mean", INPUT=layer)))
    np.testing.assert_array_equal(invalid, (values == 7) | (values < 0))


@pytest.mark.parametrize("name", ["in.tif", "in.vrt"])
def test_open_options_are_honoured(toolbox, name):
    gdal.Translate("in.vrt", "in.tif").Close()
    for file in ("in.vrt", "in.tif"):
        with gdal.Open(file, gdal.GA_Update) as dataset:
            dataset.BuildOverviews("AVERAGE", [2])
    layer = QgsRasterLayer(f"{name}|option:OVERVIEW_LEVEL=0")
    assert_filtered(toolbox.run("mean", INPUT=layer), "vrt://in.tif?ovr=0", "mean")


def test_subdatasets_and_archives_are_read(toolbox, folder, monkeypatch):
    gdal.Translate("in.nc", "in.tif").Close()
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.tif")
    names = ['NETCDF:"in.nc":Band1', f"/vsizip/{folder}/in.zip/in.tif"]
    outputs = [
        folder / toolbox.run("mean", INPUT=QgsRasterLayer(name), OUTPUT=f"{i}.vrt")
        for i, name in enumerate(names)
    ]
    monkeypatch.chdir("..")
    for output in outputs:
        assert_filtered(output, folder / "in.tif", "mean")


@pytest.mark.parametrize("assigns_crs", [False, True])
@pytest.mark.parametrize("kind", ["uri", pytest.param("command", marks=needs_command)])
def test_a_virtual_output_outlives_a_temporary_virtual_input(toolbox, kind, assigns_crs):
    files = [shutil.copy("in.tif", QgsProcessingUtils.generateTempFilename("in.tif"))]
    name = f"vrt://{files[0]}?bands=1"
    if kind == "command":
        name = QgsProcessingUtils.generateTempFilename("same.gdalg.json")
        files.append(toolbox.run("max", INPUT=files[0], SIZE=1, OUTPUT=name))
    layer = QgsRasterLayer(name)
    if assigns_crs:
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    output = toolbox.run("mean", INPUT=layer)
    for file in files:
        os.remove(file)
    assert_filtered(output, "in.tif", "mean")


def test_odd_characters_in_paths_survive(toolbox):
    Path("a, b & ü:地").mkdir()
    source = shutil.copy("in.tif", "a, b & ü:地/i'n <1>.tif")
    first = toolbox.run("median", INPUT=source, OUTPUT="TEMPORARY_OUTPUT")
    output = toolbox.run("mean", INPUT=first, OUTPUT="a, b & ü:地/é.vrt")
    assert_filtered(output, "in.tif", "median", "mean")


def test_a_layer_of_web_tiles_is_refused(toolbox, folder):
    layer = QgsRasterLayer(f"type=xyz&url=file://{folder}/{{z}}/{{x}}/{{y}}.png", "Streets", "wms")
    assert layer.isValid()
    assert "'Streets' comes from QGIS's wms provider" in toolbox.refusal("median", INPUT=layer)


def first_band(name):
    bands = cells(name)
    return bands[0] if bands.ndim == 3 else bands


@pytest.mark.parametrize(
    "name",
    [
        "RGB.byte.tif",
        "RGBA.byte.tif",
        "RGB2.byte.tif",
        "rotated.tif",
        "float_raster_with_nodata.tif",
        "cog_gcps.tif",
        "nlcd.tif",
    ],
)
def test_real_rasters_keep_their_validity_through_inlining_and_overrides(toolbox, name):
    data = os.environ.get("GPUFILTER_TEST_DATA") or pytest.skip("GPUFILTER_TEST_DATA is not set")
    for file in Path(data).glob(f"{name}*"):  # QGIS would write its statistics beside them
        shutil.copyfile(file, file.name)
    toolbox.run("max", INPUT=toolbox.run("min", INPUT=name, OUTPUT="TEMPORARY_OUTPUT"))
    assert f"GPUFILTER:min:{name}<" in Path("out.vrt").read_text()
    assert_filtered("out.vrt", name, "min", "max")

    first = first_band(name)
    low, high = np.nanpercentile(first, [40, 60], method="nearest")
    layer = QgsRasterLayer(name)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(low, high)])
    output = toolbox.run("max", INPUT=layer, SIZE=1, BANDS=[1], OUTPUT="user.vrt")
    expected = np.where((first >= low) & (first <= high), NAN, first)
    np.testing.assert_array_equal(first_band(output), expected)


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_landforms_are_drawn_with_their_names(toolbox, output):
    source = in_degrees(create("dem.tif"))
    result = toolbox.run("geomorphons", INPUT=source, RADIUS="300m", OUTPUT=output)
    assert_filtered(result, source, "geomorphons,radius=300m")
    layer = QgsRasterLayer(result)
    labels = {entry.value: entry.label for entry in layer.renderer().classes()}
    assert (labels[1], labels[10]) == ("flat", "pit")
