"""QGIS Desktop on a virtual display. It starts three times; the tests read what it left.

Its screenshots stay in pytest's temporary folder, desktop0/.
"""

import shutil
import sys

import numpy as np
import pytest
from osgeo import gdal
from programs import Profile, mirror
from qgis_support import (
    EXAMPLE_CHAIN,
    EXAMPLE_MODEL,
    FIRST_FORMAT,
    ROOT,
    assert_filtered,
    cells,
    create,
)
from stored_support import recorded_cells

sys.path.append(str(ROOT / "tools"))
from terrain import terrain, with_spikes

pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    made = tmp_path_factory.mktemp("desktop")
    create(made / "in.tif")
    create(made / "terrain.tif", (with_spikes(terrain(600), 0.05) / 6.5).round().astype(np.uint8))
    return made


@pytest.fixture(autouse=True)
def folder(work, monkeypatch):
    monkeypatch.chdir(work)


@pytest.fixture(scope="module")
def session(work):
    return Profile(work / "library").play(
        work, "desktop_scenarios.use_the_toolbox", MODEL=str(EXAMPLE_MODEL)
    )


@pytest.fixture(scope="module")
def zip_profile(work):
    return Profile(work / "zip").without_the_build()


@pytest.fixture(scope="module")
def installed(work, zip_profile):
    return zip_profile.play(
        work, "desktop_scenarios.install_the_zip", ZIP=str(mirror().parent / "gpufilter.zip")
    )


@pytest.fixture(scope="module")
def reopened(work, zip_profile, session, installed):
    # A copy, since QGIS writes to the VRTs that it loads.
    sample = shutil.copytree(FIRST_FORMAT / "project", work / "saved-project") / "project.qgs"
    project = ["--project", work / "project.qgz"]
    return zip_profile.play(work, "desktop_scenarios.reopen_projects", *project, SAMPLE=str(sample))


def grey(picture):
    with gdal.Open(picture) as dataset:
        return dataset.GetRasterBand(1).ReadAsArray().astype(float)


def roughness(picture):
    return np.abs(np.diff(grey(picture))).mean()


def test_dialogs_leave_optional_values_unset(session):
    assert_filtered("texture.vrt", "in.tif", "texture,low=1,high=199")
    assert_filtered("guided.vrt", "in.tif", "guided,epsilon=100")
    assert_filtered("formula.vrt", "in.tif", "formula,expr=mean(abs(v-c))")
    assert_filtered("fraction.vrt", "in.tif", "fraction,classes=[41,42]")


def test_the_toolbox_finds_filters_by_their_tags(session):
    assert {"gpufilter:lee", "gpufilter:median"} <= set(session["found"]["despeckle"])
    assert "gpufilter:min" in session["found"]["erode"]
    assert "gpufilter:mean" not in session["found"]["erode"]


def test_the_dialog_refuses_an_even_size(session):
    (message,) = session["message boxes"]
    assert "try 3 or 5" in message


def test_run_puts_the_filtered_layer_on_the_map(session):
    assert_filtered("median.vrt", "terrain.tif", "median,size=7")
    np.testing.assert_allclose(grey("median.png"), cells("median.vrt"), atol=1)
    assert 0 < roughness("filtered-canvas.png") < roughness("unfiltered-canvas.png") / 2
    assert "ran on " in session["log"]


def test_a_kernel_is_edited_in_a_table(session):
    assert session["bad weight is refused"]
    assert session["kernel"] == "[[-0.5,0,0,0,0],[0,1,2,3,0],[0,0,0,0,0]]"
    assert session["temporary layer"] == ["Convolve", ".vrt"]
    assert_filtered("convolve.tif", "in.tif", f"convolve,kernel={session['kernel']}")


def test_a_radius_is_typed_with_or_without_its_unit(session):
    assert_filtered("radius-300m.vrt", "in.tif", "mean,radius=300m")
    assert_filtered("radius-3.vrt", "in.tif", "mean,radius=3")


def test_a_batch_runs_each_row(session):
    assert_filtered("batch-1.vrt", "in.tif", "mean,size=5")
    assert_filtered("batch-2.tif", "in.tif", "mean,radius=3,shape=circle")
    assert_filtered("batch-3.vrt", "in.tif", "mean,kernel=[[1,2,1]]")


def test_a_model_survives_the_designers_dialogs(session):
    assert session["model's faults"] == []
    assert_filtered("designed.vrt", "in.tif", *EXAMPLE_CHAIN)


@pytest.mark.parametrize("route", ["session", "installed"])
def test_processings_options_hold_the_settings(request, route):
    settings = request.getfixturevalue(route)["settings"]
    assert settings == {"GPUFILTER_DEVICE": "cpu", "GPUFILTER_GPU_MEMORY": "200MB"}


def test_the_zip_installs_unloads_and_upgrades(installed):
    before, first, unloaded, again = installed["algorithms"]
    assert before == unloaded == 0 < first == again
    assert "message boxes" not in installed
    assert_filtered("max.vrt", "in.tif", "max")
    assert_filtered("min.tif", "in.tif", "min")


def test_a_saved_project_reopens_and_draws(reopened):
    assert "message boxes" not in reopened
    np.testing.assert_allclose(grey("reopened.png"), cells("median.vrt"), atol=1)
    assert 0 < roughness("reopened-canvas.png") < roughness("unfiltered-canvas.png") / 2


def test_a_project_from_the_first_release_draws(reopened):
    expected = recorded_cells(FIRST_FORMAT / "project/expected/smooth.json")
    np.testing.assert_allclose(grey("sample.png"), expected, atol=1)
