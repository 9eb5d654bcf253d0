"""Formulas, whose signs also mean something to XML and QGIS's source strings."""

import shutil
from pathlib import Path

import pytest
from gdal_features import needs_command
from qgis.core import QgsRasterLayer, QgsRasterRange
from qgis_support import assert_filtered, cells, create, noise
from toolbox import end_session, temporary

EXPR = "c < 50 || c > 150 && mean(v) < c ? c/2 : max(c, 99)"
FORMULA = "formula,expr=(c<50||c>150&&mean(v)<c?c/2:max(c,99))"


@pytest.mark.parametrize(
    "output", ["out.vrt", "out.tif", pytest.param("out.gdalg.json", marks=needs_command)]
)
def test_expr_needs_no_parentheses_and_the_log_has_its_filter_text(toolbox, output):
    tail = "+0" * 200
    assert_filtered(toolbox.run("formula", EXPR=EXPR + tail, OUTPUT=output), "in.tif", FORMULA)
    assert f"Filter: {FORMULA[:-1]}{tail})" in toolbox.log()


def test_a_chain_may_break_a_line_within_a_formula(toolbox):
    text = "mean,size=[3,5]\nformula,expr=(B1 < 90\n  || B2 < 90 ? B1 : B2) | max"
    chain = ["mean,size=[3,5]", "formula,expr=(B1<90||B2<90?B1:B2)", "max"]
    assert_filtered(toolbox.run("chain", FILTERS=text), "in.tif", *chain)
    assert "goes in parentheses" in toolbox.refusal("chain", FILTERS="formula,expr=c<1 || c>9")


def test_bands_says_whose_the_centre_is(toolbox):
    parameters = {"INPUT": create("two.tif", noise((2, 20, 20))), "EXPR": "c-B1"}
    assert "bands=[N]" in toolbox.refusal("formula", **parameters)
    first, second = noise((2, 20, 20))
    assert (cells(toolbox.run("formula", BANDS=[2], **parameters)) == second - first).all()


@pytest.mark.parametrize(
    ("expr", "words"),
    [
        ("", "expr is required"),
        ("meen(v)", "did you mean 'mean'"),
        ("c,size=5", "at character 2"),
        ("c) | max | formula,expr=(c", "at character 2"),
        ("B2", "no band B2"),
    ],
)
def test_faults_are_named(toolbox, expr, words):
    assert words in toolbox.refusal("formula", EXPR=expr)


def test_steps_are_inlined_and_their_temporary_input_is_kept(toolbox, folder):
    source = shutil.copy("in.tif", temporary("OUTPUT.tif"))
    first = toolbox.run("formula", INPUT=source, EXPR=EXPR, OUTPUT="TEMPORARY_OUTPUT")
    toolbox.run("formula", INPUT=first, EXPR="B1<99?B1:0")
    end_session(toolbox)
    assert Path("out.vrt").read_text().count("GPUFILTER:") == 2
    moved = shutil.move(folder, folder.parent / "moved")
    assert_filtered(moved / "out.vrt", moved / "in.tif", FORMULA, "formula,expr=(c<99?c:0)")


def test_a_formulas_name_is_a_layer_that_a_project_keeps(toolbox, folder):
    name = f"GPUFILTER:{FORMULA}:{folder}/in.tif"
    assert_filtered(toolbox.run("max", INPUT=name), name, "max")
    toolbox.project.addMapLayer(QgsRasterLayer(name, "named"))
    assert toolbox.project.write(str(folder / "project.qgs"))
    assert toolbox.project.read(str(folder / "project.qgs"))
    (layer,) = toolbox.project.mapLayersByName("named")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(99, 99)])
    toolbox.run("max", INPUT=layer)
    end_session(toolbox)
    assert_filtered("out.vrt", name, "formula,expr=(c==99?nan:c)", "max")
