"""Storing a project's virtual layers, and what a VRT says that it needs."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from gdal_features import HAS_COMMAND, HAS_PROCESSING_STEP, require_command
from osgeo import gdal
from programs import Profile
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsRasterRange,
)
from qgis_support import HERE, cells, create, files_in, noise
from stored_support import STORED
from style_support import add_layer, drawn, false_colour, land_cover, load_result, tinted_dem
from toolbox import Toolbox, algorithm, temporary

NEEDS = "GPUFILTER_NEEDS"
FORMS = ["source", "pixel-function", "processed"]

DRAW_PROJECT = """
import json, sys
from osgeo import gdal
from qgis.core import QgsApplication, QgsProject
from style_support import drawn
application = QgsApplication([], False)
application.initQgis()
assert gdal.GetDriverByName("GPUFILTER") is None
project = QgsProject.instance()
assert project.read(sys.argv[1])
found = {key: drawn(layer).tolist() for key, layer in project.mapLayers().items()}
open("drawn.json", "w").write(json.dumps(found))
project.clear()
"""


def write(output, filters="median", source="in.tif", form="source"):
    if form == "source":
        Toolbox().run("chain", INPUT=source, FILTERS=filters, OUTPUT=output)
    else:
        require_command()
        arguments = {"input": source, "filter": filters, "output": output, "vrt-form": form}
        gdal.Run("raster", "gpufilter", arguments).Finalize()
    return str(Path(output).resolve())


def store(toolbox, **parameters):
    parameters = {"FOLDER": "stored"} | parameters
    return algorithm("store_layers").run(parameters, toolbox.context, toolbox.feedback, {}, False)[
        0
    ]


def metadata(name):
    with gdal.Open(name) as dataset:
        return dataset.GetMetadata() | dataset.GetRasterBand(1).GetMetadata()


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_vrt_says_what_it_needs_and_our_copies_do_not(toolbox, form):
    write("out.vrt", form=form)
    assert "gpufilter's plugin" in metadata("out.vrt")[NEEDS]
    assert NEEDS not in metadata(write("copy.tif", source="out.vrt"))


def test_an_algorithms_vrt_says_so_too_even_after_qgis_has_rewritten_it(toolbox):
    layer = add_layer(toolbox.run("tpi"))
    toolbox.run("median", INPUT=layer, OUTPUT="copy.tif")
    toolbox.project.clear()
    assert "STATISTICS_MAXIMUM" in metadata("out.vrt")
    assert NEEDS in metadata("out.vrt")
    assert NEEDS not in metadata("copy.tif")


def test_every_kind_of_virtual_layer_is_stored_and_no_other(toolbox):
    samples = shutil.copytree(STORED / "format-5", "samples")
    forms = [form for form in FORMS if form != "processed" or HAS_PROCESSING_STEP]
    virtual = [f"{samples}/needs-item.{form}.vrt" for form in forms]
    virtual += [write("source.vrt"), f"GPUFILTER:mean:{Path('in.tif').resolve()}"]
    virtual += ["vrt://source.vrt?bands=1"]
    if HAS_COMMAND:
        gdal.Run("raster", "reproject", input="source.vrt", output="other.gdalg.json").Finalize()
        virtual += ["other.gdalg.json", write("out.gdalg.json")]
    gdal.BuildVRT("mosaic.vrt", ["out.gdalg.json" if HAS_COMMAND else "source.vrt"]).Close()
    gdal.Warp("warped.vrt", "mosaic.vrt", dstSRS="EPSG:4326").Close()
    draft = toolbox.project.createAttachedFile("draft.vrt")
    toolbox.run("mean", OUTPUT=draft)
    virtual += ["mosaic.vrt", "warped.vrt", draft]
    gdal.BuildVRT("plain.vrt", ["in.tif"]).Close()
    plain = ["in.tif", "plain.vrt", write("gpufilter.tif")]
    layers = {name: add_layer(name) for name in virtual + plain}

    assert store(toolbox)["LAYER_COUNT"] == len(virtual)
    assert [layers[name].source() for name in plain] == plain
    assert len(files_in("stored")) == len(virtual)
    for name in virtual:
        copy = layers[name].source()
        np.testing.assert_array_equal(cells(copy), cells(name), err_msg=name)
        assert not {NEEDS, "STATISTICS_MAXIMUM"} & set(metadata(copy))
    assert toolbox.project.isDirty()


def test_a_layer_keeps_what_the_user_has_set(toolbox):
    layer = load_result(create("holes.tif", nodata=7), "median,size=1")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(100, 150)])
    about = layer.metadata()
    about.setAbstract("Mine")
    layer.setMetadata(about)
    before = drawn(layer)
    store(toolbox)
    assert layer.source() == str(Path("stored/holes_median_1.tif").resolve())
    assert (layer.name(), layer.crs().authid()) == ("holes: median 1", "EPSG:32634")
    assert layer.metadata().abstract() == "Mine"
    assert layer.customProperty("gpufilter/filter") == "median,size=1"
    np.testing.assert_array_equal(drawn(layer), before)


def test_a_copy_keeps_band_names_classes_and_masks(toolbox):
    with gdal.Open(create("masked.tif"), gdal.GA_Update) as masked:
        masked.CreateMaskBand(gdal.GMF_PER_DATASET)
        masked.GetRasterBand(1).GetMaskBand().WriteArray(255 * (noise() > 50))
    names = [("in.tif", "mean; stddev"), ("in.tif", "geomorphons"), ("masked.tif", "median")]
    layers = [load_result(*name) for name in names]
    expected = [cells(layer.source()) for layer in layers]
    store(toolbox)
    for layer, values in zip(layers, expected, strict=True):
        np.testing.assert_array_equal(cells(layer.source()), values)
    with gdal.Open(layers[0].source()) as stack, gdal.Open(layers[1].source()) as forms:
        assert stack.GetRasterBand(2).GetDescription() == "stddev_3"
        assert stack.GetRasterBand(2).GetMetadataItem("GPUFILTER_FILTER") == "stddev"
        assert forms.GetRasterBand(1).GetColorTable() is not None
    assert "3: ridge" in gdal.Info(layers[1].source())


def test_bands_that_differ_in_type_and_nodata_keep_their_cells(toolbox):
    create("a.tif", noise().astype(np.uint8), nodata=7)
    create("b.tif", noise(seed=2).astype(np.float32) / 2, nodata=9)
    gdal.BuildVRT("both.vrt", ["a.tif", "b.tif", "in.tif"], separate=True).Close()
    layer = add_layer(write("out.vrt", "median,size=1", "both.vrt"))
    store(toolbox)
    np.testing.assert_array_equal(cells(layer.source()), cells("both.vrt"))


def test_a_copy_is_tiled_and_compressed_and_its_overviews_come_from_exact_cells(toolbox):
    layer = load_result(create("large.tif", noise((1100, 1100))), "mean,size=15")
    exact = cells(layer.source())
    store(toolbox)
    np.testing.assert_array_equal(cells(layer.source()), exact)
    with gdal.Open(layer.source()) as copy:
        assert copy.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
        assert copy.GetRasterBand(1).GetBlockSize() == [256, 256]
        overview = copy.GetRasterBand(1).GetOverview(0).ReadAsArray()
    np.testing.assert_array_equal(overview, exact[::2, ::2])


def test_file_names_are_safe_and_distinct_and_replace_nothing(toolbox):
    titles = ["../a: <b>", "A b", "in", "NUL", "", "é" * 300]
    layers = [add_layer(write(f"{i}.vrt"), title) for i, title in enumerate(titles)]
    twin = add_layer(layers[2].source(), "in")
    before = Path("in.tif").read_bytes()
    store(toolbox, FOLDER=".")
    paths = [Path(layer.source()) for layer in layers]
    assert {path.parent for path in paths} == {Path.cwd()}
    expected = {"a_b", "a_b_2", "in_2", "nullayer", "layer", "é" * 50}
    assert {path.stem.lower() for path in paths} == expected
    assert (twin.source(), Path("in.tif").read_bytes()) == (layers[2].source(), before)


@pytest.mark.parametrize("percent", [1, 60, 99])
def test_cancelling_changes_nothing(toolbox, percent):
    source = create("large.tif", noise((1100, 1100)))
    layers = [add_layer(write(f"{name}.vrt", source=source)) for name in "ab"]
    toolbox.feedback.progressChanged.connect(
        lambda done: done >= percent and toolbox.feedback.cancel()
    )
    before = set(files_in("."))
    assert store(toolbox, FOLDER="new/stored", SAVE_AS="new/shared.qgz") == {}
    assert set(files_in(".")) == before
    assert [Path(layer.source()).name for layer in layers] == ["a.vrt", "b.vrt"]


@pytest.mark.parametrize("form", [*FORMS, "second input"])
def test_a_layer_whose_input_is_gone_is_left_with_a_warning(toolbox, form):
    good, gone = add_layer(write("good.vrt"), "a"), create("gone.tif")
    if form in FORMS:
        write("bad.vrt", source=gone, form=form)
    else:
        toolbox.run("correlation", WITH=gone, OUTPUT="bad.vrt")
    bad = add_layer("bad.vrt", "b")
    Path(gone).unlink()
    assert store(toolbox)["LAYER_COUNT"] == 1
    assert "'b' has lost its input" in toolbox.log()
    assert "gone.tif" in toolbox.log()
    assert (Path(good.source()).name, bad.source()) == ("a.tif", "bad.vrt")


@pytest.mark.parametrize("sizes", ["[3,5]", "[3,5,7]"])
def test_a_paletted_stack_is_stored_quietly(toolbox, capfd, sizes):
    table = gdal.ColorTable()
    table.CreateColorRamp(0, (0, 0, 0), 255, (0, 255, 0))
    with gdal.Open(create("p.tif", noise((1100, 600)).astype(np.uint8)), gdal.GA_Update) as source:
        source.GetRasterBand(1).SetColorTable(table)
    layer = load_result("p.tif", f"mode,size={sizes}")
    expected = cells(layer.source())
    capfd.readouterr()
    store(toolbox)
    assert capfd.readouterr().err == ""
    np.testing.assert_array_equal(cells(layer.source()), expected)
    with gdal.Open(layer.source()) as copy:
        assert copy.GetRasterBand(1).GetColorTable().GetColorEntry(255) == (0, 255, 0, 255)


def test_a_layer_that_cannot_be_read_is_named_and_nothing_changes(toolbox):
    good = add_layer(write("good.vrt"), "a")
    add_layer(write("bad.vrt", source=create("broken.tif")), "b")
    toolbox.project.reloadAllLayers()
    Path("broken.tif").write_text("no raster")
    with pytest.raises(QgsProcessingException, match=r"can't store the layer 'b'.*broken\.tif"):
        store(toolbox)
    assert not Path("stored").exists()
    assert good.source().endswith("good.vrt")


def test_bad_requests_are_refused_before_any_work(toolbox):
    def refusal(context=toolbox.context, **parameters):
        return algorithm("store_layers").checkParameterValues(parameters, context)[1]

    assert "there is no project" in refusal(QgsProcessingContext())
    add_layer("in.tif")
    assert "no virtual layer" in refusal(FOLDER="stored")
    add_layer(write("out.vrt"))
    assert "give FOLDER or SAVE_AS" in refusal()
    assert "in capitals: FOLDER" in refusal(folder="stored")
    assert ".qgz or .qgs" in refusal(SAVE_AS="in.tif")
    for place in ("TEMPORARY_OUTPUT", temporary("shared.qgz")):
        assert "SAVE_AS is temporary" in refusal(SAVE_AS=place, FOLDER="stored")
        assert "FOLDER is temporary" in refusal(FOLDER=place)
    assert "can't write" in refusal(SAVE_AS="in.tif/shared.qgz")
    with pytest.raises(QgsProcessingException, match="can't write in the folder in.tif|/in.tif"):
        store(toolbox, FOLDER="in.tif")


def test_qgis_process_saves_a_project_that_draws_the_same_without_the_plugin(toolbox, tmp_path):
    dem, project = tinted_dem(), toolbox.project
    jobs = [(dem, "tpi,size=9"), (dem, "aspect"), (dem, "geomorphons")]
    jobs += [(land_cover(), "mode,size=5"), (false_colour(), "gaussian,sigma=2")]
    for number, (source, filters) in enumerate(jobs):
        load_result(source, filters, str(Path(f"{number}.vrt").resolve()))
    draft = project.createAttachedFile("draft.vrt")
    gdal.Translate(draft, f"GPUFILTER:slope:{dem.source()}").Close()
    add_layer(draft, "draft")
    expected = {key: drawn(layer).tolist() for key, layer in project.mapLayers().items()}
    order = project.layerTreeRoot().findLayerIds()
    assert project.write(str(Path("mine.qgz").resolve()))
    project.clear()
    original = Path("mine.qgz").read_bytes()

    run = Profile(tmp_path / "ours").qgis_process(
        "--no-python", "run", "gpufilter:store_layers", "--PROJECT_PATH=mine.qgz",
        "--SAVE_AS=shared.qgz",
    )  # fmt: skip
    assert run.returncode == 0, run.stdout
    assert Path("mine.qgz").read_bytes() == original

    sent = tmp_path / "sent"
    shutil.copytree(".", sent, ignore=shutil.ignore_patterns("*.vrt", "mine.*"))
    shutil.rmtree("shared_layers")
    colleague = Profile(tmp_path / "theirs").without_the_build()
    run = colleague.run(
        [
            sys.executable,
            "-c",
            f"import sys; sys.path.append({str(HERE)!r})" + DRAW_PROJECT,
            "shared.qgz",
        ],
        sent,
        QT_QPA_PLATFORM="offscreen",
    )
    assert (sent / "drawn.json").exists(), run.stdout
    assert json.loads((sent / "drawn.json").read_text()) == expected
    assert project.read(str(sent / "shared.qgz"))
    assert project.layerTreeRoot().findLayerIds() == order
