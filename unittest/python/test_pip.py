"""pip install from a git URL, into a fresh virtual environment that has PyPI's LAMMPS."""

import os
import shlex
import shutil
import sys

import numpy as np
import pytest
import running
from installing import TWO_ATOMS, cache_sharing_options, call, checkout_options, commit_copy
from manual import in_examples
from running import PEER, ROOT, Lammps, argon, assert_same, finish, with_plumed
from test_examples import run_example, thermo
from test_manual import BLOCKS

COMPUTE = "compute cn A gpucoord group B r0 4 cutoff 6.5 path tiles\n"
RESTRAINT = "fix b all gpucoord harmonic c_cn 0.01 100\n"
POINT = "compute cn all gpucoord point 3 4 5 r0 4 cutoff 6.5\n"
NPT = "fix md all npt temp $T $T 400 iso 500 500 2000\n"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    work = tmp_path_factory.mktemp("pip")
    venv = work / "my environment"
    commit_copy(work / "repository")
    call(sys.executable, "-m", "venv", venv)
    options = [*cache_sharing_options(), "-DCMAKE_CUDA_EXTENSIONS=off"]
    options += checkout_options("GPUCOORD_CUDA", "GPUCOORD_CUDA_ARCHITECTURES")
    options += [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("CXX", "CUDA")]
    # pip clones into TMPDIR, so the paths from `build` to the sources are the checkout's.
    call(
        *(venv / "bin/pip", "install", "--no-compile", f"git+{(work / 'repository').as_uri()}"),
        CMAKE_ARGS=shlex.join(options),
        CXX=os.environ.get("CXX", "c++"),
        SKBUILD_BUILD_DIR="build",
        TMPDIR=work,
        CCACHE_BASEDIR=work,
    )
    yield venv
    shutil.rmtree(work)


