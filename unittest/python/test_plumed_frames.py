"""Open boundaries, fitted frames, whole molecules and PLUMED's rarer sums, against fix plumed."""

import numpy as np
import pytest
from running import argon, assert_same, finish
from test_plumed_audit import on_2_9
from test_plumed_takeover import COORDINATION, NPT, NUMBERS, NVE, OUR_FIX, SHELL, compare, pulled

SLAB = "change_box all z delta -4 4 boundary p p f units box\n"
OPEN = "change_box all boundary s s s\n"
TILT = "change_box all triclinic xy final 2 xz final -1 yz final 1.5 remap units box\n"
PLACES = [(0, 0, 0), (0.2, 3, 3), (3, 0.5, 3), (3, 3, 0.1), (0, 0, 6), (1, 3, 9)]
TEMPLATE = "".join(
    f"ATOM  {k + 1:5d}  X   X   X   1    {x:8.3f}{y:8.3f}{z:8.3f}{1 + k % 2:6.2f}  1.00\n"
    for k, (x, y, z) in enumerate(PLACES)
)
ROUND_POINT = f"p: FIXEDATOM AT=0.1,0.2,0.3\nc: COORDINATION GROUPA=p GROUPB=7-108 {SHELL}\n"
PULL = "pull: RESTRAINT ARG=c AT=0 SLOPE=2\nPRINT ARG=c FILE=COLVAR FMT=%.12g STRIDE=5\n"
ranks = pytest.mark.parametrize("ranks", [1, 3])


@ranks
@pytest.mark.parametrize("box", [SLAB, OPEN], ids=["slab", "open"])
def test_images_are_taken_across_open_sides(biased, peer, box, ranks):
    text = (
        COORDINATION
        + "m: COM ATOMS=1,108,50\n"
        + f"far: COORDINATION GROUPA=m GROUPB=2-100 {SHELL}\n"
    )
    text += PULL + "RESTRAINT ARG=far AT=0 SLOPE=1\n"
    compare(biased, peer, text, NVE + "run 40", box=box, ranks=ranks)
    assert_same(biased, peer, "pressure.txt")


def test_a_box_may_open_between_runs(biased, peer):
    compare(biased, peer, COORDINATION + PULL, NVE + "run 9\n" + SLAB + "run 11")


@ranks
@pytest.mark.parametrize(
    "frame",
    [
        "WHOLEMOLECULES ENTITY0=1-6\nFIT_TO_TEMPLATE REFERENCE=ref.pdb TYPE=OPTIMAL\n",
        "FIT_TO_TEMPLATE REFERENCE=ref.pdb\n",
    ],
    ids=["turned", "shifted"],
)
def test_a_fixed_atom_moves_with_the_fit(biased, peer, frame, ranks):
    files = {"plumed.dat": frame + ROUND_POINT + PULL, "ref.pdb": TEMPLATE + "END\n"}
    compare(biased, peer, files, NVE + "run 40", ranks=ranks)
    assert_same(biased, peer, "pressure.txt")


@on_2_9
def test_a_region_turns_with_the_fit(biased, peer):
    text = f"""FIT_TO_TEMPLATE REFERENCE=ref.pdb TYPE=OPTIMAL
{NUMBERS}tube: INCYLINDER DATA=n ATOM=9 DIRECTION=Y RADIUS={{RATIONAL R_0=0.5}} MEAN
"""
    text += "c: COMBINE ARG=tube.mean PERIODIC=NO\n"
    compare(
        biased, peer, {"plumed.dat": text + PULL, "ref.pdb": TEMPLATE + "END\n"}, NVE + "run 20"
    )


@on_2_9
def test_a_reset_cell(biased, peer):
    compare(biased, peer, "RESET_CELL\n" + ROUND_POINT + PULL, NVE + "run 20", box=TILT)
    assert_same(biased, peer, "pressure.txt")


@ranks
def test_whole_molecules_ghosts_and_any_weights(biased, peer, ranks):
    text = f"""WHOLEMOLECULES ENTITY0=1-30
g: GHOST ATOMS=40,41,42 COORDINATES=0.1,0.05,0.12
h: CENTER ATOMS=1-4 WEIGHTS=0.37,-1.9,0.113,2.7
i: CENTER ATOMS=5-12 PHASES
open: COORDINATION GROUPA=1-10 GROUPB=11-40 R_0=0.4 NOPBC
near: COORDINATION GROUPA=g,h,i GROUPB=1-108 {SHELL}
c: COMBINE ARG=open,near PERIODIC=NO
"""
    compare(biased, peer, text + PULL, NVE + "run 40", ranks=ranks)


@on_2_9
@ranks
def test_components_bridges_powers_and_screened_charges(biased, peer, ranks):
    text = f"""UNITS ENERGY=kcal/mol
z: ZDISTANCES GROUPA=1-3 GROUPB=20-60 MEAN BETWEEN={{GAUSSIAN LOWER=-0.2 UPPER=0.3 SMEAR=2}}
b: BRIDGE BRIDGING_ATOMS=41-108 GROUPA=1-20 GROUPB=21-40 {SHELL}
r: COORDINATIONNUMBER SPECIES=1-108 {SHELL} R_POWER=2 MEAN
e: DHENERGY GROUPA=1-30 GROUPB=31-108 I=0.1 EPSILON=80 TEMP=300
"""
    charges = "fix q all property/atom q\nset group A charge 0.4\nset group B charge -0.3\n"
    compare(biased, peer, pulled(text), NPT + "run 20", box=charges, ranks=ranks)
    assert_same(biased, peer, "pressure.txt")


@on_2_9
def test_the_force_through_a_fit_is_the_slope_of_the_bias(biased):
    """For actions that the peer lacks."""
    molecules = " ".join(f"MOL{k + 1}={3 * k + 1},{3 * k + 2},{3 * k + 3}" for k in range(36))
    text = f"""FIT_TO_TEMPLATE REFERENCE=ref.pdb TYPE=OPTIMAL
f: FCCUBIC SPECIES=1-108 {SHELL} ALPHA=3 MEAN
t: TETRAHEDRAL SPECIES=1-108 {SHELL} MOMENTS=2
s: SIMPLECUBIC SPECIES=1-108 {SHELL} MEAN
m: MOLECULES {molecules}
a: SMAC SPECIES=m {SHELL} KERNEL1={{GAUSSIAN CENTER=pi SIGMA=1}} SWITCH_COORD={{EXP R_0=2}} MEAN
RESTRAINT ARG=f.mean,t.moment-2,s.mean,a.mean AT=0,0,0,0 SLOPE=5,90,20,3
"""
    biased.write("plumed.dat", text)
    biased.write("ref.pdb", TEMPLATE + "END\n")
    script = (
        argon()
        + "pair_style zero 7\npair_coeff * *\n"
        + OUR_FIX
        + " takeover all\nrun 0"
        + finish()
    )
    step = 1e-5
    for sign in (1, -2):
        script += f"displace_atoms two move {sign * step} 0 0 units box\nrun 0\n"
        script += 'print "$(f_b)" append energies\n'
    biased.run(script)
    ahead, behind = biased.table("energies")[:, 0]
    np.testing.assert_allclose(
        biased.table("forces.txt")[1, 1], (behind - ahead) / (2 * step), rtol=1e-6
    )
