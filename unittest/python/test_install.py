"""The plugin and the Python module, each outside the checkout."""

import shutil
import sys

import pytest
from installing import (
    LOG_LINE,
    PLAIN,
    TWO_ATOMS,
    WITHOUT_CUDA,
    build,
    call,
    commit_copy,
    launcher_option,
    water,
)
from running import LAMMPS, ROOT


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


# The installed headers are copies, and the cache knows the styles' objects by the originals' paths.
# Only plugin/ differs for an installed LAMMPS. test_pip.py compiles every file with installed headers.
LAUNCHER = """
[[ ${@: -1} == */USER-GPUCOORD/plugin/* ]] || set -- "${@/#"$COPIES"/"$ORIGINALS"}"
exec ccache "$@"
"""


def test_a_plugin_builds_for_an_installed_lammps(tmp_path, monkeypatch):
    """With neither its sources nor its build folder, as in a cluster's module."""
    prefix, package = tmp_path / "my lammps", tmp_path / "package"
    call("cmake", "--install", PLAIN, "--prefix", prefix)
    commit_copy(package)
    monkeypatch.setenv("COPIES", str(prefix / "include/lammps"))
    monkeypatch.setenv("ORIGINALS", str(LAMMPS / "src"))
    build(
        package,
        package,
        f"-DLAMMPS_ROOT={prefix}",
        "-DLAMMPS_TREE=OFF",
        launcher_option(tmp_path / "launcher", LAUNCHER),
    )
    (library,) = prefix.rglob("liblammps.so")
    paths = {"LAMMPS_PLUGIN_PATH": package / "build", "LD_LIBRARY_PATH": library.parent}
    log = water(prefix / "bin/lmp", package, **paths)
    assert LOG_LINE in log and "built without LAMMPS's sources" in log
    (tmp_path / "in.test").write_text(TWO_ATOMS + "fix b all gpucoord colvars input.colvars\n")
    output = call(prefix / "bin/lmp", "-in", "in.test", folder=tmp_path, status=1, **paths)
    assert "'colvars' needs LAMMPS's sources" in output


@pytest.mark.parametrize(
    ("version", "libraries", "message"),
    [
        (None, None, "BUILD_SHARED_LIBS=on"),
        ("20240829", "MPI::MPI_CXX", "4Feb2025 or later"),
        ("2025.7.22.4", "LAMMPS::mpi_stubs", "built without MPI"),
    ],
)
def test_an_unfit_installation_is_refused(tmp_path, version, libraries, message):
    files = {
        "include/lammps/pointers.h": "",
        "lib64/cmake/LAMMPS/LAMMPSConfigVersion.cmake": f"set(PACKAGE_VERSION {version})",
        "lib64/cmake/LAMMPS/LAMMPS_Targets.cmake": f"INTERFACE_LINK_LIBRARIES {libraries}",
    }
    for name, text in files.items() if version else ():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    options = [f"-DLAMMPS_ROOT={tmp_path}", WITHOUT_CUDA]
    output = call("cmake", "-S", ROOT, "-B", tmp_path / "build", *options, status=1)
    assert message in " ".join(output.split())


# Makes the loader, and only the loader, see a LAMMPS with KOKKOS.
KOKKOS_MOCK = 'extern "C" int lammps_config_has_package(const char *) { return 1; }'


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-DLAMMPS_BIGBIG"], "other LAMMPS_SIZES"),
        (["-DLMP_KOKKOS"], "with KOKKOS, and this LAMMPS without"),
        (["-I", LAMMPS / "src/STUBS"], "without MPI, and this LAMMPS with"),
        (["-I", "other"], "built for LAMMPS 1 Jan 1999"),
        (["-I", "mpich"], "has Open MPI, and it was built with another"),
        # This one passes the checks, and then misses the styles.
        (["-Wl,-Bsymbolic", "kokkos.cpp"], "libgpucoord_styles.so"),
    ],
)
def test_a_plugin_for_another_lammps_refuses_to_load(tmp_path, flags, message):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/version.h").write_text('#define LAMMPS_VERSION "1 Jan 1999"\n')
    (tmp_path / "mpich").mkdir()
    (tmp_path / "mpich/mpi.h").write_text("#define MPICH 1\n")
    (tmp_path / "kokkos.cpp").write_text(KOKKOS_MOCK)
    loader = ROOT / "src/USER-GPUCOORD/plugin/loader.cpp"
    options = ["-shared", "-fPIC", *flags, "-I", LAMMPS / "src", "-I", loader.parents[1]]
    call("mpicxx", *options, "-o", "otherplugin.so", loader, folder=tmp_path)
    (tmp_path / "in.test").write_text("plugin load ./otherplugin.so\n")
    output = call(PLAIN / "lmp", "-in", "in.test", folder=tmp_path)
    assert "refuses to load" in output and message in output


