"""QGIS Desktop on two cores: from Run, or a change in the panel, until the map is drawn."""

import math
import os
import subprocess
import sys
from pathlib import Path

from files import Files


def best(runs, key):
    figures = [run[key] for run in runs]
    return math.nan if any(map(math.isnan, figures)) else min(figures)


def run_to_first_draw(options, report):
    # Imported here, so that the other parts run on a host without the QGIS tests.
    sys.path.append(str(Path(__file__).resolve().parents[1] / "qgis_plugin"))
    from programs import Profile

    report.begin("draw", "QGIS, a 20000² layer with overviews, on 2 CPU cores (s)")
    files = Files(options)
    source = files.make("layer", "UInt16", "terrain", (20000, 20000), "TILED=YES")
    subprocess.run(["gdaladdo", "-q", "-r", "average", source.path], check=True)

    def play(scenario, name, size):
        runs = []
        for number in range(options.repeats):
            # A QGIS of its own each time, so that no block is cached.
            folder = options.scratch / f"{scenario}-{name}-{number}"
            settings = {"FILTER": name, "SIZE": str(size), "GPUFILTER_DEVICE": "cpu"}
            found = Profile(folder).play(folder, scenario, SOURCE=source.path, **settings)
            check = [files.tool, "check", source.path, folder / "out.vrt", f"{name},size={size}"]
            right = subprocess.run(check).returncode == 0 and found["greys"] > 20
            runs.append(found if right else dict.fromkeys(found, math.nan))
        return runs

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    for name, size, most in [("median", 15, 0.5), ("stddev", 3, 1), ("tpi", 31, 1)]:
        runs = play("timing_scenarios.time_the_first_draw", name, size)
        report.add(f"{name} {size}: Run to the layer on the map", best(runs, "on_map"), most=1)
        report.add(
            f"{name} {size}: Run to the first full-extent draw",
            best(runs, "drawn"),
            most=most,
            cpu=best(runs, "cpu"),
        )
    for name, size, most in [("median", 15, 0.3), ("stddev", 15, None), ("tpi", 101, None)]:
        runs = play("timing_scenarios.time_a_change", name, size)
        what = f"{name} {size}: a change in the panel"
        cpu = best(runs, "cpu")
        report.add(f"{what} to the window redrawn at 1:1", best(runs, "drawn"), most=most, cpu=cpu)
        report.add(f"{what}, the interface's longest pause", best(runs, "longest pause"))
    os.sched_setaffinity(0, cores)
