"""The style, name and properties of a result's layer."""

import html
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsContrastEnhancement,
    QgsCoordinateReferenceSystem,
    QgsHillshadeRenderer,
    QgsProcessingModelParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterRasterLayer,
    QgsRasterContourRenderer,
    QgsRasterMinMaxOrigin,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis_support import cells, create, layer_cells, noise
from style_support import (
    FOREST,
    WATER,
    add_layer,
    drawn,
    ends,
    false_colour,
    hill,
    labels,
    land_cover,
    limits,
    load_result,
    ramp,
    tinted_dem,
)
from toolbox import add_step, new_model, result_of

pytestmark = pytest.mark.usefixtures("toolbox")

SHOWS_CUSTOM_PROPERTIES = Qgis.versionInt() >= 34000
SAME = "median,size=1"  # leaves every cell as it is
LANDFORMS = [
    "flat",
    "peak",
    "ridge",
    "shoulder",
    "spur",
    "slope",
    "hollow",
    "footslope",
    "valley",
    "pit",
]


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
@pytest.mark.parametrize("make", [tinted_dem, land_cover, false_colour])
def test_a_result_among_the_inputs_values_draws_as_the_input(make, output):
    source = make()
    source.setOpacity(0.8)
    source.brightnessFilter().setGamma(1.5)
    source.hueSaturationFilter().setSaturation(-30)
    result = load_result(source, SAME, output)
    np.testing.assert_array_equal(drawn(result), drawn(source))
    assert labels(result) == labels(source)


@pytest.mark.parametrize("kind", ["hillshade", "contour"])
def test_other_renderers_are_inherited_with_their_band_renumbered(kind):
    source = false_colour()
    if kind == "hillshade":
        source.setRenderer(QgsHillshadeRenderer(source.dataProvider(), 3, 200, 30))
    else:
        renderer = QgsRasterContourRenderer(source.dataProvider())
        renderer.setInputBand(3)
        source.setRenderer(renderer)
    result = load_result(source, SAME + ",bands=[3]")
    assert (result.renderer().type(), result.renderer().usesBands()) == (kind, [1])
    np.testing.assert_array_equal(drawn(result), drawn(source))


@pytest.mark.parametrize(
    ("filters", "bands"),
    [
        ("mean,bands=[2,3,4]", [3, 2, 1]),
        ("mean,bands=[5,4,3,2] | median,bands=[4,2,3]", [2, 3, 1]),
        ("guided,epsilon=1,with=1", [3, 2, 1]),
        ("mean,bands=[1,3]", [2]),
        ("mean,bands=[5]", [1]),
        ("stddev", [4, 3, 2]),
        ("mean; stddev", [4, 3, 2]),
        ("mean,bands=[4]; stddev,bands=[3]; tpi,bands=[2]", [1]),
        ("aspect", [4]),
        ("formula,expr=(B4-B3)/(B4+B3)", [1]),
    ],
)
def test_the_inputs_bands_are_followed_through_the_chain(filters, bands):
    assert load_result(false_colour(), filters).renderer().usesBands() == bands


def test_another_quantity_of_a_composite_gets_each_bands_own_stretch():
    result = load_result(false_colour(), "stddev")
    renderer = result.renderer()
    for band, stretch in (
        (4, renderer.redContrastEnhancement()),
        (2, renderer.blueContrastEnhancement()),
    ):
        expected = np.percentile(cells(result.source())[band - 1], [2, 98])
        np.testing.assert_allclose(ends(stretch), expected, atol=0.1 * np.ptp(expected))


def test_the_mean_of_an_unstretched_byte_image_keeps_its_colours_and_its_holes():
    image = noise((4, 40, 50)).astype(np.uint8)
    image[3] = 255
    image[3, :10] = 0
    with gdal.Open(create("photo.tif", image), gdal.GA_Update) as photo:
        photo.GetRasterBand(4).SetColorInterpretation(gdal.GCI_AlphaBand)
    source = add_layer("photo.tif")
    for filters, count in ((SAME, 4), ("mean,size=1", 3)):
        result = load_result(source, filters)
        assert result.bandCount() == count
        np.testing.assert_allclose(drawn(result), drawn(source), atol=1)


