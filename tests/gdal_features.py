"""What this GDAL and its environment have, for tests that need more than the oldest gives."""

import pytest
from osgeo import gdal


def gdal_from(major, minor):
    return int(gdal.VersionInfo()) >= 1000000 * major + 10000 * minor


HAS_PROCESSING_STEP = gdal_from(3, 9)
HAS_COMMAND = gdal_from(3, 12)

needs_command = pytest.mark.skipif(not HAS_COMMAND, reason="the gdal command needs GDAL 3.12")


def require_command():
    if not HAS_COMMAND:
        pytest.skip("the gdal command needs GDAL 3.12")


def require_driver(name):
    if gdal.GetDriverByName(name) is None:
        pytest.skip(f"this GDAL has no {name} driver")
