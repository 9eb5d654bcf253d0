"""The Filter panel in QGIS Desktop. That starts twice; the tests read what it left.

Its screenshots stay in pytest's temporary folder, panel0/.
"""

import shutil
import sys

import numpy as np
import pytest
from osgeo import gdal
from programs import Profile, mirror
from qgis_support import ROOT, assert_filtered, cells, create, noise, overview_count
from stored_support import STORED, recorded_cells

sys.path.append(str(ROOT / "tools"))
from terrain import terrain, with_spikes

SAMPLE = STORED / "format-5/project"
pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    made = tmp_path_factory.mktemp("panel")
    create(made / "in.tif")
    create(made / "second.tif", noise(seed=2))
    greys = (with_spikes(terrain(1000), 0.05) / 6.5).round().clip(0, 254).astype(np.uint8)
    greys[::7, ::9] = 255
    create(made / "terrain.tif", greys)
    create(made / "holes.tif", greys, nodata=255)
    return made


@pytest.fixture(autouse=True)
def folder(work, monkeypatch):
    monkeypatch.chdir(work)


@pytest.fixture(scope="module")
def tuned(work):
    slow = {"GPUFILTER_DEVICE": "cpu", "GDAL_NUM_THREADS": "2"}  # for the work that is cancelled
    return Profile(work / "library").play(work, "panel_scenarios.tune", **slow)


@pytest.fixture(scope="module")
def reopened(work, tuned):
    profile = Profile(work / "zip").without_the_build()
    zip_file = str(mirror().parent / "gpufilter.zip")
    sample = shutil.copytree(SAMPLE, work / "sample") / "project.qgz"
    scenario = "panel_scenarios.reopen_with_the_zip"
    return profile.play(work, scenario, ZIP=zip_file, SAMPLE=str(sample))


def assert_shows(picture, *chain, source="terrain.tif", columns=slice(None), top=0):
    """Wherever the result has a value."""
    shown = np.load(f"{picture}.npy")[..., 0]
    expected = cells("".join(f"GPUFILTER:{text}:" for text in reversed(chain)) + source)[top:]
    height, width = np.minimum(shown.shape, expected.shape)
    shown, expected = (image[:height, :width][:, columns] for image in (shown, expected))
    valid = np.isfinite(expected)
    assert valid.sum() > 100_000
    np.testing.assert_allclose(shown[valid], expected[valid], atol=1)


def test_it_opens_on_the_layer_whose_menu_was_used(tuned):
    assert tuned["opened on"] == "terrain"
    assert_shows("unfiltered")
    assert "message boxes" not in tuned


def test_the_map_follows_a_slider(tuned):
    assert_shows("median", "median,size=9")
    assert tuned["draft"] == ["terrain: median 9 (draft)", "terrain"]
    assert tuned["device"] == "Drawn on cpu"
    assert tuned["copied"] == "median,size=9"


def test_filters_are_reordered_and_switched_off(tuned):
    assert_shows("median-max", "median,size=9", "max,radius=60m")
    assert_shows("max-median", "max,radius=60m", "median,size=9")
    assert_shows("max", "max,radius=60m")
    assert_shows("all-off")


def test_an_invalid_value_has_its_message_and_keeps_the_picture(tuned):
    message, text, can_keep = tuned["invalid"]
    assert "try 3 or 5" in message
    assert (text, can_keep) == ("median,size=9", False)
    assert_shows("invalid", "median,size=9")
    assert "there is no band 2" in tuned["no such band"]
    assert "bands" in tuned["another row's fault"]


def test_only_the_last_draft_stays_in_the_project(tuned):
    assert len(tuned["attached"]) == 1


def test_the_swipe_shows_the_input_left_of_its_handle(tuned):
    edge, map_stayed = tuned["swipe"]
    assert map_stayed
    assert edge == pytest.approx(np.load("swipe.npy").shape[1] / 2 - 150, abs=2)
    assert_shows("swipe", columns=slice(edge - 70))
    assert_shows("swipe", "median,size=9", columns=slice(edge + 70, None))
    assert_shows("swipe-panned", columns=slice(edge - 70), top=100)
    assert_shows("swipe-off", "median,size=9")


def test_keep_and_store_put_a_file_in_the_drafts_place(tuned):
    assert tuned["offered"] == "terrain_median_9.vrt"
    assert tuned["kept"] == ["terrain: median 9", "terrain"]
    assert_shows("kept", "median,size=9")
    assert_filtered("median.tif", "terrain.tif", "median,size=9")
    with gdal.Open("median.tif") as stored:
        assert stored.GetDriver().ShortName == "GTiff"
    assert "won't overwrite" in tuned["overwriting"]


def test_a_virtual_layer_is_edited_and_its_file_changes_only_on_keep(tuned):
    assert tuned["plain rows"] == []
    assert tuned["kept rows"] == [["Median size=9", True]]
    assert_shows("edited", "median,size=5")
    assert_shows("discarded", "median,size=9")
    assert tuned["file is untouched"]
    assert tuned["offered again"] == "kept.vrt"
    assert tuned["kept again"] == ["terrain: median 7", "terrain"]
    assert_shows("kept-again", "median,size=7")
    assert_filtered("kept.vrt", "terrain.tif", "median,size=7")
    assert overview_count("kept.vrt") > 0