def test_the_mean_of_a_clipped_byte_image_is_clipped_and_not_flat():
    source = add_layer(create("grey.tif", noise().astype(np.uint8)))
    stretch = source.renderer().contrastEnhancement()
    stretch.setContrastEnhancementAlgorithm(QgsContrastEnhancement.ClipToMinimumMaximum)
    stretch.setMinimumValue(50)
    stretch.setMaximumValue(150)
    picture = drawn(load_result(source, "mean,size=1"))
    np.testing.assert_array_equal(picture[..., 3] > 0, (noise() >= 50) & (noise() <= 150))
    assert np.ptp(picture[picture[..., 3] > 0][:, 0]) >= 100


@pytest.mark.parametrize("exact_ramp", [False, True])
def test_values_between_classes_get_colours_between_theirs(exact_ramp):
    source = land_cover()
    if exact_ramp:
        ramp(source, {10: FOREST, 20: WATER}, "EXACT")
    picture = drawn(load_result(source, "mean,size=9"))
    assert (picture[..., 3] == 255).all()
    assert (tuple(picture[0, 0, :3]), tuple(picture[0, -1, :3])) == (FOREST, WATER)
    assert 50 < picture[0, 30, 2] < 150


@pytest.mark.parametrize("filler", [(0, 0, 0, 255), (255, 255, 255, 255)])
def test_a_colour_tables_unused_entries_are_left_out_of_a_blend(filler):
    land_cover()
    table = gdal.ColorTable()
    for code in range(256):
        table.SetColorEntry(code, {10: FOREST, 20: WATER}.get(code, filler))
    table.SetColorEntry(255, (255, 255, 255, 0))
    with gdal.Translate("palette.vrt", "cover.tif", noData=255) as paletted:
        paletted.GetRasterBand(1).SetColorTable(table)
        paletted.GetRasterBand(1).SetColorInterpretation(gdal.GCI_PaletteIndex)
    assert labels(load_result(add_layer("palette.vrt"), "mean")) == ["10", "20"]


@pytest.mark.parametrize("filters", ["tpi,size=9", "tpi,size=9 | median", "formula,expr=c-mean(v)"])
def test_a_signed_result_diverges_about_zero(filters):
    result = load_result(tinted_dem(), filters)
    low, high = limits(result)
    values, picture = cells(result.source()), drawn(result)
    assert low == -high
    assert high == pytest.approx(np.abs(np.percentile(values, [2, 98])).max(), rel=0.11)
    redness = picture[..., 0] - picture[..., 2]
    assert redness[values > high / 4].min() > 40
    assert redness[values < -high / 10].max() < -5
    assert picture[np.abs(values) < high / 100][:, :3].min() > 230


def test_aspect_has_no_seam_at_north():
    result = load_result(tinted_dem(), "aspect")
    values, picture = cells(result.source()), drawn(result)
    either_side = [picture[near][:, :3].mean(0) for near in (values < 5, values > 355)]
    np.testing.assert_allclose(*either_side, atol=15)
    assert np.abs(picture[np.abs(values - 180) < 5][:, :3].mean(0) - either_side[0]).max() > 100


@pytest.mark.parametrize("filters", ["geomorphons", "geomorphons | mode", "geomorphons; slope"])
def test_landforms_show_only_their_named_classes(filters):
    result = load_result(tinted_dem(), filters, "out.tif")
    assert result.renderer().type() == "paletted"
    assert [label.lower() for label in labels(result)] == LANDFORMS
    assert (drawn(result)[10:-10, 10:-10, 3] == 255).all()


