"""The ways to install, each outside the checkout and ending in the water example."""

import os
import shutil
import subprocess
import sys

import pytest
from running import LAMMPS, ROOT

PLAIN = ROOT / "build/plain"
WITHOUT_CUDA = "-DGPUCOORD_CUDA=off"
LOG_LINE = "Compute gpucoord hydration: device cpu"


def call(*command, folder=None, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout


def water(lmp, package, **environment):
    example = package / "examples/water/in.water"
    variables = ["-var", "lammps", LAMMPS, "-var", "steps", 5]
    return call(lmp, "-in", example, *variables, "-log", "none", **environment)


def build(source, package, *options):
    """In the package's folder and with the checkout's flags, most objects come from the cache."""
    cache = (ROOT / "build/CMakeCache.txt").read_text().splitlines()
    flags = [f"-D{line}" for line in cache if line.startswith("GPUCOORD_WERROR:")]
    flags += [WITHOUT_CUDA, "-DCMAKE_CXX_EXTENSIONS=off"]
    call("cmake", "-S", source, "-B", package / "build", "-G", "Ninja", *flags, *options)
    call("cmake", "--build", package / "build", CCACHE_BASEDIR=package)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From CPack's archive, through the plugin build and cmake --install."""
    work = tmp_path_factory.mktemp("archive")
    call("cmake", "-S", ROOT, "-B", work / "pack", WITHOUT_CUDA)
    call("cpack", "--config", "CPackSourceConfig.cmake", folder=work / "pack")
    (archive,) = (work / "pack").glob("*.tar.gz")
    assert archive.stat().st_size < 2e6
    shutil.unpack_archive(archive, work)
    (source,) = work.glob("user-gpucoord-*")
    options = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "-DCMAKE_INSTALL_LIBDIR=lib"]
    build(source, source, f"-DLAMMPS_BUILD_DIR={PLAIN}", *options)
    call("cmake", "--install", source / "build", "--prefix", work / "prefix")
    shutil.rmtree(source)
    return work / "prefix"


def test_the_installed_plugin_runs(installed):
    plugins = installed / "lib/lammps/plugins"
    assert LOG_LINE in water(
        PLAIN / "lmp", installed / "share/user-gpucoord", LAMMPS_PLUGIN_PATH=plugins
    )


def test_a_git_clone_builds_into_lammps(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    clone = tmp_path / "clone"
    call("git", "clone", f"file://{ROOT}", clone)
    hook = f"-DCMAKE_PROJECT_lammps_INCLUDE={clone}/cmake/USER-GPUCOORD.cmake"
    build(LAMMPS / "cmake", clone, "-C", clone / "cmake/lammps-preset.cmake", hook)
    assert LOG_LINE in water(clone / "build/lmp", clone)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-DLAMMPS_BIGBIG"], "other LAMMPS_SIZES"),
        (["-DLMP_KOKKOS"], "with KOKKOS, and this LAMMPS without"),
        (["-I", LAMMPS / "src/STUBS"], "without MPI, and this LAMMPS with"),
        (["-I", "other"], "built for LAMMPS 1 Jan 1999"),
    ],
)
def test_a_plugin_for_another_lammps_refuses_to_load(tmp_path, flags, message):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/version.h").write_text('#define LAMMPS_VERSION "1 Jan 1999"\n')
    loader = ROOT / "src/USER-GPUCOORD/plugin/loader.cpp"
    options = ["-shared", "-fPIC", *flags, "-I", LAMMPS / "src", "-o", "otherplugin.so"]
    call("mpicxx", *options, loader, folder=tmp_path)
    (tmp_path / "in.test").write_text("plugin load ./otherplugin.so\n")
    output = call(PLAIN / "lmp", "-in", "in.test", folder=tmp_path)
    assert "refuses to load" in output and message in output


def test_the_python_module_gives_numpy_data(tmp_path):
    script = """
import numpy as np
from lammps import LMP_STYLE_ATOM, LMP_STYLE_GLOBAL, LMP_TYPE_ARRAY, LMP_TYPE_SCALAR, lammps

lmp = lammps()
lmp.commands_string('''
region cell block 0 9 0 9 0 9
create_box 1 cell
create_atoms 1 single 1 1 1
create_atoms 1 single 3 1 1
mass 1 1
compute cn all gpucoord r0 2
run 0
''')
assert lmp.numpy.extract_compute("cn", LMP_STYLE_GLOBAL, LMP_TYPE_SCALAR) == 0.5
array = lmp.numpy.extract_compute("cn", LMP_STYLE_ATOM, LMP_TYPE_ARRAY)
np.testing.assert_allclose(array[:2], [[0.75, 0, 0, 0.5], [-0.75, 0, 0, 0.5]])
lmp.close()
print("checked")
"""
    environment = {"PYTHONPATH": LAMMPS / "python", "LD_LIBRARY_PATH": ROOT / "build"}
    assert "checked" in call(sys.executable, "-B", "-c", script, folder=tmp_path, **environment)


def test_no_code_for_a_newer_cpu_can_escape_its_file():
    """The linker could pick a weak symbol from these objects for callers on any CPU."""
    objects = list(ROOT.glob("build/CMakeFiles/gpucoord_avx*.dir/**/*.cpp.o"))
    if not objects:
        pytest.skip("this is not an x86-64 build")
    for file in objects:
        exported = call("nm", "--defined-only", "--extern-only", "--demangle", file).splitlines()
        assert len(exported) == 1, exported
        assert exported[0].endswith("_kernels") or " T void gpucoord::pass_bonds<" in exported[0]
