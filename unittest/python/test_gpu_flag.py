"""What tools/run-example --gpu asks of CMake and LAMMPS. Both are mocks here, as is the GPU."""

import os
import shutil

import pytest
from installing import call
from running import ROOT


def mock(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def work(tmp_path, monkeypatch):
    work = tmp_path / "my work"
    shutil.copytree(ROOT / "tools", work / "tools")
    for name in ("cmake/CMakeLists.txt", "src/lammps.h", "lib/kokkos/bin/nvcc_wrapper"):
        mock(work / "lammps" / name, "")
    mock(work / "bin/nvcc", "")
    mock(work / "bin/nvidia-smi", "echo 'GPU 0: a mock'")
    mock(work / "bin/cmake", "printf 'USER-GPUCOORD: %s\\n' \"$@\"")
    mock(work / "build/lmp", 'echo lmp "$@"')
    cache = f"CMAKE_HOME_DIRECTORY:INTERNAL={work}/lammps/cmake\nCMAKE_CXX_COMPILER:FILEPATH=c++\n"
    (work / "build/CMakeCache.txt").write_text(cache)
    monkeypatch.setenv("PATH", f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return work


@pytest.mark.parametrize("words", [["--gpu", "lammps"], ["lammps", "--gpu"], ["--gpu"]])
def test_it_builds_and_runs_under_kokkos(work, words):
    output = call("tools/run-example", *words, "-DMINE=on", folder=work)
    options = (work / "build/configure.log").read_text().replace("USER-GPUCOORD: ", "").splitlines()
    assert {
        "--fresh",
        f"{work}/cmake/lammps-gpu-preset.cmake",
        f"CMAKE_CXX_COMPILER={work}/lammps/lib/kokkos/bin/nvcc_wrapper",
    } <= set(options)
    assert options[-1] == "-DMINE=on" and "--gpu" not in options
    assert "lmp -k on g 1 -sf kk" in output


def test_without_the_flag_it_stays_on_the_cpu(work):
    output = call("tools/run-example", "lammps", folder=work)
    assert "lmp -in" in output and "nvcc_wrapper" not in output and "--fresh" not in output


def test_a_tree_without_kokkos_is_refused(work):
    shutil.rmtree(work / "lammps/lib")
    assert "lib/kokkos" in call("tools/run-example", "--gpu", "lammps", folder=work, status=1)


def test_a_machine_without_a_gpu_is_told_before_the_build(work):
    mock(work / "bin/nvidia-smi", "echo 'No devices found.'; exit 6")
    assert "finds no GPU" in call("tools/run-example", "--gpu", "lammps", folder=work, status=1)
    assert not (work / "build/configure.log").exists()