def test_a_stretch_leaves_out_spikes_and_has_round_ends_and_units():
    heights = hill()
    heights[5, 5] = 90000
    result = load_result(create("spike.tif", heights), "slope")
    assert result.renderer().type() == "singlebandgray"
    low, high = np.percentile(cells(result.source()), [2, 98])
    assert limits(result) == (np.floor(low), np.ceil(high))
    assert result.renderer().legendSettings().suffix() == "°"


def test_a_hillshade_keeps_its_darkest_and_lightest_cells():
    result = load_result(tinted_dem(), "hillshade")
    values = cells(result.source())
    low, high = limits(result)
    assert 0 <= np.nanmin(values) - low < 10
    assert 0 <= high - np.nanmax(values) < 10


def test_loading_a_result_computes_no_statistics(toolbox):
    load_result(tinted_dem(), "tpi", "out.vrt")
    toolbox.project.clear()
    assert "STATISTICS" not in Path("out.vrt").read_text()


def test_a_stretch_is_in_unscaled_values():
    with gdal.Open("in.tif", gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetScale(0.01)
    result = load_result("in.tif", "range,type=Int16")
    expected = np.percentile(cells(result.source()), [2, 98]) / 100
    np.testing.assert_allclose(limits(result), expected, atol=0.1)


@pytest.mark.parametrize(
    ("fill", "filters", "expected"),
    [(5, "stddev", (0, 1)), (5, "tpi", (-1, 1)), (5, "formula,expr=c", (0, 5)), (0, "sum", (0, 1))],
)
def test_a_constant_or_empty_result_has_a_stretch(fill, filters, expected):
    source = create("flat.tif", np.full((20, 20), fill, np.int16), nodata=0)
    assert limits(load_result(source, filters)) == expected


def test_a_rare_value_shows_against_a_constant_ground():
    ground = np.zeros((100, 100), np.int16)
    ground[50, 50] = 70
    assert limits(load_result(create("rare.tif", ground), "range")) == (0, 70)


def test_a_large_raster_is_searched_for_valid_cells_at_full_resolution():
    ground = np.zeros((1100, 1100), np.uint8)
    ground[:40, :40] = 10 + 30 * (np.indices((40, 40)).sum(0) % 2)  # flat in any overview
    with gdal.Open(create("large.tif", ground, nodata=0), gdal.GA_Update) as large:
        large.BuildOverviews("NEAREST", [2, 4])
    assert limits(load_result("large.tif", "range")) == (0, 30)


def test_an_inherited_stretch_is_not_computed_again_for_each_view():
    source = add_layer("in.tif")
    origin = QgsRasterMinMaxOrigin()
    origin.setLimits(QgsRasterMinMaxOrigin.Limits.MinMax)
    origin.setExtent(QgsRasterMinMaxOrigin.Extent.UpdatedCanvas)
    source.renderer().setMinMaxOrigin(origin)
    result = load_result(source, "mean,size=9")
    drawn(result)
    assert limits(result) == (1, 199)


@pytest.mark.parametrize("output", ["out.vrt", "out.tif"])
def test_a_rerun_renews_the_layers_that_show_the_file(toolbox, output):
    scene, dem = false_colour(), tinted_dem()
    scene.brightnessFilter().setBrightness(50)
    result = load_result(scene, "median", output)
    toolbox.run("tpi", INPUT=dem, SIZE=9, OUTPUT=output)
    assert (result.name(), result.bandCount()) == ("out", 1)
    assert result.customProperty("gpufilter/filter") == "tpi,size=9"
    np.testing.assert_array_equal(drawn(result), drawn(load_result(dem, "tpi,size=9")))
    result.setOpacity(0.5)
    toolbox.run("median", INPUT=dem, OUTPUT=output)
    assert result.opacity() == 0.5


def test_a_layer_that_filters_the_file_again_is_refreshed_but_keeps_its_style(toolbox):
    output = toolbox.run("median", OUTPUT=str(Path("out.tif").resolve()))
    further = add_layer(f"GPUFILTER:max:{output}")
    before = drawn(further)
    toolbox.run("tpi", OUTPUT=output)
    assert further.renderer().type() == "singlebandgray"
    assert (drawn(further) != before).any()


def test_a_rerun_refreshes_the_virtual_layers_that_read_the_file(toolbox):
    output = toolbox.run("median", OUTPUT=str(Path("u.tif").resolve()))
    direct = load_result(output, SAME, str(Path("direct.vrt").resolve()))
    gdal.BuildVRT("mosaic.vrt", [direct.source()]).Close()
    second = load_result("in.tif", "correlation", WITH=output)
    layers = [direct, add_layer("mosaic.vrt"), second]

    before = [layer_cells(layer) for layer in layers]
    toolbox.run("max", OUTPUT=output)
    for layer, old in zip(layers, before, strict=True):
        assert (layer_cells(layer) != old).any()
        np.testing.assert_array_equal(layer_cells(layer), cells(layer.source()))


def test_a_rerun_keeps_an_assigned_crs_only_while_the_files_own_is_the_same(toolbox):
    result = load_result("in.tif", "median", str(Path("out.tif").resolve()))
    result.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    toolbox.run("max", OUTPUT=result.source())
    assert result.crs().authid() == "EPSG:32634"
    toolbox.run("max", INPUT=create("other.tif", epsg=32610), OUTPUT=result.source())
    assert result.crs().authid() == "EPSG:32610"


@pytest.mark.parametrize(
    ("filters", "name"),
    [
        ("median,size=7,edge=wrap", "dem: median 7"),
        ("fill_voids | tpi,radius=300m", "dem: fill voids r30, tpi 300m"),
        ("percentile,q=90,radius=2", "dem: percentile q90 r2"),
        ("mean,size=[3,5]; stddev", "dem: mean/stddev stack"),
        ("min | max | mean | slope", "dem: min 3, …, slope degrees 3"),
        ("formula,expr=(c<600&&c>550)", "dem: formula"),
        ("formula,expr=c*2", "dem: c*2"),
        ("formula,expr=(c-mean(v))", "dem: c-mean(v) 3"),
        ("formula,expr=(c+1)*(c+2)", "dem: (c+1)*(c+2)"),
        ("texture,low=0,high=900", "dem: texture contrast 7"),
        ("gaussian,sigma=2 | sobel", "dem: gaussian σ2, sobel"),
    ],
)
def test_a_layer_is_named_from_its_input_and_filter(filters, name):
    result = load_result(tinted_dem(), filters)
    assert result.name() == name
    text = result.customProperty("gpufilter/filter")
    if SHOWS_CUSTOM_PROPERTIES:
        assert html.escape(text) in result.htmlMetadata()
    np.testing.assert_array_equal(
        cells(load_result("dem.tif", text).source()), cells(result.source())
    )


def test_the_name_goes_on_through_a_result_and_leaves_out_the_second_layer():
    first = load_result(tinted_dem(), "median,size=5")
    second = load_result(first, "correlation,size=5", WITH="dem.tif")
    assert second.name() == "dem: median 5, correlation 5"
    assert second.customProperty("gpufilter/filter") == "correlation,size=5"


def test_a_name_that_the_user_chose_stays(toolbox):
    dem = tinted_dem()
    assert load_result(dem, "median", "smooth.vrt").name() == "smooth"
    output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT")
    output.destinationName = "Filtered"
    assert load_result(dem, "median", output).name() == "Filtered"
    followed, renamed = load_result(dem, "median"), load_result(dem, "median")
    renamed.setName("mine")
    for layer in (followed, renamed):
        toolbox.run("mean", INPUT=dem, OUTPUT=layer.source())
    assert (followed.name(), renamed.name()) == ("dem: mean 3", "mine")


def test_a_style_file_chosen_in_processings_options_wins():
    from processing.gui.RenderingStyles import RenderingStyles

    dem = tinted_dem()
    land_cover().saveNamedStyle("chosen.qml")
    chosen = str(Path("chosen.qml").resolve())
    RenderingStyles.addAlgStylesAndSave("gpufilter:chain", {"OUTPUT": chosen})
    try:
        assert load_result(dem, "tpi").renderer().type() == "paletted"
    finally:
        RenderingStyles.addAlgStylesAndSave("gpufilter:chain", {})
    assert load_result(dem, "tpi").renderer().type() == "singlebandpseudocolor"


@pytest.mark.parametrize("way", ["step", "rendering styles"])
def test_a_style_that_a_model_sets_wins(toolbox, way):
    import processing
    from processing.gui.RenderingStyles import RenderingStyles

    land_cover().saveNamedStyle("chosen.qml")
    chosen = str(Path("chosen.qml").resolve())
    model = new_model()
    add_step(model, "a", "gpufilter:slope", {"INPUT": tinted_dem().source()}, output="Steep")
    output = model.destinationParameterDefinitions()[0].name()
    if way == "step":
        add_step(model, "b", "native:setlayerstyle", {"INPUT": result_of("a"), "STYLE": chosen})
    else:
        # Outside a dialog, Processing goes by the step's name for the output.
        RenderingStyles.addAlgStylesAndSave(model.id(), {"OUTPUT": chosen})
    try:
        processing.runAndLoadResults(model, {output: "TEMPORARY_OUTPUT"})
    finally:
        RenderingStyles.addAlgStylesAndSave(model.id(), {})
    (result,) = toolbox.project.mapLayersByName("Steep")
    assert result.renderer().type() == "paletted"
    assert result.customProperty("gpufilter/filter") == "slope"


@pytest.mark.parametrize(
    ("first", "second"), [("median", "mode"), ("tpi", "median"), ("geomorphons", "mode")]
)
def test_a_models_output_looks_as_its_steps_would_in_one_chain(toolbox, first, second):
    import processing

    model = new_model()
    parameter = QgsProcessingParameterRasterLayer("input")
    model.addModelParameter(parameter, QgsProcessingModelParameter("input"))
    add_step(model, "a", f"gpufilter:{first}", {"INPUT": Source.fromModelParameter("input")})
    add_step(model, "b", f"gpufilter:{second}", {"INPUT": result_of("a")}, output="Tidy")
    dem = tinted_dem()
    output = model.destinationParameterDefinitions()[0].name()
    processing.runAndLoadResults(model, {"input": dem, output: "TEMPORARY_OUTPUT"})
    (result,) = toolbox.project.mapLayersByName("Tidy")
    assert result.customProperty("gpufilter/filter") == f"{first} | {second}"
    chained = load_result(dem, f"{first} | {second}")
    np.testing.assert_array_equal(drawn(result), drawn(chained))


def test_cells_are_read_only_for_a_style_that_needs_them(toolbox):
    """The input's last rows are cut off, so reading them all gives a warning."""
    source = create("long.tif", noise((3000, 300)))
    gdal.Translate("cut.tif", source).Close()
    Path("cut.tif").write_bytes(Path("cut.tif").read_bytes()[:-60000])
    loaded = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", toolbox.project)
    toolbox.run("stddev", INPUT="cut.tif")
    toolbox.run("median", INPUT="cut.tif", OUTPUT=loaded)
    assert "can't be styled" not in toolbox.log()
    assert toolbox.run("stddev", INPUT="cut.tif", OUTPUT=loaded)
    assert "can't be styled" in toolbox.log()


def test_a_saved_project_reopens_as_it_was(toolbox):
    dem = tinted_dem()
    chains = ["median", "tpi", "aspect", "geomorphons", "slope", "geomorphons | mean"]
    for number, filters in enumerate(chains):
        load_result(dem, filters, str(Path(f"{number}.vrt").resolve()))

    def state():
        return {
            layer.name(): (drawn(layer).tolist(), layer.customProperty("gpufilter/filter"))
            for layer in toolbox.project.mapLayers().values()
        }

    before = state()
    assert toolbox.project.write("saved.qgz")
    toolbox.project.clear()
    assert toolbox.project.read("saved.qgz")
    assert state() == before
