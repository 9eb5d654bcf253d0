"""Runs that read earlier runs' results, as the steps of a model do."""

import shutil
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsRasterRange
from qgis_support import assert_filtered, create, files_in, noise
from toolbox import end_session, temporary

TEMPORARY = "TEMPORARY_OUTPUT"


def test_our_steps_are_inlined(toolbox, folder):
    first = toolbox.run("median", SIZE=5, OUTPUT=TEMPORARY)
    second = toolbox.run("chain", INPUT=first, FILTERS="max | min", OUTPUT=TEMPORARY)
    toolbox.run("mean", INPUT=second)
    end_session(toolbox)
    assert set(files_in(folder)) - {"in.tif.aux.xml"} == {"in.tif", "out.vrt"}
    name = "GPUFILTER:mean,overviews=preview:GPUFILTER:min:GPUFILTER:max:GPUFILTER:median,size=5:"
    assert f">{name}in.tif<" in Path("out.vrt").read_text()
    assert_filtered("out.vrt", "in.tif", "median,size=5", "max", "min", "mean")


def test_steps_with_masks_and_several_bands_are_inlined(toolbox):
    source = create("masked.tif", noise((3, 20, 20)))
    with gdal.Open(source, gdal.GA_Update) as dataset:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray((noise((20, 20)) > 40) * 255)
    toolbox.run("mean", INPUT=toolbox.run("median", INPUT=source, OUTPUT=TEMPORARY))
    assert "GPUFILTER:median:masked.tif" in Path("out.vrt").read_text()
    assert_filtered("out.vrt", source, "median", "mean")


def test_an_edited_vrt_is_read_as_it_stands(toolbox):
    toolbox.run("median", OUTPUT="first.vrt")
    with gdal.Open("first.vrt", gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetNoDataValue(100)
    assert_filtered(toolbox.run("mean", INPUT="first.vrt"), "first.vrt", "mean")
    assert "first.vrt<" in Path("out.vrt").read_text()


def test_a_chain_past_the_limit_goes_on_through_a_copy(toolbox):
    chain = ["max", "min"] * 8
    toolbox.run("mean", INPUT=toolbox.run("chain", FILTERS="|".join(chain), OUTPUT=TEMPORARY))
    end_session(toolbox)
    whole = toolbox.run("chain", FILTERS="|".join(chain), OUTPUT="whole.tif")
    assert_filtered("out.vrt", whole, "mean")


def test_another_tools_temporary_file_is_kept_with_its_side_files(toolbox, folder):
    source = temporary("OUTPUT.tif")
    gdal.Translate(source, "in.tif", noData=7, creationOptions=["PROFILE=BASELINE"]).Close()
    toolbox.run("mean", INPUT=toolbox.run("median", INPUT=source, OUTPUT=TEMPORARY))
    end_session(toolbox)
    assert f"a copy is kept in {folder}/out.vrt.sources" in toolbox.log()
    moved = shutil.move(folder, folder.parent / "moved")
    assert_filtered(moved / "out.vrt", create(moved / "declared.tif", nodata=7), "median", "mean")


def test_of_a_temporary_mosaic_only_the_temporary_tiles_are_copied(toolbox, folder):
    mosaic = temporary("mosaic.vrt")
    tiles = [create(temporary("tile.tif"), noise(seed=2)), str(folder / "in.tif")]
    gdal.BuildVRT(mosaic, tiles, separate=True).Close()
    gdal.Translate("both.tif", mosaic).Close()
    toolbox.run("mean", INPUT=mosaic)
    end_session(toolbox)
    assert [file.name for file in Path("out.vrt.sources").rglob("*.tif")] == ["tile.tif"]
    assert_filtered("out.vrt", "both.tif", "mean")


def test_a_kept_vrt_keeps_the_users_text(toolbox):
    note = "<SourceFilename>a & b</SourceFilename> \"c\" 'd' ]]> 地"
    record = '<record><SourceFilename relativeToVRT="1">survey.tif</SourceFilename></record>'
    source = temporary("notes.vrt")
    with gdal.Translate(source, create(temporary("a & <b>.tif"))) as dataset:
        dataset.SetMetadataItem("NOTE", note)
        dataset.SetMetadata([record], "xml:record")
    toolbox.run("mean", INPUT=source)
    end_session(toolbox)
    assert_filtered("out.vrt", "in.tif", "mean")
    (copy,) = Path("out.vrt.sources").rglob("notes.vrt")
    with gdal.Open(str(copy)) as dataset:
        assert dataset.GetMetadataItem("NOTE") == note
        assert 'relativeToVRT="1">survey.tif<' in dataset.GetMetadata("xml:record")[0]


def test_a_layers_nodata_outlives_the_session(toolbox):
    layer = QgsRasterLayer("in.tif")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(7, 7)])
    toolbox.run("mean", INPUT=toolbox.run("median", INPUT=layer, OUTPUT=TEMPORARY))
    end_session(toolbox)
    assert_filtered("out.vrt", create("declared.tif", nodata=7), "median", "mean")


def test_replacing_an_output_drops_its_copies_and_spares_its_readers(toolbox):
    toolbox.run("median", INPUT=create(temporary("OUTPUT.tif")))
    toolbox.run("mean", INPUT="out.vrt", OUTPUT="reader.vrt")
    toolbox.run("max")
    end_session(toolbox)
    assert not Path("out.vrt.sources").exists()
    assert_filtered("reader.vrt", "in.tif", "median", "mean")


@pytest.mark.parametrize("existing", [False, True])
def test_cancelling_a_copy_changes_no_file(toolbox, folder, existing):
    if existing:
        toolbox.run("median", INPUT=create(temporary("OUTPUT.tif")))
    before = files_in(folder)
    toolbox.feedback.setProgress(0)
    toolbox.feedback.progressChanged.connect(toolbox.feedback.cancel)
    assert toolbox.run("mean", INPUT=create(temporary("OUTPUT.tif"))) is None
    assert files_in(folder) == before
