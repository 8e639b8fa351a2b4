"""The variables that studies LOAD are taken over only if the loaded copy gives our numbers."""

import re

import numpy as np
import pytest
from running import Lammps, argon, assert_same, finish
from test_plumed_audit import FIX, on_2_9
from test_plumed_takeover import COORDINATION, NPT

ENTROPY = "s: PAIRENTROPY ATOMS=1-108 MAXR=0.7 SIGMA=0.03 NHIST=40\n"
DEBYE = "cv: DEBYE_STRUCTURE_FACTOR ATOMS1=1-90 CUTOFF=0.8 ACTIVE_Q=19.5\n"


def against_the_copy(biased, text, keywords, change="none", ranks=1):
    """Runs with the takeover and without it, compares the two, and returns the first's log."""
    biased.environment = biased.environment | {"CHANGE": change}
    theirs = Lammps(biased.folder.parent / "none", environment=biased.environment)
    rest = NPT + "run 20" + finish()
    for lammps in (biased, theirs):
        lammps.write("plumed.dat", text)
    log = biased.run(argon() + FIX + keywords + rest, ranks=ranks)
    theirs.run(argon() + FIX + " takeover none" + rest)
    assert_same(biased, theirs, "COLVAR", "forces.txt", "pressure.txt")
    headers = [(lammps.folder / "COLVAR").read_text().split("\n")[0] for lammps in (biased, theirs)]
    assert headers[0] == headers[1]
    return log


@pytest.mark.parametrize("ranks", [1, 3])
def test_copies_that_agree_are_taken_over(biased, plugin_for, ranks):
    text = plugin_for(biased, "published") + ENTROPY + DEBYE
    text += "RESTRAINT ARG=s,cv.ds-19.5 AT=0,0 SLOPE=9,20\n"
    text += "PRINT ARG=s,cv.* FILE=COLVAR FMT=%.12g STRIDE=5\n"
    log = against_the_copy(biased, text, " takeover all", ranks=ranks)
    for label in ("s", "cv"):
        assert f"({label}) agrees with PLUMED's own in value and gradient" in log


def test_a_copy_with_narrower_gaussians_is_caught(biased, plugin_for):
    text = plugin_for(biased, "published") + ENTROPY
    text += "RESTRAINT ARG=s AT=0 SLOPE=9\nPRINT ARG=s FILE=COLVAR FMT=%.12g STRIDE=5\n"
    log = against_the_copy(biased, text, "", "narrow")
    numbers = re.search(r"\(s\) stays with PLUMED: .* s is (\S+) and ours (\S+)", log).groups()
    assert float(numbers[0]) == pytest.approx(biased.table("COLVAR")[0, 1], rel=0.3)
    assert numbers[0] != numbers[1]


@on_2_9
def test_without_a_copy_there_is_nothing_to_take_over(biased):
    biased.write("plumed.dat", ENTROPY)
    assert "its copies differ, and this one can't be checked" in biased.error(
        argon() + FIX + "\nrun 0"
    )


def test_a_geometric_weight_gets_its_products(biased, plugin_for):
    text = plugin_for(biased, "published") + COORDINATION + "d: DISTANCE ATOMS=1,50\n"
    text += "w: REWEIGHT_GEOMFES ARG=c,d TEMP=140\nRESTRAINT ARG=c,d AT=0,0 SLOPE=1,1\n"
    against_the_copy(biased, text + "PRINT ARG=w FILE=COLVAR FMT=%.12g STRIDE=3\n", " takeover all")


@on_2_9
def test_a_label_with_a_constant_part_is_printed_but_not_biased(biased, plugin_for):
    text = plugin_for(biased, "published") + DEBYE + "PRINT ARG=cv.* FILE=COLVAR FMT=%.12g\n"
    biased.write("plumed.dat", text)
    biased.environment = biased.environment | {"CHANGE": "none"}
    script = argon() + FIX + "\ncompute s all gpucoord/label b cv.ds-19.5\n"
    biased.run(script + 'thermo_style custom step c_s\nrun 0\nprint "$(c_s)" file value')
    np.testing.assert_allclose(
        biased.table("value")[0, 0], biased.table("COLVAR")[0, 1], rtol=1e-11
    )
    assert "can only be printed" in biased.error(
        script + "fix h all gpucoord harmonic c_s 1 0\nrun 0"
    )
