"""Runs the formatters' checks and the linters on the given files, or on the whole project."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "lint"
CPP_SUFFIXES = {".cpp", ".h", ".cu", ".cuh"}
# The compile commands are GCC's, and hold some flags that clang doesn't know.
TIDY = [
    "clang-tidy",
    f"-p={BUILD}",
    "--quiet",
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-ignored-optimization-argument",
]


def project_files() -> list[Path]:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    return [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]


def batches_by_file() -> dict[Path, str]:
    """Names the run of clang-tidy that checks each compiled file.

    Headers take most of its time, so the tests of one target share a run, and so does each folder
    of the QGIS plugin. Any other file has its own, which also shows that it compiles alone, as it
    must for a package.
    """
    batches = {}
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(command["directory"], command["file"]).resolve()
        if file.is_relative_to(ROOT / "tests"):
            batches[file] = command["output"].partition(".dir/")[0]
        else:
            batches[file] = str(file.parent if file.is_relative_to(ROOT / "qgis_plugin") else file)
    return batches


def cuda_flags() -> list[str]:
    """clang can't read nvcc's command lines, so it gets flags of its own for the kernels."""
    toolkit = next(Path(sys.prefix).glob("targets/*/include/cuda.h")).parent.parent
    # clang's CUDA headers include one of cuRAND's, which nothing here needs.
    stand_ins = BUILD / "stand-ins"
    stand_ins.mkdir(exist_ok=True)
    (stand_ins / "curand_mtgp32_kernel.h").touch()
    return [
        *("-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"),
        *("-std=c++20", "-Wno-unknown-cuda-version", f"-I{ROOT}", f"-isystem{stand_ins}"),
        f"-isystem{toolkit / 'include' / 'cccl'}",
    ]


def commands_for(files: list[Path]) -> list[list[str]]:
    cpp = [file for file in files if file.suffix in CPP_SUFFIXES]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    commands = [
        tool + [str(file) for file in group]
        for tool, group in [
            (["clang-format", "--dry-run", "--Werror"], cpp),
            (["ruff", "check", "--quiet"], python),
            (["ruff", "format", "--diff", "--quiet"], python),
            (["mypy"], typed),
        ]
        if group
    ]
    # Headers are checked with the sources that include them.
    compiled = batches_by_file()
    batches = defaultdict(list)
    for file in (file for file in cpp if file.suffix == ".cpp"):
        if file in compiled:
            batches[compiled[file]].append(file)
        else:
            print(f"clang-tidy skips {file.relative_to(ROOT)}, which is not in this build")
    for first, *others in sorted(batches.values(), key=len, reverse=True):
        commands.append([*TIDY, str(first), *(f"--extra-arg=-include{file}" for file in others)])
    commands += [[*TIDY, str(file), "--", *cuda_flags()] for file in cpp if file.suffix == ".cu"]
    return commands


def passes(command: list[str]) -> bool:
    result = subprocess.run(
        command, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    files = [Path(name).resolve(strict=True) for name in sys.argv[1:]] or project_files()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, commands_for(files)))
    print(f"{sum(results)} of {len(results)} checks passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
