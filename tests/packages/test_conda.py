"""The conda packages, each installed in a new environment and used with no variables set."""

import functools
import json
import os
import shutil

import numpy as np
import pytest
from package_checks import PACKAGES, GdalChecks, QgisChecks, output_of, qgis_process, write_noise

INSTALLER = os.environ["GPUFILTER_INSTALLER"]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Gives the prefix of an environment that has the packages."""
    folder = tmp_path_factory.mktemp("environments")

    @functools.cache
    def make(*packages):
        prefix = folder / "-".join(packages).replace("=", "-")
        channels = ["--override-channels", "-c", PACKAGES.as_uri(), "-c", "conda-forge"]
        output_of(INSTALLER, "create", "-qy", "-p", prefix, *channels, *packages)
        return prefix

    yield make
    shutil.rmtree(folder)


def activated(prefix):
    login = {"HOME": str(prefix.parent), "PATH": os.defpath}
    return functools.partial(output_of, INSTALLER, "run", "-p", prefix, env=login)


@pytest.fixture
def run(prefix):
    return activated(prefix)


class TestGdalPackage(GdalChecks):
    @pytest.fixture(params=["3.10", "3.12", "3.13"])
    def prefix(self, environment, request):
        return environment("libgdal-gpufilter", f"libgdal-core={request.param}")

    @pytest.fixture
    def plugin(self, prefix):
        return prefix / "lib/gdalplugins/gpufilter/gdal_GPUFILTER.so"

    def test_it_brings_neither_qt_nor_cuda(self, prefix):
        names = [json.loads(path.read_text())["name"] for path in prefix.glob("conda-meta/*.json")]
        assert "libgdal-core" in names
        assert [name for name in names if name.startswith(("qt", "qgis", "cuda"))] == []


class TestQgisPackage(QgisChecks):
    @pytest.fixture(params=["3.40", "3.44"])
    def prefix(self, environment, request):
        return environment("qgis-gpufilter", f"qgis={request.param}")


def test_a_later_gdal_outlives_an_old_plugin_whose_libraries_are_still_there(environment):
    old = environment("libgdal-gpufilter", "libgdal-core=3.10")
    run = activated(environment("libgdal-gpufilter", "libgdal-core=3.13"))
    write_noise(np.uint8)
    said = run("env", f"GDAL_DRIVER_PATH={old}/lib/gdalplugins", "gdalinfo", "in.tif")
    assert said.count("was built for GDAL 3.10") == 1
    assert "Size is" in said


def test_a_later_qgis_outlives_an_old_provider_whose_libraries_are_still_there(environment):
    old = environment("qgis-gpufilter", "qgis=3.40") / "lib/qgis/plugins"
    prefix = environment("qgis=3.44")
    shutil.copy(old / "libprovider_gpufilter.so", prefix / "lib/qgis/plugins")
    (prefix / "lib/qgis/plugins/gpufilter").symlink_to(old / "gpufilter")
    said = qgis_process(activated(prefix), "list")
    assert "was built for QGIS 3.40.3" in said
    assert "native:slope" in said
    assert "gpufilter:median" not in said
