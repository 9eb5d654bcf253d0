"""The Debian packages, installed by apt in a new Debian 13 and used with no variables set."""

import functools
import tempfile
from pathlib import Path

import pytest
from package_checks import PACKAGES, ROOT, GdalChecks, QgisChecks, output_of

TOOL = ROOT / "metadata/debian/root"


@pytest.fixture(scope="module")
def system():
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    try:
        output_of(TOOL, "make", folder / "root")
        # gdal-bin stands for the recommended packages, which are hundreds.
        install = "apt update && apt install --yes --no-install-recommends ./*.deb gdal-bin"
        quiet = "DEBIAN_FRONTEND=noninteractive"
        output_of(TOOL, "run", folder / "root", PACKAGES, quiet, "sh", "-c", install)
        yield folder / "root"
    finally:
        output_of(TOOL, "remove", folder)


class TestDebianPackages(GdalChecks, QgisChecks):
    @pytest.fixture
    def run(self, system, tmp_path):
        return functools.partial(output_of, TOOL, "run", system, tmp_path)

    @pytest.fixture
    def plugin(self, system):
        return system / "usr/lib/x86_64-linux-gnu/gdalplugins/gpufilter/gdal_GPUFILTER.so"

    def test_they_bring_nothing_of_nvidias(self, run):
        names = run("dpkg-query", "--show", "--showformat=${Package} ").split()
        assert {"libgdal-gpufilter", "qgis-gpufilter"} <= set(names)
        assert [name for name in names if "cuda" in name or "nvidia" in name] == []
