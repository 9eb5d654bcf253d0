"""Results' styles on the canvas of QGIS Desktop, which starts once.

Its screenshots stay in pytest's temporary folder, styles0/.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import Profile
from qgis.PyQt.QtGui import QImage
from style_support import FOREST, WATER, as_array

pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


@pytest.fixture(autouse=True)
def folder(work, monkeypatch):
    monkeypatch.chdir(work)


@pytest.fixture(scope="module", autouse=True)
def session(work):
    return Profile(work / "profile").play(work, "style_scenarios.style_and_share")


def canvas(name):
    return as_array(QImage(f"{name}-canvas.png"))[..., :3]


def colour_at(name, east=0.0, north=0.0):
    """From the middle, in parts of the canvas's height."""
    picture = canvas(name)
    height, width, _ = picture.shape
    return picture[round(height * (0.5 - north)), round(width / 2 + height * east)]


def test_a_dialogs_result_keeps_the_band_combination_and_stretch():
    np.testing.assert_array_equal(canvas("median"), canvas("scene"))
    np.testing.assert_allclose(colour_at("median"), [153, 178, 204], atol=2)


def test_a_models_result_keeps_the_classes_of_the_models_input():
    assert tuple(colour_at("model", east=-0.2)) == FOREST
    assert tuple(colour_at("model", east=0.2)) == WATER


def test_a_batchs_aspect_is_lit_from_the_north_west_and_has_no_seam():
    assert colour_at("batch", -0.1, 0.1).min() > 200
    assert colour_at("batch", 0.1, -0.1).max() < 100
    either_side = [colour_at("batch", east, 0.2) for east in (-0.005, 0.005)]
    np.testing.assert_allclose(*either_side, atol=15)


def test_a_rerun_turns_the_inherited_ramp_into_a_diverging_one(session):
    np.testing.assert_array_equal(canvas("rerun"), canvas("dem"))
    (top_red, _, top_blue), (foot_red, _, foot_blue) = (colour_at("renewed", x) for x in (0, 0.33))
    assert top_red - top_blue > 80
    assert foot_blue - foot_red > 20
    assert session["layer count"] == 7


def test_layers_are_named_from_input_and_filter_unless_the_user_has_named_them(session):
    names = [session["names"][key] for key in ("median", "model", "batch", "rerun")]
    assert names == ["scene: median 1", "Tidy", "batch", "rerun"]
    assert "message boxes" not in session


@pytest.mark.parametrize(
    ("name", "before"), [("median", "median"), ("model", "model"), ("rerun", "renewed")]
)
def test_a_project_with_its_layers_stored_reopens_as_it_was(session, name, before):
    assert Path(session["stored"][name]).parent.name == "shared_layers"
    np.testing.assert_array_equal(canvas(f"stored-{name}"), canvas(before))


def test_the_dialog_for_storing_presets_no_temporary_place(session):
    assert session["preset places"] == []
