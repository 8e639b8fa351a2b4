"""Each example against its reference log, and its plot script."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from running import LAMMPS, PEER, ROOT, Lammps, with_plumed

NAMES = [
    "water",
    "umbrella",
    "metadynamics",
    "condensation",
    "peptide",
    "crystallisation",
    "aluminium",
]

# Rounding differs between machines and rank counts, and the dynamics magnify it. So rows up to this
# step must agree to this share of each column's largest value; later ones must only be there.
COMPARED_STEPS = 300
TOLERANCE = 1e-4


def thermo(log):
    lines = log.splitlines()
    start = next(k for k, line in enumerate(lines) if line.split()[:1] == ["Step"])
    end = next(k for k, line in enumerate(lines) if line.startswith("Loop time"))
    rows = [line.split() for line in lines[start + 1 : end]]
    return np.array([row for row in rows if row[0].isdigit()], dtype=float)


def run_example(folder, name, ranks=1):
    shutil.copytree(ROOT / "examples", folder / "examples")
    lammps = Lammps(folder / "examples" / name, environment=with_plumed(PEER))
    script = (lammps.folder / f"in.{name}").read_text()
    got = thermo(lammps.run(script, ranks=ranks, switches=["-var", "lammps", str(LAMMPS)]))
    (reference,) = lammps.folder.glob(f"log.*.{name}.g++.1")
    want = thermo(reference.read_text())
    assert got.shape == want.shape and np.isfinite(got).all()
    early = want[:, 0] <= COMPARED_STEPS
    assert early.sum() > 3
    assert (np.abs(got - want)[early] <= TOLERANCE * np.abs(want).max(axis=0)).all(), (got - want)[
        early
    ]
    return lammps.folder


@pytest.fixture(scope="module", params=NAMES)
def finished(request, tmp_path_factory):
    return run_example(tmp_path_factory.mktemp(request.param), request.param)


def test_matches_its_reference(finished):
    assert "gpucoord" in (finished / "log.lammps").read_text()


def test_draws_its_result(finished):
    if finished.name == "water":
        pytest.skip("the water example's result is its log")
    path = f"{os.environ['PATH']}{os.pathsep}{PEER / 'bin'}"
    subprocess.run(
        [sys.executable, "plot.py"], cwd=finished, env=os.environ | {"PATH": path}, check=True
    )
    (picture,) = finished.glob("*.png")
    assert picture.stat().st_size > 10000


@pytest.mark.parametrize("name", NAMES)
def test_matches_under_mpi(tmp_path, name):
    assert "on 2 procs" in (run_example(tmp_path, name, ranks=2) / "log.lammps").read_text()
