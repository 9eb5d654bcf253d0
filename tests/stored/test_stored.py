"""Virtual files that releases have written must go on giving the same cells.

tests/qgis_plugin runs the stored model, and opens the stored project.
"""

import pytest
from osgeo import gdal
from stored_support import STORED, assert_as_recorded, record_of

SAMPLES = sorted([*STORED.glob("format-*/**/*.vrt"), *STORED.glob("format-*/**/*.gdalg.json")])
# The first GDAL that has each form.
NEEDS_GDAL = {".processed.vrt": 3090000, ".gdalg.json": 3120000}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: str(path.relative_to(STORED)))
def test_a_sample_gives_the_cells_of_its_release(sample):
    for ending, version in NEEDS_GDAL.items():
        if sample.name.endswith(ending) and int(gdal.VersionInfo()) < version:
            pytest.skip(f"this GDAL has no {ending} form")
    assert_as_recorded(sample, record_of(sample))


def test_no_sample_of_the_first_format_is_lost():
    assert sum(sample.is_relative_to(STORED / "format-1") for sample in SAMPLES) == 27
