"""`cmake --install`, always under DESTDIR, so that nothing reaches the real GDAL or QGIS."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from programs import Profile

gdal.UseExceptions()
ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["GPUFILTER_BUILD"])
LIBRARIES = {"gdal": "gdal_GPUFILTER.so", "qgis": "libprovider_gpufilter.so"}


def output_of(*command, **variables):
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def cache_of(build):
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.M))


CACHE = cache_of(BUILD)
CMAKE = CACHE["CMAKE_COMMAND"]
HAS_QGIS = CACHE["GPUFILTER_QGIS"].upper() in {"ON", "TRUE", "YES", "Y", "1"}
needs_qgis = pytest.mark.skipif(not HAS_QGIS, reason="this build has no QGIS provider")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds in.tif: ones with a spike, which a median removes."""
    monkeypatch.chdir(tmp_path)
    with gdal.GetDriverByName("GTiff").Create("in.tif", 3, 3) as dataset:
        dataset.SetGeoTransform([0, 1, 0, 3, 0, -1])
        dataset.WriteArray(np.array([[1, 1, 1], [1, 99, 1], [1, 1, 1]], np.uint8))


def assert_spike_is_gone():
    with gdal.Open("out.tif") as dataset:
        assert dataset.ReadAsArray().tolist() == [[1] * 3] * 3


def install(component):
    """Returns where the component's library should be."""
    stage = Path.cwd() / "stage"
    arguments = ["--install", BUILD, "--prefix", "/scratch", "--component", component]
    output_of(CMAKE, *arguments, DESTDIR=str(stage))
    folder = Path("/scratch", CACHE[f"GPUFILTER_{component.upper()}_PLUGIN_DIR"])
    return stage / folder.relative_to("/") / LIBRARIES[component]


def test_a_new_build_installs_where_the_hosts_look():
    options = ["-DBUILD_TESTING=OFF", "-DGPUFILTER_CUDA=OFF", f"-DGPUFILTER_QGIS={HAS_QGIS}"]
    options += [f"-D{name}={CACHE[name]}" for name in ["GDAL_DIR", "hwy_DIR"]]
    output_of(CMAKE, "-S", ROOT, "-B", "new", "-G", CACHE["CMAKE_GENERATOR"], *options)
    cache = cache_of(Path("new"))
    prefix = Path(cache["CMAKE_INSTALL_PREFIX"])
    assert prefix / cache["GPUFILTER_GDAL_PLUGIN_DIR"] == Path(
        output_of("gdal-config", "--plugindir")
    )
    if HAS_QGIS:
        assert (prefix / cache["GPUFILTER_QGIS_PLUGIN_DIR"] / "libprovider_wms.so").exists()


@pytest.mark.parametrize("component", ["gdal", pytest.param("qgis", marks=needs_qgis)])
def test_a_component_is_its_libraries_and_licence_with_no_path_into_the_build(component):
    guard = install(component)
    library = guard.parent / "gpufilter" / guard.name
    notice = {library.with_name("notice.so")} if component == "qgis" else set()
    licence = Path.cwd() / f"stage/scratch/share/licenses/gpufilter-{component}/LICENSE"
    files = {path for path in Path.cwd().glob("stage/**/*") if path.is_file()}
    assert files == {guard, library, licence} | notice
    assert not re.search("lib(gdal|qgis|Qt)", output_of("ldd", guard))
    assert not library.is_symlink()
    assert ("MIT License" in licence.read_text()) == (component == "gdal")
    needs = output_of("ldd", library)
    assert str(BUILD) not in needs
    assert "not found" not in needs
    assert ("libQt" in needs) == (component == "qgis")


def test_the_installed_plugin_filters():
    command = ["gdal_translate", "GPUFILTER:median:in.tif", "out.tif"]
    output_of(*command, GDAL_DRIVER_PATH=str(install("gdal").parent))
    assert_spike_is_gone()


def leave_behind(guard, library):
    """Makes the guard one that was built for another version of the host's library."""
    changed, count = re.subn(rb"(%b\.so\.)\d" % library, rb"\g<1>0", guard.read_bytes())
    assert count > 0
    guard.write_bytes(changed)


def gdalinfo(guard):
    variables = os.environ | {"GDAL_DRIVER_PATH": str(guard.parent), "LD_DEBUG": "files"}
    result = subprocess.run(["gdalinfo", "in.tif"], env=variables, capture_output=True, text=True)
    assert result.returncode == 0
    assert "Size is 3, 3" in result.stdout
    return result.stderr


def test_a_plugin_left_behind_says_so_once_and_is_not_loaded():
    guard = install("gdal")
    assert "gpufilter/gdal_GPUFILTER.so" in gdalinfo(guard)
    leave_behind(guard, b"libgdal")
    said = gdalinfo(guard)
    series = gdal.VersionInfo("RELEASE_NAME").rpartition(".")[0]
    assert said.count(f"{guard} was built for GDAL {series},") == 1
    assert "gpufilter/gdal_GPUFILTER.so" not in said


def test_a_guard_names_the_plugin_that_it_lacks():
    guard = install("gdal")
    shutil.rmtree(guard.parent / "gpufilter")
    assert re.search("can't be used: .*/gpufilter/gdal_GPUFILTER.so: cannot open", gdalinfo(guard))


@pytest.fixture
def qgis_guard(monkeypatch):
    """QGIS has one folder of providers, so it runs from a mirror of its prefix."""
    libraries = Path(CACHE["QGIS_CORE_LIBRARY"]).parent
    mirror = Path.cwd() / "mirror"
    options = [f"-DFROM={libraries.parent}", f"-DTO={mirror}", f"-DLIB={libraries.name}"]
    output_of(CMAKE, *options, "-P", ROOT / "qgis_plugin/mirror_prefix.cmake")
    plugins = mirror / libraries.name / "qgis/plugins"
    shutil.copytree(install("qgis").parent, plugins, dirs_exist_ok=True)
    monkeypatch.setenv("QGIS_PREFIX_PATH", str(mirror))
    monkeypatch.setenv("GDAL_DRIVER_PATH", str(install("gdal").parent))
    return plugins / LIBRARIES["qgis"]


@needs_qgis
def test_the_installed_provider_filters(qgis_guard):
    arguments = ["run", "gpufilter:median", "--", "INPUT=in.tif", "OUTPUT=out.tif"]
    result = Profile(Path.cwd() / "profile").qgis_process(*arguments)
    assert result.returncode == 0, result.stdout
    assert_spike_is_gone()


@needs_qgis
@pytest.mark.parametrize(("library", "host"), [(b"libqgis_core", "QGIS"), (b"libgdal", "GDAL")])
def test_a_provider_left_behind_says_so(qgis_guard, library, host):
    leave_behind(qgis_guard, library)
    result = Profile(Path.cwd() / "profile").qgis_process("--no-python", "list")
    assert result.returncode == 0, result.stdout
    assert f"{qgis_guard} was built for {host} 3." in result.stdout
    assert "native:slope" in result.stdout
    assert "gpufilter:median" not in result.stdout


@needs_qgis
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="there is no Xvfb")
def test_the_desktop_says_so_in_its_message_bar(qgis_guard, monkeypatch):
    leave_behind(qgis_guard, b"libqgis_core")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    found = Profile(Path.cwd() / "profile").play(Path.cwd(), "install_scenarios.read_message_bar")
    assert "was built for QGIS 3." in found["message"]
