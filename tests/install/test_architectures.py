"""Which GPUs a new build serves, with stand-ins for nvidia-smi and for nvcc's answers."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SERVED = {
    "12.0": "50 52 60 61 70 75 80 86 89 90",
    "12.4": "50 52 60 61 70 75 80 86 89 90",
    "12.9": "50 52 60 61 70 75 80 86 89 90 100 101 103 120 121",
    "13.0": "75 80 86 89 90 100 110 103 120 121",
}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def configure(tmp_path):
    def run(release, cards, *options):
        """Returns the architectures, or None for a CPU build, and all that CMake said."""
        codes = " ".join(f"sm_{chip}" for chip in SERVED[release].split())
        version = f"Cuda compilation tools, release {release}, V{release}.1"
        script(tmp_path / "nvcc", f'[ $1 = --version ] && echo {version} || printf "%s\\n" {codes}')
        script(tmp_path / "nvidia-smi", f'printf "%s\\n" {cards}' if cards else "exit 9")
        options += (f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc", "-DGPUFILTER_CUDA=ON")
        (tmp_path / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.25)
            project(trial NONE)
            include("{ROOT}/cuda/architectures.cmake")
            message("chosen: ${{GPUFILTER_CUDA}} ${{CMAKE_CUDA_ARCHITECTURES}}")""")
        said = subprocess.check_output(
            ["cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", *options],
            env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
            stderr=subprocess.STDOUT,
            text=True,
        )
        cuda, chosen = re.search(r"chosen: (ON|OFF) (.*)", said).groups()
        return chosen if cuda == "ON" else None, said

    return run


@pytest.mark.parametrize(
    ("release", "cards", "expected"),
    [
        ("12.9", "6.1", "61-real"),
        ("12.9", "8.6 8.6 12.0", "86-real;120-real"),
        ("13.0", "6.1 8.9", "89-real"),
        ("12.4", "12.0", "90-virtual"),
        ("13.0", "", "90-real"),
    ],
)
def test_a_build_serves_the_cards_that_its_toolkit_can(configure, release, cards, expected):
    assert configure(release, cards)[0] == expected


@pytest.mark.parametrize(
    ("release", "cards", "cause"),
    [
        ("13.0", "6.1", "CUDA 13.0 can't serve compute capability 6.1"),
        ("12.9", "5.2", "CUDA 12.9 can't serve compute capability 5.2"),
        ("12.9", "Field is not a valid field to query", "NVIDIA's driver is too old"),
        ("12.0", "8.6", "it needs CUDA 12.2 or later, and this is 12.0"),
    ],
)
def test_any_other_card_gives_a_cpu_build_with_a_notice(configure, release, cards, cause):
    chosen, said = configure(release, cards)
    assert chosen is None
    assert f"for the CPU alone, with no GPU back end: {cause}" in said


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("12.9", "60-real;70-real;75-real;80-real;86-real;90-real;100-real;120"),
        ("13.0", "75-real;80-real;86-real;90-real;100-real;120"),
    ],
)
def test_a_release_serves_all_that_its_toolkit_can(configure, release, expected):
    assert configure(release, "", "-DGPUFILTER_ALL_GPUS=ON")[0] == expected


def test_a_list_of_the_users_own_stands(configure):
    assert configure("13.0", "6.1", "-DCMAKE_CUDA_ARCHITECTURES=86")[0] == "86"
