"""Calls the plugin's job interface, which job_interface.h declares."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_int, c_void_p

from osgeo import gdal

VERSION = 3
# What stands for the second raster in a filter that awaits it.
AWAITED = ",with=65536"
Progress = CFUNCTYPE(c_int, c_double, c_char_p, c_void_p)


class Request(ctypes.Structure):
    _fields_ = [
        ("input", c_char_p),
        ("filters", POINTER(c_char_p)),
        ("second", c_char_p),
        ("output", c_char_p),
        ("creation_options", POINTER(c_char_p)),
        ("absolute_path", c_bool),
        ("progress", Progress),
        ("progress_data", c_void_p),
    ]


class Interface(ctypes.Structure):
    _fields_ = [
        ("version", c_int),
        ("release", c_char_p),
        ("run", CFUNCTYPE(c_char_p, POINTER(Request))),
    ]


def as_list(texts):
    return [texts] if isinstance(texts, str) else list(texts)


def c_list(texts):
    return (c_char_p * (len(texts) + 1))(*(text.encode() for text in texts))


def run_job(
    source, output, filters, second, creation_option=(), absolute_path=False, progress=None
):
    """A `second` raster goes to the last filter. Raises RuntimeError, as GDAL's own calls do."""
    find = ctypes.CDLL(os.environ["GPUFILTER_FIND_JOBS"]).find_jobs
    find.restype = POINTER(Interface)
    jobs = find().contents
    assert jobs.version == VERSION
    filters = as_list(filters)
    if second:
        filters[-1] += AWAITED
    request = Request(
        source.encode(),
        c_list(filters),
        second.encode(),
        output.encode(),
        c_list(as_list(creation_option)),
        absolute_path,
        Progress(lambda done, *_: not progress or bool(progress(done))),
    )
    if jobs.run(request) is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
