"""Virtual files that releases have written must go on giving the same cells.

tests/qgis_plugin runs the stored model, and opens the stored project.
"""

import pytest
from gdal_features import HAS_COMMAND, HAS_PROCESSING_STEP
from osgeo import gdal
from stored_support import STORED, assert_as_recorded, record_of

SAMPLES = sorted([*STORED.glob("format-*/**/*.vrt"), *STORED.glob("format-*/**/*.gdalg.json")])


def refusal_of(sample):
    """What an older GDAL says of a form that it lacks."""
    if sample.name.endswith(".processed.vrt") and not HAS_PROCESSING_STEP:
        return "needs GDAL 3.9"
    if sample.name.endswith(".gdalg.json") and not HAS_COMMAND:
        return "not recognized as|Unknown command: 'gpufilter'"
    return None


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: str(path.relative_to(STORED)))
def test_a_sample_gives_the_cells_of_its_release_or_is_refused(sample):
    if words := refusal_of(sample):
        with pytest.raises(RuntimeError, match=words):
            gdal.Open(str(sample))
    else:
        assert_as_recorded(sample, record_of(sample))


def test_no_sample_of_the_first_format_is_lost():
    assert sum(sample.is_relative_to(STORED / "format-1") for sample in SAMPLES) == 27