@pytest.fixture
def activated(venv, monkeypatch):
    """As after the environment's `activate`, with no other variable to help."""
    monkeypatch.setenv("PATH", f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for name in ("LAMMPS_PLUGIN_PATH", "LD_LIBRARY_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(running, "LMP", ["lmp"])


@pytest.fixture
def pips(activated, tmp_path):
    """With a PLUMED of conda's on the PATH, and no variable that names it."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/plumed").symlink_to(PEER / "bin/plumed")
    path = f"{os.environ['PATH']}{os.pathsep}{tmp_path / 'bin'}"
    return Lammps(tmp_path / "pip", environment={"PATH": path})


def test_the_water_example_matches_its_reference(activated, tmp_path):
    log = (run_example(tmp_path, "water", ranks=2) / "log.lammps").read_text()
    assert "LAMMPS (22 Jul 2025" in log and "on 2 procs" in log


def test_a_plumed_file_gives_the_peers_run(pips, peer):
    for lammps, style in ((pips, "gpucoord plumed"), (peer, "plumed")):
        lammps.write(
            "plumed.dat",
            "cn: COORDINATION GROUPA=1-40 GROUPB=41-108 SWITCH={RATIONAL R_0=0.4 D_MAX=0.65}\n"
            "own: COORDINATION GROUPA=1 GROUPB=2-108 SWITCH={CUSTOM FUNC=1/(1+x2) R_0=0.4}\n"
            "m: METAD ARG=cn,own SIGMA=0.5,0.1 HEIGHT=0.4 PACE=10\n"
            "PRINT ARG=cn,own,m.bias STRIDE=10 FILE=COLVAR FMT=%.12g\n",
        )
        fix = f"fix b all {style} plumedfile plumed.dat outfile plumed.log\n"
        lammps.run(argon() + fix + "fix md all nve\nrun 100" + finish())
    log = (pips.folder / "log.lammps").read_text()
    assert "(cn, own) is taken over" in log
    assert pips.table("COLVAR")[-1, -1] > 0
    assert_same(pips, peer, "COLVAR", "forces.txt")


def test_the_python_module_knows_the_styles(activated, tmp_path):
    script = """
import sys
from lammps import LMP_STYLE_GLOBAL, LMP_TYPE_SCALAR, lammps

for instance in range(2):
    with lammps(cmdargs=["-screen", "none"]) as lmp:
        for before in ("", "clear"):
            lmp.commands_string(before + sys.argv[1])
            print(lmp.extract_compute("cn", LMP_STYLE_GLOBAL, LMP_TYPE_SCALAR))
"""
    two_atoms = TWO_ATOMS + "fix b all gpucoord harmonic c_cn 1 1\nrun 0\n"
    assert call("python", "-c", script, two_atoms, folder=tmp_path).split() == ["0.5"] * 4


def test_the_manuals_check_counts_twelve_neighbours(pips):
    (check,) = (b for b in BLOCKS if b.page == "install" and b.language == "LAMMPS")
    assert thermo(pips.run(check.text))[0, 1] == pytest.approx(12, abs=0.01)


def test_the_tutorial_runs(venv, activated, tmp_path):
    lammps = in_examples(tmp_path, "tutorial")
    lmp = 'lmp() { command lmp "$@" -var steps 200; }\n'
    commands = "".join(
        b.text for b in BLOCKS if (b.page, b.language, b.options) == ("tutorial", "bash", {})
    )
    call("bash", "-e", "-c", lmp + commands, folder=lammps.folder)
    assert (lammps.folder / "profile.png").stat().st_size > 10000
    assert "--split" in call(venv / "bin/gpucoord-reweight", "--help")


COLVARS = """
colvar {
  name n
  coordNum {
    group1 { atomNumbersRange 1-40 }
    group2 { atomNumbersRange 41-108 }
  }
}
colvar {
  name d
  customFunction 2*r
  distance {
    name r
    group1 { atomNumbers 7 }
    group2 { atomNumbers 2 }
  }
}
harmonic {
  colvars n d
  centers 100 5
  forceConstant 0.01
}
"""


def test_a_colvars_file_gives_the_run_of_the_stock_fix_beside_it(activated, tmp_path):
    runs = [Lammps(tmp_path / name) for name in ("ours", "stock")]
    for lammps, style in zip(runs, ("gpucoord colvars", "colvars"), strict=True):
        lammps.write("input.colvars", COLVARS)
        lammps.run(argon() + f"fix b all {style} input.colvars\nfix md all nve\nrun 50" + finish())
    assert "took over 1 coordNum" in (runs[0].folder / "log.lammps").read_text()
    assert_same(*runs, "forces.txt")


@pytest.mark.parametrize(
    "lines",
    [
        COMPUTE + RESTRAINT + "fix md all nve\nrun_style respa 2 2\nfix_modify b respa 1\n",
        "compute cn A gpucoord/pair exp(-r^2/8) cutoff 6.5\n" + RESTRAINT + "fix md all nve\n",
        COMPUTE + RESTRAINT + NPT,
        POINT + RESTRAINT + NPT,
        # The place shows only once the box has moved, so the bias sets in after that.
        POINT
        + "variable k equal 0.01*(step>1)\nfix b all gpucoord harmonic c_cn v_k 100\n"
        + NPT.replace("\n", " fixedpoint 1 2 3\n"),
        "fix b all gpucoord plumed plumed.dat outfile plumed.log takeover all\n" + NPT,
        POINT
        + RESTRAINT
        + "fix md all nve\nfix p all press/berendsen iso 500 500 2000 modulus 5000\n",
    ],
    ids=[
        "respa",
        "expression",
        "groups under npt",
        "point under npt",
        "fixedpoint",
        "FIXEDATOM under npt",
        "point under berendsen",
    ],
)
def test_runs_match_the_build_from_source(venv, tmp_path, monkeypatch, lines):
    runs = [Lammps(tmp_path / name, environment=with_plumed(PEER)) for name in ("source", "pip")]
    for lammps in runs:
        lammps.write(
            "plumed.dat",
            "p: FIXEDATOM AT=1.3,0.7,1.6\n"
            "cn: COORDINATION GROUPA=p GROUPB=1-108 SWITCH={RATIONAL R_0=0.42 D_MAX=0.8}\n"
            "RESTRAINT ARG=cn AT=0 KAPPA=2\n",
        )
    script = argon() + lines + "run 50" + finish()
    runs[0].run(script)
    monkeypatch.setattr(running, "LMP", [str(venv / "bin/lmp")])
    runs[1].run(script)
    assert np.abs(runs[0].table("forces.txt")[:, 1:]).max() > 0
    assert_same(*runs, "forces.txt", "pressure.txt")


def test_it_has_the_cuda_engine_if_the_checkout_has(pips):
    if not list(ROOT.glob("build/CMakeFiles/gpucoord_cuda.dir/**/*.cu.o")):
        pytest.skip("the checkout was built without CUDA")
    output = pips.attempt(argon() + COMPUTE.replace("\n", " device gpu\n") + "run 0").stdout
    assert "device gpu" in output and "built without CUDA" not in output


def test_the_update_that_deepmd_needs_gives_the_same_tail(venv, tmp_path, monkeypatch):
    """Its class Pair has another layout than the one that the plugin was compiled with."""
    runs = [Lammps(tmp_path / name, environment=with_plumed(PEER)) for name in ("source", "pip")]
    for lammps in runs:
        lammps.write("plumed.dat", "e: ENERGY\nRESTRAINT ARG=e AT=0 SLOPE=0.3\n")
    script = (
        argon() + "pair_modify tail yes\nfix b all gpucoord plumed plumed.dat\nrun 0" + finish()
    )
    runs[0].run(script)
    call(venv / "bin/pip", "install", "--no-deps", "lammps==2025.7.22.2.0")
    try:
        monkeypatch.setattr(running, "LMP", [str(venv / "bin/lmp")])
        assert "Update 2" in runs[1].run(script)
    finally:
        call(venv / "bin/pip", "install", "--no-deps", "lammps==2025.7.22.4.0")
    assert_same(*runs, "forces.txt", "pressure.txt")