LAYOUT_PLUGIN = """
#include "plugin/layout.cpp"
extern "C" void lammpsplugin_init(LAMMPS_NS::LAMMPS *lmp, void *, void *) {
  printf("differs: '%s'\\n", gpucoord::class_with_other_layout(lmp).c_str());
}
"""


@pytest.mark.parametrize(
    ("header", "old", "new", "name"),
    [
        ("fix.h", "", "", ""),
        ("fix.h", "virtual void post_run", "virtual void more(){} virtual void post_run", "Fix"),
        ("fix.h", "double virial[6];", "double virial[4];", "Fix"),
        ("compute.h", "double dof;", "double dof, more;", "Compute"),
        ("atom.h", "int ntypes,", "double more; int ntypes,", "Atom"),
        ("lammps.h", "class Memory *memory;", "void *more; class Memory *memory;", "Update"),
    ],
)
def test_headers_with_another_layout_are_noticed(tmp_path, header, old, new, name):
    for file in (LAMMPS / "src").glob("*.h"):
        shutil.copy(file, tmp_path)
    text = (tmp_path / header).read_text()
    assert old in text
    (tmp_path / header).write_text(text.replace(old, new, 1))
    (tmp_path / "probe.cpp").write_text(LAYOUT_PLUGIN)
    folders = [tmp_path, LAMMPS / "src", LAMMPS / "third_party", ROOT / "src/USER-GPUCOORD"]
    options = ["-std=c++17", "-shared", "-fPIC", *(f"-I{folder}" for folder in folders)]
    call("mpicxx", *options, "-o", "probeplugin.so", "probe.cpp", folder=tmp_path)
    (tmp_path / "in.test").write_text("plugin load ./probeplugin.so\n")
    assert f"differs: '{name}'" in call(PLAIN / "lmp", "-in", "in.test", folder=tmp_path)


def test_the_python_module_gives_numpy_data(tmp_path):
    script = """
import sys
import numpy as np
from lammps import LMP_STYLE_ATOM, LMP_STYLE_GLOBAL, LMP_TYPE_ARRAY, LMP_TYPE_SCALAR, lammps

lmp = lammps()
lmp.commands_string(sys.argv[1] + "run 0")
assert lmp.numpy.extract_compute("cn", LMP_STYLE_GLOBAL, LMP_TYPE_SCALAR) == 0.5
array = lmp.numpy.extract_compute("cn", LMP_STYLE_ATOM, LMP_TYPE_ARRAY)
np.testing.assert_allclose(array[:2], [[0.75, 0, 0, 0.5], [-0.75, 0, 0, 0.5]])
lmp.close()
print("checked")
"""
    environment = {"PYTHONPATH": LAMMPS / "python", "LD_LIBRARY_PATH": ROOT / "build"}
    assert "checked" in call(
        sys.executable, "-B", "-c", script, TWO_ATOMS, folder=tmp_path, **environment
    )


def test_no_code_for_a_newer_cpu_can_escape_its_file():
    """The linker could pick a weak symbol from these objects for callers on any CPU."""
    objects = list(ROOT.glob("build/CMakeFiles/gpucoord_avx*.dir/**/*.cpp.o"))
    if not objects:
        pytest.skip("this is not an x86-64 build")
    for file in objects:
        exported = call("nm", "--defined-only", "--extern-only", "--demangle", file).splitlines()
        assert len(exported) == 1, exported
        assert exported[0].endswith("_kernels") or " T void gpucoord::pass_bonds<" in exported[0]
