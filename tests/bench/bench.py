"""Checks results, then times gpufilter and its peers. It fails only on a wrong result or an error.

docs/performance.md explains each part.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cpu_kernels
import draw
import features
import files
import formulas
import gpu_filters
import kernels
import peers
import terrain_filters
import whole_jobs
from report import Report

ANY_DEVICE = {
    "jobs": files.main_jobs,
    "files": files.over_copying,
    "typed": whole_jobs.as_typed,
    "stack": files.stack,
    "cpu": cpu_kernels.on_cpu,
    "neighbors": files.over_gdal_neighbors,
    "terrain": terrain_filters.every_way,
    "feature-peers": features.beside_cpu_peers,
    "formulas": formulas.every_way,
}
GPU_ONLY = {
    "gpu": kernels.on_gpu,
    "peers": peers.on_gpu,
    "filters": gpu_filters.beside_peers,
    "heavy": gpu_filters.heavy_windows,
    "features": features.on_gpu,
    "texture-job": features.texture_job,
    "doubles": gpu_filters.doubles,
    "pieces": kernels.longest_pieces,
    "pays": whole_jobs.gpu_beside_cpu,
}
ON_REQUEST = {
    "scaling": files.scaling,  # needs 25 GB of scratch
    "draw": draw.run_to_first_draw,  # needs QGIS and xvfb-run
}
PARTS = ANY_DEVICE | GPU_ONLY | ON_REQUEST


def has_gpu():
    return bool(shutil.which("nvidia-smi")) and subprocess.call(["nvidia-smi", "-L"]) == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--scratch", default="/dev/shm", help="a folder in RAM; it needs 12 GB")
    parser.add_argument("--device", help="default: cuda if there is a GPU, else cpu")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the files' sides")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each file case")
    parser.add_argument("--only", help="the one filter for filters, doubles and pieces to run")
    parser.add_argument("--json", help="also write the figures here")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    options.device = options.device or ("cuda" if has_gpu() else "cpu")
    usual = ANY_DEVICE if options.device == "cpu" else ANY_DEVICE | GPU_ONLY

    report = Report()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        options.scratch = Path(scratch)
        for part in options.parts or usual:
            PARTS[part](options, report)
            if options.json:
                report.save(options.json)
    return 1 if report.failed else 0


if __name__ == "__main__":
    sys.exit(main())
