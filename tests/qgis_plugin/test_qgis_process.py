"""The program qgis_process: with the provider library, and with the ZIP in a fresh profile."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from every_algorithm import example, filtering_algorithms
from programs import Profile, mirror
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.core import QgsProcessingModelParameter, QgsProcessingParameterRasterLayer
from qgis_support import (
    EXAMPLE_CHAIN,
    EXAMPLE_MODEL,
    assert_filtered,
    cells,
    create,
    in_degrees,
    noise,
)
from scipy import ndimage
from toolbox import add_step, algorithm, new_model, result_of

INPUT = Source.fromModelParameter("INPUT")


@pytest.fixture
def profile(tmp_path):
    return Profile(tmp_path / "profile")


@pytest.fixture
def model(application):
    made = new_model()
    made.addModelParameter(
        QgsProcessingParameterRasterLayer("INPUT"), QgsProcessingModelParameter("INPUT")
    )
    return made


def run(profile, name, **parameters):
    words = [f"{key}={value}" for key, value in parameters.items()]
    result = profile.qgis_process("run", name, "--", *words)
    assert result.returncode == 0, result.stdout
    assert not list((profile.root / "tmp").glob("processing_*")), "temporary files remain"
    return result.stdout


def unpack_zip(profile):
    with zipfile.ZipFile(mirror().parent / "gpufilter.zip") as archive:
        archive.extractall(profile.folder / "python/plugins")
    with open(profile.folder / "QGIS/QGIS3.ini", "a") as settings:
        settings.write("[PythonPlugins]\ngpufilter=true\n")
    return profile.folder / "python/plugins/gpufilter"


def test_a_size_is_all_that_a_median_needs(profile):
    log = run(profile, "gpufilter:median", INPUT="in.tif", SIZE=7, OUTPUT="out.vrt")
    np.testing.assert_array_equal(
        cells("out.vrt")[3:-3, 3:-3], ndimage.median_filter(noise(), 7)[3:-3, 3:-3]
    )
    assert "ran on cpu" in log


def test_a_bad_value_gets_gdals_message(profile):
    words = ["INPUT=in.tif", "SIZE=4", "OUTPUT=out.vrt"]
    result = profile.qgis_process("--no-python", "run", "gpufilter:median", "--", *words)
    assert result.returncode == 1
    assert "a window needs a centre: try 3 or 5" in result.stdout
    assert not Path("out.vrt").exists()


def test_options_and_settings_are_read_as_text(tmp_path):
    profile = Profile(tmp_path / "profile", "[Processing]\nConfiguration\\GPUFILTER_DEVICE=cpu\n")
    source = create("rgb.tif", noise((3, 30, 30)))
    options = {"RADIUS": "90m", "SHAPE": "circle", "BANDS": "3;1", "TYPE": "Int32", "Q": 25}
    log = run(profile, "gpufilter:percentile", INPUT=source, OUTPUT="out.tif", **options)
    assert_filtered(
        "out.tif", source, "percentile,q=25,radius=3,shape=circle,bands=[3,1],type=Int32"
    )
    assert "ran on cpu: GPUFILTER_DEVICE says so" in log


def test_the_command_line_that_qgis_offers_keeps_a_formula_whole(profile, toolbox):
    parameters = {"INPUT": "in.tif", "EXPR": "c==7 || c<=50 ? max(c,9) : c", "OUTPUT": "out.vrt"}
    line, _ = algorithm("formula").asQgisProcessCommand(parameters, toolbox.context)
    line = line.replace("qgis_process", "qgis_process --no-python")
    result = profile.run(["sh", "-c", line], QT_QPA_PLATFORM="offscreen")
    assert "Filter: formula,expr=(c==7||c<=50?max(c,9):c)" in result.stdout
    np.testing.assert_array_equal(cells("out.vrt"), np.maximum(noise(), 9))


def test_the_command_line_that_qgis_offers_keeps_a_feature_stack_whole(profile, toolbox):
    parameters = {"INPUT": "in.tif", "FILTERS": "mean, max", "WINDOWS": "60m, 90m"}
    parameters |= {"OTHER_FILTERS": "percentile,q=[10,90]; min", "OUTPUT": "out.vrt"}
    line, _ = algorithm("feature_stack").asQgisProcessCommand(parameters, toolbox.context)
    line = line.replace("qgis_process", "qgis_process --no-python")
    result = profile.run(["sh", "-c", line], QT_QPA_PLATFORM="offscreen")
    assert result.returncode == 0, result.stdout
    stack = "mean,{0};max,{0};percentile,{0},q=[10,90];min,{0}".format("size=[5,7]")
    assert_filtered("out.vrt", "in.tif", stack)


def test_help_lists_the_windows_parameters_and_no_page(profile):
    output = profile.qgis_process("--no-python", "--json", "help", "gpufilter:mean").stdout
    found, _ = json.JSONDecoder().raw_decode(output[output.index("{") :])
    window = {"SIZE", "SIZE_Y", "RADIUS", "RADIUS_UNITS", "INNER", "KERNEL", "KERNEL_FILE"}
    assert window <= set(found["parameters"])
    assert not found["algorithm_details"]["help_url"]


def test_every_algorithm_gives_the_drivers_cells(profile, model):
    chains = {}
    for one in filtering_algorithms():
        name = one.name()
        parameters, chains[name] = example(one)
        add_step(model, name, one.id(), {"INPUT": INPUT, **parameters}, output=name)
    assert model.toFile("all.model3")
    source = create("holes.tif", noise((2, 40, 50)) % 20, nodata=3)
    run(profile, "all.model3", INPUT=source, **{name: f"{name}.vrt" for name in chains})
    for name, chain in chains.items():
        assert_filtered(f"{name}.vrt", source, *chain)


def test_the_example_model_is_one_chain_on_a_dem_in_degrees(profile):
    ramp = np.indices((40, 50), np.float32)[0] * 10
    ramp[20:24, 20:30] = -9999
    ramp[10, 10] += 500
    dem = in_degrees(create("dem.tif", ramp, nodata=-9999))
    run(profile, EXAMPLE_MODEL, terrain=dem, clean_terrain="clean.vrt", slope="slope.vrt")
    assert_filtered("clean.vrt", dem, *EXAMPLE_CHAIN)
    assert_filtered("slope.vrt", dem, *EXAMPLE_CHAIN, "slope")
    assert Path("slope.vrt").read_text().count("GPUFILTER:") == len(EXAMPLE_CHAIN) + 1
    assert not list(Path().glob("*.sources"))
    # Rows are 30.86 m apart there. The median bends the ramp near the top and the bottom.
    true_slope = np.degrees(np.arctan(10 / 30.86))
    np.testing.assert_allclose(cells("slope.vrt")[4:-4], true_slope, atol=0.3)


def test_the_zip_serves_gdals_tools_on_either_side(profile, model):
    unpack_zip(profile.without_the_build())
    add_step(model, "before", "gdal:translate", {"INPUT": INPUT, "NODATA": 7})
    add_step(model, "median", "gpufilter:median", {"INPUT": result_of("before")})
    add_step(model, "mean", "gpufilter:mean", {"INPUT": result_of("median")}, output="virtual")
    # netCDF is one of GDAL's own plugins, which the ZIP's must not hide.
    add_step(model, "after", "gdal:translate", {"INPUT": result_of("mean")}, output="stored")
    assert model.toFile("tools.model3")
    log = run(profile, "tools.model3", INPUT="in.tif", virtual="out.vrt", stored="out.nc")
    assert "a copy is kept in" in log
    for output in ("out.vrt", "out.nc"):
        assert_filtered(output, create("declared.tif", nodata=7), "median", "mean")


@pytest.mark.parametrize(("key", "named"), [("qgis", "QGIS 3.1.2"), ("gdal", "GDAL 3.1 ")])
def test_a_zip_for_another_version_says_so(profile, key, named):
    metadata = unpack_zip(profile.without_the_build()) / "metadata.txt"
    lines = metadata.read_text().splitlines()
    metadata.write_text(
        "\n".join(f"{key}=3.1.2" if old.startswith(f"{key}=") else old for old in lines)
    )
    result = profile.qgis_process("list")
    assert result.returncode == 0
    assert named in result.stdout.split("this ZIP was built for")[1].split("but this is")[0]
    assert "Traceback" not in result.stdout
    assert "gpufilter:median" not in result.stdout


def test_the_zip_and_the_library_can_both_be_installed(profile):
    unpack_zip(profile)
    run(profile, "gpufilter:max", INPUT="in.tif", OUTPUT="out.vrt")
    assert_filtered("out.vrt", "in.tif", "max")


def test_the_library_says_when_gdal_lacks_the_plugin(profile):
    profile.environment["GDAL_DRIVER_PATH"] = "disable"
    words = ["INPUT=in.tif", "OUTPUT=out.vrt"]
    result = profile.qgis_process("--no-python", "run", "gpufilter:max", "--", *words)
    assert result.returncode == 1
    assert "GDAL has not loaded gpufilter's plugin" in result.stdout


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({}, "an older version"),
        ({"OTHER_INTERFACE": "999"}, "(interface 999)"),
        ({"OTHER_INTERFACE": "3", "OTHER_RELEASE": "99.0.0"}, "version 99.0.0"),
    ],
)
def test_the_library_refuses_a_plugin_of_another_version(profile, variables, named):
    profile.environment |= variables | {"GDAL_DRIVER_PATH": str(mirror().parent / "other-plugin")}
    words = ["INPUT=in.tif", "OUTPUT=out.vrt"]
    result = profile.qgis_process("--no-python", "run", "gpufilter:max", "--", *words)
    assert result.returncode == 1
    assert named in result.stdout.split("GDAL has loaded")[1].split("the QGIS provider needs")[0]
    assert not Path("out.vrt").exists()
