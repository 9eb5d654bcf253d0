"""QGIS Desktop on a virtual display. It starts three times; the tests read what it left.

Its screenshots stay in pytest's temporary folder, desktop0/.
"""

import json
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
    noise,
)
from stored_support import STORED, assert_as_recorded, recorded_cells

sys.path.append(str(ROOT / "tools"))
from terrain import terrain, with_spikes

pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")

# The words that people search for, and a filter that each must find.
SEARCHES = {
    "GLCM": "texture",
    "Haralick": "texture",
    "SVF": "sky_view",
    "Hampel": "despike",
    "percent cover": "fraction",
    "despeckle": "lee",
    "erode": "min",
    "majority": "mode",
    "TPI": "tpi",
    "shaded relief": "hillshade",
    "Shannon": "entropy",
    "map algebra": "formula",
    "random forest": "feature_stack",
}
# What a dialog is opened with, what it then shows, and the filter that this is.
WINDOWS = [
    ("mean", {}, ["Size in cells", "3", "square"], "mean"),
    ("mean", {"SIZE": 7, "SIZE_Y": 3}, ["Size in cells", "7x3", "square"], "mean,size=7x3"),
    ("mean", {"RADIUS": "300m"}, ["Radius in metres", "300", "square"], "mean,radius=10"),
    (
        "tpi",
        {"SIZE": 3, "RADIUS": "120m", "INNER": 2, "SHAPE": "annulus"},
        ["Radius in metres", "120", "annulus", "Inner radius in cells", "2"],
        "tpi,radius=4,inner=2,shape=annulus",
    ),
    (
        "geomorphons",
        {"RADIUS": 240, "INNER": 60, "RADIUS_UNITS": "metres"},
        ["Radius in metres", "240", "Inner radius in metres", "60"],
        "geomorphons,radius=8,inner=2",
    ),
    (
        "mean",
        {"RADIUS": 90, "RADIUS_UNITS": 1, "SHAPE": 1, "NODATA": 1, "EDGE": "2"},
        ["Radius in metres", "90", "circle"],
        "mean,radius=3,shape=circle,nodata=propagate,edge=reflect",
    ),
    (
        "mean",
        {"RADIUS": 90, "RADIUS_UNITS": "meters", "SHAPE": "Circle"},
        ["Radius in metres", "90", "circle"],
        "mean,radius=3,shape=circle",
    ),
    (
        "texture",
        {"MEASURE": [1, "Entropy"], "LOW": 1, "HIGH": 199},
        ["Size in cells", "7"],
        "texture,measure=[dissimilarity,entropy],low=1,high=199",
    ),
    ("fill_voids", {"RADIUS_UNITS": "metres"}, ["Radius in cells", "30"], "fill_voids"),
    ("gaussian", {"SIGMA": "60m"}, ["Size in cells", "", "square"], "gaussian,sigma=2"),
    ("max", {"KERNEL": [[1, 0, 1]]}, ["Kernel", "[[1,0,1]]"], "max,kernel=[[1,0,1]]"),
    ("sum", {"KERNEL_FILE": "k.txt"}, ["Kernel from a file", "k.txt"], "sum,kernel=[[1,2,3]]"),
]
RELEASES = sorted(STORED.glob("format-*"))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    made = tmp_path_factory.mktemp("desktop")
    create(made / "in.tif")
    create(made / "holes.tif", noise((2, 40, 50)) % 20, nodata=3)
    (made / "k.txt").write_text("1 2 3")
    create(made / "terrain.tif", (with_spikes(terrain(600), 0.05) / 6.5).round().astype(np.uint8))
    return made


@pytest.fixture(autouse=True)
def folder(work, monkeypatch):
    monkeypatch.chdir(work)


@pytest.fixture(scope="module")
def session(work):
    # Copies, since QGIS writes beside the layers that it loads.
    folders = [shutil.copytree(release, work / release.name) for release in RELEASES]
    shutil.copy(EXAMPLE_MODEL, work)
    given = {
        "searches": list(SEARCHES),
        "windows": [case[:2] for case in WINDOWS],
        "models": [str(folder / EXAMPLE_MODEL.name) for folder in [work, *folders]],
    }
    scenario = "desktop_scenarios.use_the_toolbox"
    return Profile(work / "library").play(work, scenario, GIVEN=json.dumps(given))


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


@pytest.mark.parametrize("where", ["found", "located"])
def test_the_toolbox_and_the_locator_find_filters_by_their_tags(session, where):
    for text, name in SEARCHES.items():
        assert f"gpufilter:{name}" in session[where][text], text
        assert "gpufilter:sum" not in session[where][text], text


def test_other_providers_keep_their_widgets(session):
    expected = [["QgsDoubleSpinBox", "number"], ["QComboBox", "enum"], ["QLineEdit", "string"]]
    assert session["other widgets"] == expected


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
    assert session["temporary layer"] == ["in: convolve", ".vrt"]
    assert_filtered("convolve.tif", "in.tif", f"convolve,kernel={session['kernel']}")


def test_a_dialog_has_one_window_with_the_kinds_that_its_filter_takes(session):
    labels = " ".join(session["labels"]).lower()
    assert "raster edges" in labels  # so the advanced ones are among them
    assert labels.count("window") == 1
    assert not [word for word in ("size", "radius", "kernel", "shape") if word in labels]
    radii, kernels = ["Radius in cells", "Radius in metres"], ["Kernel", "Kernel from a file"]
    assert session["kinds"]["mean"] == ["Size in cells", *radii, *kernels]
    assert session["kinds"]["texture"] == ["Size in cells", *radii]
    assert session["kinds"]["sky_view"] == radii
    assert session["kinds"]["convolve"] == kernels
    assert "sobel" not in session["kinds"]