def test_our_stretch_follows_the_values_and_leaves_the_rest(tuned):
    small_window, large_window = tuned["ends"]
    assert large_window > 2 * small_window
    assert tuned["brightness"] == 20


def test_a_name_with_a_dot_gets_its_extension(tuned):
    assert_filtered("stack 0.5.vrt", "terrain.tif", "median", "tpi,size=31")


def test_steps_without_a_draft_wait_for_their_layer(tuned):
    assert tuned["unfinished rows"] == [["Correlation size=5", True]]


def test_a_draft_is_drawn_above_its_layer_in_a_custom_order(tuned):
    order = [name.split(":")[0] + "*" * name.endswith("(draft)") for name in tuned["custom order"]]
    assert order.index("terrain*") + 1 == order.index("terrain")


def test_what_reads_a_draft_outlives_it(tuned):
    assert_filtered(
        "lent.tif", 'WITH:"GPUFILTER:median:holes.tif":terrain.tif', "correlation,with=2"
    )


def test_the_draft_follows_its_inputs(tuned):
    message, can_store = tuned["lost second"]
    assert "has been removed" in message
    assert not can_store
    assert_shows("new-nodata", "max", source="holes.tif")


def test_a_layer_with_kept_copies_can_be_edited_again_and_again(tuned):
    assert tuned["with copies"] == "terrain: max 7"
    assert_filtered("copies.vrt", "holes.tif", "max,size=7")


def test_keeping_an_edited_layer_leaves_the_steps_and_the_swipe(tuned):
    rows = [["Maximum (dilate) size=7", True], ["Minimum (erode)", False]]
    assert tuned["rows after a new name"] == rows
    # The input is a copy that is not in the project, so it has QGIS's own stretch.
    shown, source = np.load("swipe-kept.npy")[:400, :400, 0], cells("holes.tif")[:400, :400]
    valid = np.isfinite(source)
    assert np.corrcoef(shown[valid], source[valid])[0, 1] > 0.999
    assert_shows("swipe-kept", "max,size=7", source="holes.tif", columns=slice(600, None))


def test_the_users_style_stays_until_the_quantity_changes(tuned):
    assert tuned["renderers"] == ["singlebandpseudocolor", "hillshade", "singlebandpseudocolor"]


def test_the_panel_follows_changes_made_elsewhere(tuned):
    assert tuned["stack's rows"] == [
        ["Median", True],
        ["Topographic position index size=5", True],
        ["+ Standard deviation", True],
    ]
    assert tuned["stack's input"] == "Its input is terrain"
    assert tuned["shown again"][:1] == ["terrain: median 3, tpi/stddev stack"]
    assert tuned["rerun's rows"] == [["Range size=5", True]]


def test_every_filter_can_be_added_as_it_comes(tuned):
    texts = dict(tuned["every filter"])
    assert "only one band" in texts.pop("quegan")
    assert len(texts) > 50
    assert [text.split(",")[0] for text in texts.values()] == list(texts)
    assert tuned["left over"] == ["second", "terrain: correlation 3", "terrain"]


def test_a_second_layer_is_asked_for_and_used(tuned):
    assert "choose a second layer" in tuned["needs a second"]
    assert tuned["every filter"]["correlation"] == "correlation"
    assert_filtered("correlation.tif", 'WITH:"second.tif":in.tif', "correlation,with=2")


def test_a_change_cancels_the_draw_and_a_cancelled_store_leaves_nothing(tuned):
    assert_shows("after-slow", "max")
    assert "still writing" in tuned["second task"]
    assert tuned["files of a cancelled task"] == []


def test_a_project_reopens_with_its_draft(reopened):
    assert reopened["layers"] == ["holes: max 5 (draft)", "holes", "terrain: median 7", "terrain"]
    rows = [["Minimum (erode)", False], ["Maximum (dilate) size=5", True]]
    assert reopened["panel"] == ["holes", rows, "max,size=5"]
    assert not reopened["dirty"]
    for picture in ("saved", "reopened", "unloaded"):
        assert_shows(picture, "max,size=5", source="holes.tif")


def test_the_zip_adds_and_removes_the_panel(reopened):
    assert reopened["in the menu"] == [0, 1, 0, 1]
    assert "message boxes" not in reopened
    assert_filtered("holes.vrt", "holes.tif", "max,size=7")


@pytest.mark.parametrize(
    ("name", "record", "text", "rows", "renderer"),
    [
        ("terrain: tpi 5", "kept", "tpi,size=5", 1, "singlebandpseudocolor"),
        (
            "terrain: correlation 5 (draft)",
            "pair",
            "correlation,size=5",
            1,
            "singlebandpseudocolor",
        ),
        ("classes: max/min stack (draft)", "stack", "max;min", 3, "singlebandgray"),
    ],
)
def test_a_stored_project_opens_whole_in_another_folder(
    reopened, name, record, text, rows, renderer
):
    *in_panel, found = reopened["stored"][name]
    assert in_panel == [text, rows, renderer]
    expected = recorded_cells(SAMPLE / f"expected/{record}.json")
    np.testing.assert_allclose(found, expected, atol=1e-4)