def test_the_window_gives_only_the_kind_that_it_shows(session):
    ring = {"SIZE": 3, "RADIUS": "120m", "SHAPE": "annulus", "INNER": 2}
    assert session["steps"] == {
        "step up": [["Size in cells", "5", "square"], {"SIZE": 5}],
        "oblong": [["Size in cells", "9x5", "square"], {"SIZE": "9x5"}],
        "typed unit": [["Radius in metres", "120", "square"], {"SIZE": 3, "RADIUS": "120m"}],
        "annulus": [["Radius in metres", "120", "annulus", "Inner radius in cells", "2"], ring],
        "kernel": [["Kernel", "[[1,2,1]]"], {"SIZE": 3, "KERNEL": "[[1,2,1]]"}],
        "back to size": [["Size in cells", "9x5", "square"], {"SIZE": "9x5"}],
    }
    assert_filtered("annulus.vrt", "in.tif", "mean,radius=4,inner=2,shape=annulus")


def test_the_tab_key_goes_through_the_window_in_its_place(session):
    assert session["tab order"] == ["kind", "extent", "shape", "inner unit", "inner radius"]


def test_an_even_size_is_marked_as_it_is_typed(session):
    assert "try 7 or 9" in session["even size"]
    assert not session["problem stays"]


def test_a_window_survives_reopening_pasting_and_pythons_command(session):
    for number, (_, _, shown, text) in enumerate(WINDOWS):
        assert session["reopened"][number] == [shown, shown]
        assert_filtered(f"reopened-{number}.vrt", "in.tif", text)


def test_ticked_filters_make_a_stack(session):
    assert_filtered("ticked.vrt", "in.tif", "stddev,size=[5,11,21];median,size=[5,11,21]")
    assert_filtered("batch-ticked.vrt", "in.tif", "range,size=5")


def test_every_dialogs_help_button_opens_its_page(session):
    assert session["has help"] == dict.fromkeys(session["chains"], True)


@pytest.mark.parametrize("way", ["dialog", "batch", "model"])
def test_every_algorithm_gives_the_drivers_cells(session, way):
    for name, chain in session["chains"].items():
        assert_filtered(f"{way}-{name}.vrt", "holes.tif", *chain)


def test_in_a_row_of_a_batch_the_last_window_given_holds(session):
    assert_filtered("batch-1.vrt", "in.tif", "mean,size=5")
    assert_filtered("batch-2.tif", "in.tif", "mean,radius=3,shape=circle")
    assert_filtered("batch-3.vrt", "in.tif", "mean,kernel=[[1,2,1]]")
    assert session["kernel's shape"] == "square"
    assert_filtered("batch-4.vrt", "in.tif", "mean,size=9,shape=annulus,inner=2")


def test_in_the_designer_a_radius_replaces_a_size_and_inputs_feed_both(session):
    assert_filtered("step-retyped.vrt", "in.tif", "mean,radius=2")
    assert_filtered("step-kernel.vrt", "in.tif", "mean,kernel=[[1,2,1]]")
    assert_filtered("step-fed_size.vrt", "in.tif", "mean,size=5x3")
    assert_filtered("step-fed_radius.vrt", "in.tif", "mean,radius=5,shape=annulus,inner=2")


def test_the_designer_keeps_choices_that_were_given_by_number(session):
    assert_filtered("step-numbered.vrt", "in.tif", "mean,radius=3,shape=circle,edge=reflect")


def test_a_value_that_has_no_text_is_marked_and_no_default_takes_its_place(session):
    assert session["unreadable"] == [["?", "?"], ["?", "?"]]


def test_models_survive_the_designers_dialogs(session):
    assert_filtered("designed-0.vrt", "terrain.tif", *EXAMPLE_CHAIN)
    for number, release in enumerate(RELEASES, 1):
        assert_as_recorded(f"designed-{number}.vrt", release / "expected/model.json")


@pytest.mark.parametrize("route", ["session", "installed"])
def test_processings_options_hold_the_settings(request, route):
    settings = request.getfixturevalue(route)["settings"]
    assert settings == {"GPUFILTER_DEVICE": "cpu", "GPUFILTER_GPU_MEMORY": "200MB"}


def test_the_zip_installs_unloads_and_upgrades(installed):
    before, first, unloaded, again = installed["algorithms"]
    assert before == unloaded == 0 < first == again
    assert "message boxes" not in installed
    assert "atan √g" in installed["help"]
    assert_filtered("max.vrt", "in.tif", "max")
    assert_filtered("min.tif", "in.tif", "min")


def test_the_zips_driver_gets_to_check_vrts(installed):
    assert installed["drivers"].index("GPUFILTER") < installed["drivers"].index("VRT")


def test_a_saved_project_reopens_and_draws(reopened):
    assert "message boxes" not in reopened
    np.testing.assert_allclose(grey("reopened.png"), cells("median.vrt"), atol=1)
    assert 0 < roughness("reopened-canvas.png") < roughness("unfiltered-canvas.png") / 2


def test_a_project_from_the_first_release_draws(reopened):
    expected = recorded_cells(FIRST_FORMAT / "project/expected/smooth.json")
    np.testing.assert_allclose(grey("sample.png"), expected, atol=1)
